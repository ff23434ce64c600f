"""Files from tapes and discs, whose clocks jump and whose sound has gaps or changes on the way."""

import random
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
from films import (
    BEEP,
    beep_times,
    copy,
    frame_times,
    joined,
    number_of,
    numbered_frames,
    pan,
    pulled_down,
    read_video,
    save_folder,
    save_video,
    weave,
)
from skimage import data

from sparkui import UserError
from sparkui.media import formats, open_source
from sparkui.media.timecode import Timecode

MPEG2 = {"codec": "mpeg2video", "options": {"g": "8", "bf": "2", "qmax": "2"}, "sound": "ac3"}


def recordings(folder, name, starts):
    """Twenty frames in each, at 25 a second, which begin at those times on their own clocks."""
    parts = numbered_frames(20 * len(starts)).reshape(len(starts), 20, 64, 96, 3)
    times = ([start + Fraction(n, 25) for n in range(20)] for start in starts)
    files = [save_video(folder / f"{n}{name}", parts[n], times=each, **MPEG2) for n, each in enumerate(times)]
    return joined(folder / name, files)


@pytest.mark.parametrize("starts", [(1, 1, 1), (5000, 2, 900), (1, 3600, 7200)])
@pytest.mark.parametrize(("name", "output"), [("in.ts", "out.mkv"), ("in.ts", "out.mp4"), ("in.vob", "out.mov")])
def test_recordings_follow_each_other_with_their_sound(starts, name, output, tmp_path, caplog):
    file = recordings(tmp_path, name, starts)
    written = copy(file, output)
    times = frame_times(written)
    assert [number_of(frame) for frame in read_video(written)] == list(range(60))
    assert np.diff(times) == pytest.approx(0.04, abs=0.001)
    assert np.subtract(beep_times(written), times[0]) == pytest.approx(BEEP + 0.8 * np.arange(3), abs=0.035)
    assert "jumps at frames 20, 40" in caplog.text
    source, order = open_source(file), random.Random(0).sample(range(60), 20)
    assert [number_of(source.frame(frame)) for frame in order] == order


def test_mending_a_clock_moves_no_work(tmp_path):
    """Format 1 counted frames where the clock reset, and took its stamps where it leapt."""
    resetting, leaping = (open_source(recordings(tmp_path, f"{n}.ts", (1, n))) for n in (1, 3600))
    assert resetting.frame_at(Fraction(27, 25)) == 27
    assert leaping.frame_at(leaping.anchors[0] + 3599 + Fraction(7, 25)) == 27


def remuxed(file, name, keep=lambda _kind, _number: True, stamp=lambda _kind, _number, pts: pts):
    with av.open(str(file)) as source, av.open(str(file.with_name(name)), "w") as output:
        streams = {each.index: output.add_stream_from_template(each) for each in source.streams}
        for packet in (each for each in source.demux() if each.size):
            kind, number = packet.stream.type, int(packet.pts * packet.time_base * 25 + 0.01)
            if keep(kind, number):
                packet.pts = packet.dts = stamp(kind, number, packet.pts)
                packet.stream = streams[packet.stream.index]
                output.mux(packet)
    return file.with_name(name)


def test_a_repeated_stamp_costs_no_frame_and_no_timing(tmp_path):
    times = [Fraction(n, 25) for n in (*range(3), *range(5, 12))]
    master = save_video(tmp_path / "master.mkv", numbered_frames(10), "ffv1", times=times, sound="flac")
    file = remuxed(master, "in.mkv", stamp=lambda kind, number, pts: pts - 40 * (kind == "video" and number == 9))
    assert list(open_source(file).times) == times
    assert [number_of(open_source(file).frame(frame)) for frame in (7, 6, 9)] == [7, 6, 9]


def test_a_long_hold_is_named(tmp_path, caplog):
    times = [Fraction(n, 25) for n in (0, 1, 2, 100, 101)]
    copy(save_video(tmp_path / "in.mkv", numbered_frames(5), times=times), "out.mkv")
    assert "no picture for over a second after frames 2" in caplog.text


