"""Deep and HDR exports, the tracks that travel with them, and the record beside them."""

import hashlib
import json
from fractions import Fraction

import av
import numpy as np
import pytest
from films import beep_delay, copy, number_of, numbered_frames, read_video, save_picture, save_video, with_extras

from sparkui import UserError
from sparkui.media import open_source, writing
from sparkui.media.formats import CODECS

RAMP = np.linspace(64, 940, 512).round().astype(np.uint16)


def save_ten_bits(file, row, transfer=None):
    """Gray frames with exactly these 10-bit values."""
    with av.open(str(file), "w") as output:
        stream = output.add_stream("ffv1", 25, width=len(row), height=16, pix_fmt="yuv444p10le")
        if transfer:
            stream.codec_context.color_primaries, stream.codec_context.color_trc = 9, transfer
        frame = av.VideoFrame(len(row), 16, "yuv444p10le")
        for plane, values in zip(frame.planes, (row, 512, 512), strict=True):
            np.frombuffer(plane, np.uint16).reshape(16, -1)[:, : len(row)] = values
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file


def first_frame(file):
    with av.open(str(file)) as container:
        return next(container.decode(video=0))


def top_row(frame):
    return np.frombuffer(frame.planes[0], np.uint16)[: frame.width].astype(int)


@pytest.mark.parametrize(("name", "codec"), [("out.mov", None), ("out.mp4", "h265"), ("out.mkv", None)])
def test_a_ten_bit_ramp_keeps_its_levels_and_its_ends(name, codec, tmp_path):
    row = np.concatenate([[64] * 32, RAMP, [940] * 32])
    frame = first_frame(copy(save_ten_bits(tmp_path / "ramp.mkv", row), name, codec=codec))
    levels = top_row(frame) if frame.format.name.startswith("yuv") else np.rint(64 + top_row(frame) * 876 / 65535)
    assert len(np.unique(levels)) > 256
    assert (levels[8], levels[-8]) == pytest.approx((64, 940), abs=1)
    assert np.abs(levels - row).max() <= 3


@pytest.mark.parametrize("codec", ["png", "tiff", "dpx"])
def test_a_sequence_is_written_and_read_back(codec, video, tmp_path):
    folder = copy(video, "frames", codec=codec)
    assert [number_of(frame) for frame in open_source(folder).read(range(12))] == list(range(12))
    deep = open_source(copy(save_ten_bits(tmp_path / "ramp.mkv", RAMP), "deep", codec=codec))
    assert deep.frame(0)[0, :, 1] == pytest.approx((RAMP - 64) / 876, abs=0.001)


@pytest.mark.parametrize(("transfer", "paper_white"), [(16, 0.58), (18, 0.75)])
def test_hdr_is_kept_or_tone_mapped_and_never_just_retagged(transfer, paper_white, tmp_path, caplog):
    source = save_ten_bits(tmp_path / "hdr.mkv", RAMP, transfer)
    for kept in (copy(source, "out.mov"), copy(source, "hevc.mp4", codec="h265")):
        assert (first_frame(kept).color_trc, first_frame(kept).color_primaries) == (transfer, 9)
    with caplog.at_level("INFO"):
        mapped = copy(source, "out.mp4")
    assert "tone-mapped" in caplog.text
    assert (first_frame(mapped).color_trc, first_frame(mapped).color_primaries) == (1, 1)
    row = read_video(mapped)[0, 8].astype(int)
    assert (row[0, 1], row[-1, 1]) == pytest.approx((0, 255), abs=3)
    assert 215 < row[round(paper_white * 511), 1] < 240
    assert np.ptp(row, axis=1).max() <= 3


def test_quicktime_finds_the_tags_that_it_needs(video):
    for output, tag in ((copy(video, "hevc.mp4", codec="h265"), "hvc1"), (copy(video, "out.mov"), "apch")):
        with av.open(str(output)) as container:
            assert container.streams.video[0].codec_context.codec_tag == tag


@pytest.mark.parametrize("names", [["out.mkv"], ["out.mov"], ["out.mp4", "again.mkv"]])
def test_subtitles_and_chapters_are_kept(names, video, tmp_path):
    file = with_extras(video, tmp_path / "extras.mkv")
    for name in names:
        file = copy(file, name)
    with av.open(str(file)) as container:
        track = container.streams.subtitles[0]
        (line,) = [packet for packet in container.demux(track) if "Grüß Gott".encode() in bytes(packet)]
        assert float(line.pts * line.time_base) == pytest.approx(0.2, abs=0.03)
        assert (track.language, [chapter["metadata"]["title"] for chapter in container.chapters()]) == (
            "ger",
            ["Reel 1"],
        )


def test_what_a_container_cannot_hold_is_named_before_rendering(video, tmp_path, caplog):
    def when_rendering(progress):
        assert "dvd_subtitle subtitles will be left out" in caplog.text or progress.stage in (
            "Finding shots",
            "Checking the sound",
        )

    file = with_extras(video, tmp_path / "dvd.mkv", "dvd_subtitle", bytes(16))
    with caplog.at_level("INFO"), av.open(str(copy(file, "out.mp4", progress=when_rendering))) as container:
        assert (len(container.streams.audio), len(container.streams.subtitles)) == (1, 0)


def test_an_export_that_loses_a_frame_is_discarded(video, monkeypatch):
    retimed = writing._retimed
    monkeypatch.setattr(writing, "_retimed", lambda *given: list(retimed(*given))[:-1])
    with pytest.raises(UserError, match="came out as 11 frames"):
        copy(video, "out.mov")
    assert [file.name for file in video.parent.glob("*.*")] == ["film.mp4"]


def test_sound_is_in_sync_after_half_an_hour(tmp_path, monkeypatch):
    monkeypatch.setattr("films.BEEP", 1799.5)
    frames = np.broadcast_to(np.zeros((16, 16, 3), np.uint8), (43157, 16, 16, 3))
    options = {"preset": "ultrafast"}
    file = save_video(tmp_path / "long.mkv", frames, options=options, sound="pcm_s16le", rate=Fraction(24000, 1001))
    source = open_source(file)
    writing.write_video(
        tmp_path / "out.mov", iter(np.float32(frames[:1]).repeat(len(source), 0)), source.size, source, CODECS["h264"]
    )
    with av.open(str(tmp_path / "out.mov")) as container:
        last = max(packet.pts * packet.time_base for packet in container.demux(video=0) if packet.size)
    assert float(last) == pytest.approx(43156 * 1001 / 24000, abs=0.002)
    assert beep_delay(tmp_path / "out.mov") == pytest.approx(1799.5, abs=0.005)


def test_the_record_says_what_was_done_and_names_no_folder(video, tmp_path):
    picture = save_picture(tmp_path / "key.png", numbered_frames(4)[3])
    output = copy(video, "out.mkv", engine="lite", keyframes=[9], references={3: picture}, guidance=0.5)
    text = output.with_name("out.mkv.sparkui.json").read_text(encoding="utf-8")
    record = json.loads(text)
    assert record["source"] == {
        "name": "film.mp4",
        "sha256": hashlib.sha256(video.read_bytes()).hexdigest(),
        "frames": 12,
    }
    (shot,) = record["shots"]
    assert (shot["engine"], shot["guidance"], set(record["weights"])) == ("lite", 0.5, {"lite", "bundled"})
    assert {frame: each["origin"] for frame, each in shot["keyframes"].items()} == {"3": "imported", "9": "generated"}
    assert "/" not in text
