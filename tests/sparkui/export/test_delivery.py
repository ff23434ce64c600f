"""Size, tags, timecode, rate, quality, presets and reels."""

import json
from fractions import Fraction

import av
import numpy as np
import pytest
from films import (
    beep_delay,
    copy,
    frame_times,
    number_of,
    numbered_frames,
    pan,
    passing_ball,
    psnr,
    read_folder,
    read_video,
    save_video,
    two_shots,
)
from skimage import data

from engines.imaging.pixels import Size
from sparkui import UserError, restore
from sparkui.export.presets import forget_preset, list_presets
from sparkui.project.delivery import Delivery


def record(export):
    return json.loads(export.with_name(f"{export.name}.sparkui.json").read_text())


def lossless(file, frames, **settings):
    return save_video(file, frames, "ffv1", {"level": "3"}, "bgr0", **settings)


def timecode_of(file):
    with av.open(str(file)) as container:
        return container.streams.video[0].metadata.get("timecode")


def test_a_size_has_bars_or_is_filled_and_a_height_keeps_the_shape(video):
    boxed = read_video(copy(video, "boxed.mkv", size="256x128"))
    assert boxed.shape[1:3] == (128, 256)
    assert not boxed[:, :, :32].any() | boxed[:, :, -32:].any()
    assert boxed[:, -1, 32].min() > 20
    filled = read_video(copy(video, "filled.mkv", size=(96, 32), fill=True))
    assert np.array_equal(filled, read_video(copy(video, "whole.mkv"))[:, 16:48])
    assert read_video(copy(video, "tall.mkv", size=100)).shape[1:3] == (100, 150)


def test_a_size_takes_the_least_scale_that_reaches_it(video):
    assert record(restore(video, video.with_name("out.mkv"), engine="bypass", size=130))["shots"][0]["scale"] == 3
    wanted = {"1920x1080": 3, "1080": 3, "720": 2, "360": 1, "4320": 4, "720x1280": 2}
    assert {size: Delivery().with_size(size).least_scale(Size(480, 360)) for size in wanted} == wanted


def test_a_project_keeps_the_scale_that_it_was_rendered_at(project):
    fresh, small = project.read(), Delivery(height=128)
    assert fresh.with_delivery(small, Size(96, 64)).take.settings.scale == 2
    assert fresh.replace(propagated=fresh.take).with_delivery(small, Size(96, 64)).take == fresh.take


@pytest.mark.parametrize("name", ["out.mp4", "out.mov"])
def test_an_untagged_film_is_tagged_in_full(video, name):
    with av.open(str(copy(video, name))) as container:
        frame = next(container.decode(video=0))
    assert (frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range) == (1, 1, 1, 1)


def test_timecode_is_given_or_follows_the_source_through_a_trim_and_a_rate(tmp_path):
    film = save_video(tmp_path / "film.mov", numbered_frames(12), timecode="01:00:00:10")
    assert timecode_of(copy(film, "own.mov", trim=range(5, 9), rate=50)) == "01:00:00:30"
    assert timecode_of(copy(film, "given.mov", trim=range(5, 9), timecode="10:00:00:00")) == "10:00:00:00"
    assert timecode_of(dropping := copy(film, "drop.mov", rate=29.97, timecode="09:59:00;02")) == "09:59:00;02"
    assert record(dropping)["result"]["rate"] == "30000/1001"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"size": "big"}, "not a size"),
        ({"size": "1921x1080"}, "even numbers"),
        ({"size": "99999x99999"}, "limit"),
        ({"size": 16000}, "limit"),
        ({"size": 720, "fill": True}, "--fill needs"),
        ({"rate": "fast"}, "not a frame rate"),
        ({"rate": 500}, "1 to 240"),
        ({"interpolate": True}, "needs --rate"),
        ({"timecode": "10:00"}, "not a timecode"),
        ({"timecode": "10:00:00:25"}, "00 to 24"),
        ({"timecode": "10:00:00;00"}, "drop-frame"),
        ({"timecode": "10:01:00;01", "rate": "29.97"}, "skips"),
        ({"bitrate": "8000000"}, "megabits"),
        ({"bitrate": 8, "quality": "low"}, "only one"),
        ({"bitrate": 8, "codec": "prores"}, "no bitrate"),
        ({"preset": "cinema"}, "web, broadcast, archive"),
        ({"labels": ("a", "b")}, "needs --reel"),
    ],
)
def test_bad_choices_are_refused_before_any_rendering(video, home, options, words):
    with pytest.raises(UserError, match=words):
        copy(video, "out.mov", **{"codec": "h264"} | options)
    assert not list(home.glob("cache/*/segments"))