@pytest.mark.parametrize("output", ["out.mov", "out.mp4", "out.mkv"])
def test_a_gap_in_the_sound_is_kept_as_silence(output, tmp_path):
    master = save_video(tmp_path / "master.mkv", numbered_frames(20), sound="ac3", options={"bf": "0"})
    file = remuxed(master, "in.mkv", keep=lambda kind, number: kind == "video" or not 1 <= number <= 4)
    written = copy(file, output)
    assert beep_times(written, counting=output != "out.mkv") == pytest.approx(beep_times(file), abs=0.035)


@pytest.mark.parametrize("output", ["out.mov", "out.mp4", "out.mkv"])
@pytest.mark.parametrize("rates", [(48000, 32000), (32000, 44100)])
def test_sound_that_changes_its_rate_keeps_its_time(output, rates, tmp_path):
    frames = numbered_frames(25)
    files = [save_video(tmp_path / f"{rate}.ts", frames, **MPEG2 | {"sound": "mp2"}, sound_rate=rate) for rate in rates]
    written = copy(joined(tmp_path / "in.ts", files), output)
    heard = np.subtract(beep_times(written, counting=True), frame_times(written)[0])
    assert heard == pytest.approx([BEEP, 1 + BEEP], abs=0.04)


def test_sound_that_cannot_be_written_fails_before_the_render(video, monkeypatch, home):
    broken = replace(formats.CONTAINERS[".mp4"], copied=frozenset(), sound_encoder="wmav2")
    monkeypatch.setitem(formats.CONTAINERS, ".mp4", broken)
    with pytest.raises(UserError, match=r"sound or subtitles of film\.mp4 cannot be written"):
        copy(video, "out.mp4")
    assert not list(home.rglob("segments/*"))


def test_a_sound_that_is_longer_than_a_folder_ends_with_it(tmp_path):
    sound = save_video(tmp_path / "sound.mov", numbered_frames(60), sound="aac")
    with av.open(str(copy(save_folder(tmp_path / "scans", numbered_frames(12)), "out.mkv", audio=sound))) as written:
        assert written.duration / av.time_base == pytest.approx(0.5, abs=0.05)


def test_a_sound_that_misses_the_film_is_named_and_a_huge_offset_refused(video, tmp_path, caplog):
    folder = save_folder(tmp_path / "scans", numbered_frames(2))
    copy(folder, "out.mp4", audio=video, audio_offset=60)
    assert "the sound ends after 0.0" in caplog.text
    with pytest.raises(UserError, match="offset cannot be"):
        copy(folder, "other.mp4", audio=video, audio_offset=1e30)


@pytest.mark.parametrize("output", ["out.mov", "out.mp4", "out.mkv"])
@pytest.mark.parametrize(
    ("rate", "given", "trimmed"), [(25, "09:59:59:23", "10:00:00:01"), ("30000/1001", "01:00:59;28", "01:01:00;03")]
)
def test_timecode_is_kept_and_follows_a_trim(output, rate, given, trimmed, tmp_path):
    file = save_video(tmp_path / "in.mov", numbered_frames(6), rate=rate, timecode=given)
    assert str(open_source(copy(file, output, trim=range(3, 6))).timecode) == trimmed


def test_drop_frame_labels_skip_two_in_each_minute_but_the_tenth():
    labels = [str(Timecode(frames, 30, drops=True)) for frames in (1799, 1800, 17981, 17982, 107892)]
    assert labels == ["00:00:59;29", "00:01:00;02", "00:09:59;29", "00:10:00;00", "01:00:00;00"]


def test_a_transport_stream_that_is_cut_short_says_so(tmp_path):
    file = save_video(tmp_path / "in.ts", numbered_frames(30), **MPEG2)
    assert not open_source(file).notes
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2 + 7])
    assert "is cut short" in open_source(file).notes[0]


@pytest.mark.parametrize("changes", [False, True])
def test_a_change_of_cadence_is_named(changes, tmp_path, caplog):
    scene = np.concatenate([moving := pan(data.astronaut(), 30, step=8), moving[::-1]] * 2)
    later = weave(scene[::2], scene[1::2]) if changes else pulled_down(scene[:48])
    frames = np.concatenate([pulled_down(scene[:48]), later])
    copy(save_video(tmp_path / "in.mkv", frames, "ffv1", pixels="yuv444p", rate="30000/1001"), "out.mkv")
    assert ("pulldown near frame 0, interlaced, top field first near frame" in caplog.text) == changes
