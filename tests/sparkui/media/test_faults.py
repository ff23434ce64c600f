"""Films that are damaged, incomplete or too large."""

import json
import struct
import zlib
from fractions import Fraction

import av
import numpy as np
import pytest
from films import BEEP, beep_delay, copy, frame_times, number_of, numbered_frames, read_video, save_folder, save_video

from sparkui import UserError, restore
from sparkui.media import limits, open_source
from sparkui.workbench.opening import open_path
from sparkui.workbench.snapshot import read_snapshot


def test_a_damaged_stretch_is_named_and_the_rest_stays_in_sync(tmp_path, caplog):
    file = save_video(tmp_path / "film.mov", numbered_frames(30), "mjpeg", pixels="yuvj444p", sound="pcm_s16le")
    content = bytearray(file.read_bytes())
    with av.open(str(file)) as container:
        for packet in list(container.demux(video=0))[3:6]:
            content[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    file.write_bytes(content)
    output = copy(file, "out.mkv")
    assert "damaged at frames 3-5." in caplog.text
    assert [number_of(frame) for frame in read_video(output)] == [0, 1, 2, 2, 2, 2, *range(6, 30)]
    assert beep_delay(output) == pytest.approx(BEEP, abs=0.005)
    assert [number_of(open_source(file).frame(frame)) for frame in (4, 6)] == [2, 6]
    assert "frames 3-5" in json.loads(output.with_name("out.mkv.sparkui.json").read_text())["remarks"][0]


@pytest.mark.parametrize("name", ["film.mkv", "film.avi"])
def test_a_file_that_is_cut_short_says_so(name, tmp_path, caplog):
    file = save_video(tmp_path / name, numbered_frames(60), "mpeg4", {"g": "5", "qmax": "2"}, rate=10)
    assert not open_source(file).notes
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    numbers = [number_of(frame) for frame in read_video(copy(file, "out.mkv"))]
    assert "of its 6.0 seconds" in caplog.text
    assert numbers[:20] == list(range(20))


def test_a_folders_gaps_and_bad_pictures_are_named_and_keep_time(tmp_path, caplog):
    folder = save_folder(tmp_path / "scans", numbered_frames(8))
    (folder / "scan 3.png").unlink()
    (folder / "scan 6.png").write_bytes(b"\x89PNG")
    output = copy(folder, "out.mkv", fps=10)
    assert "missing after scan 2.png" in caplog.text
    assert "damaged at frames 4." in caplog.text
    assert [number_of(frame) for frame in read_video(output)] == [0, 1, 3, 4, 4, 6, 7]
    assert frame_times(output) == pytest.approx([0, 0.1, 0.3, 0.4, 0.5, 0.6, 0.7])


@pytest.mark.parametrize("offset", [0, 0.2, -0.1])
def test_sound_is_attached_to_a_folder(offset, tmp_path):
    sound = save_video(tmp_path / "sound.mov", numbered_frames(20), sound="pcm_s16le")
    output = copy(save_folder(tmp_path / "scans", numbered_frames(20)), "out.mov", audio=sound, audio_offset=offset)
    assert beep_delay(output) == pytest.approx(BEEP + offset, abs=0.005)


def test_a_folders_rate_is_changed_with_all_work_on_its_frame(tmp_path):
    project = open_path(save_folder(tmp_path / "scans", numbered_frames(20)))
    time = read_snapshot(project).film.time
    project.edit(
        "edit", lambda was: was.replace(take=was.take.with_picks([time(7)]).with_cuts([time(9)]), mark_in=time(3))
    )
    project.edit("edit", lambda document: document.with_take_kept().with_rate(Fraction(24), Fraction(18)))
    snapshot = read_snapshot(project)
    assert (snapshot.film.source.rate, list(snapshot.keyframes), snapshot.shots[1][0].start, snapshot.marked.start) == (
        18,
        [7],
        9,
        3,
    )
    assert snapshot.document.takes["Take 1"] == snapshot.document.take


def test_a_misdeclared_rate_is_taken_from_the_frames(tmp_path):
    times = [Fraction(number, 25) for number in range(12)]
    assert open_source(save_video(tmp_path / "film.mkv", numbered_frames(12), times=times, rate=1000)).rate == 25


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [13_000, 60_000])
def test_a_huge_picture_is_refused_from_its_header(side, tmp_path):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b""))
    with pytest.raises(UserError, match="150 megapixels"):
        open_source(tmp_path / "huge.png")


def test_limits_hold_for_videos_and_results(video, tmp_path, monkeypatch):
    wide = save_folder(tmp_path / "wide", np.zeros((1, 2, 5000, 3), np.uint8))
    with pytest.raises(UserError, match=r"20000×8.*Lower the scale"):
        restore(wide, tmp_path / "out.mkv", scale=4)
    monkeypatch.setattr(limits, "MOST_FRAMES", 11)
    with pytest.raises(UserError, match="over 11 frames"):
        open_source(video)
    monkeypatch.setattr(limits, "LONGEST_SIDE", 95)
    with pytest.raises(UserError, match="is 96×64"):
        open_source(video)