@pytest.mark.parametrize(("rate", "count"), [(25, 42), (12, 20), (Fraction(30000, 1001), 50)])
def test_another_rate_keeps_the_length_the_order_and_the_sound(tmp_path, monkeypatch, rate, count):
    monkeypatch.setattr("sparkui.export.parts.PART_FRAMES", 7)
    film = save_video(tmp_path / "film.mp4", numbered_frames(30), sound="aac", rate=18)
    export = copy(film, "out.mp4", rate=rate)
    shown = [number_of(frame) for frame in read_video(export)]
    assert np.allclose(frame_times(export), np.arange(count) / float(rate), atol=1e-4)
    assert np.abs(shown + np.float64(0.5) - (np.arange(count) + 0.5) * 18 / float(rate)).max() <= 0.5 + 1e-6
    assert beep_delay(export) == pytest.approx(beep_delay(film), abs=0.01)


def test_interpolation_follows_the_motion(tmp_path, monkeypatch):
    monkeypatch.setattr("sparkui.export.parts.PART_FRAMES", 3)
    truth = passing_ball(13, step=3)[0]
    result = read_video(
        copy(lossless(tmp_path / "film.mkv", truth[::2], rate=12), "out.mkv", rate=24, interpolate=True)
    )
    assert np.array_equal(result[::2], truth[::2])
    blended = truth[:-2:2] / 2 + truth[2::2] / 2
    assert psnr(result[1:13:2], truth[1::2]) > psnr(blended, truth[1::2]) + 3


def test_interpolation_never_crosses_a_cut(tmp_path):
    frames = two_shots(6, 6)
    result = read_video(copy(lossless(tmp_path / "film.mkv", frames, rate=10), "out.mkv", rate=30, interpolate=True))
    assert np.array_equal(result[15:19], frames[[5, 5, 5, 6]])
    assert not np.array_equal(result[13], frames[4])


def test_a_sequence_at_another_rate_is_replaced_whole(video):
    restore(video, folder := video.with_name("frames"), engine="bypass", scale=1, rate=50)
    restore(video, folder, engine="bypass", scale=1, overwrite=True)
    assert len(read_folder(folder)) == len(list(folder.iterdir())) == 12


def test_quality_and_bitrate_set_the_size_of_the_file(tmp_path):
    noisy = pan(data.astronaut(), 50) // 2 + np.random.default_rng(0).integers(0, 60, (50, 64, 96, 1), np.uint8)
    film = lossless(tmp_path / "film.mkv", noisy)
    for suffix in (".mp4", ".mov"):
        low, medium, high = (
            copy(film, f"{each}{suffix}", quality=each).stat().st_size for each in ("low", "medium", "high")
        )
        assert low < medium < high
    assert copy(film, "rated.mp4", bitrate="400k").stat().st_size == pytest.approx(2 * 400_000 / 8, rel=0.25)


def test_presets_are_used_changed_saved_and_forgotten(video):
    copy(video, "first.mov", preset="broadcast", size="192x108", save_preset="Our / station")
    result = record(copy(video, "second.mov", preset="Our / station"))["result"]
    assert (result["size"], result["timecode"], result["codec"]["name"]) == ([192, 108], "10:00:00:00", "prores")
    with pytest.raises(UserError, match="already"):
        copy(video, "third.mp4", save_preset="Our / station")
    forget_preset("Our / station")
    assert list(list_presets()) == ["web", "broadcast", "archive"]


def test_a_reel_wipes_between_the_untouched_source_and_the_result(tmp_path):
    frames = pan(data.astronaut(), 16)
    frames[4, 40:43, 88:91] = frames[12, 40:43, 60:63] = (255, 0, 255)
    film = lossless(tmp_path / "film.mkv", frames, sound="flac")
    choices = {"prepare": "dust", "grade": "monochrome"}
    result = read_video(copy(film, "film-out.mkv", **choices))
    reel = read_video(export := copy(film, "reel.mkv", reel=True, labels=("1932", ""), **choices))
    assert np.array_equal(reel[4, :, 10:], result[4, :, 10:])
    assert np.array_equal(reel[12, 20:, :86], frames[12, 20:, :86])
    assert (reel[12, :20, :20] != frames[12, :20, :20]).any()
    assert beep_delay(export) == pytest.approx(beep_delay(film), abs=0.01)
    assert record(export)["delivery"] == {"reel": True, "labels": ["1932", ""]}
