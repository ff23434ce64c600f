"""What happens around a render: sources that change, outputs that exist, and caches that rot."""

import os
import shutil

import numpy as np
import pytest
from films import copy, number_of, numbered_frames, read_folder, read_video, save_folder, save_picture, save_video

from sparkui import UserError, restore
from sparkui.common.files import read_array, write_array
from sparkui.export import destination
from sparkui.workbench.opening import open_path
from sparkui.workbench.snapshot import read_snapshot

FRAMES = numbered_frames(12)


def once_rendering(event):
    pending = [event]
    return lambda progress: progress.stage == "Rendering" and pending and pending.pop()()


def test_a_video_that_is_replaced_during_a_render_never_enters_the_cache(video, tmp_path):
    kept, other = tmp_path / "kept.mp4", save_video(tmp_path / "other.mp4", 255 - FRAMES)
    with pytest.raises(UserError, match="was changed while it was being read"):
        copy(video, "out.mkv", progress=once_rendering(lambda: (video.rename(kept), other.rename(video))))
    kept.replace(video)
    assert [number_of(frame) for frame in read_video(copy(video, "out.mkv"))] == list(range(12))


def test_scans_that_vanish_are_not_taken_for_damage(tmp_path):
    scan, away = save_folder(tmp_path / "scans", FRAMES) / "scan 7.png", tmp_path / "away.png"
    with pytest.raises(UserError, match=r"scan 7\.png went missing"):
        copy(scan.parent, "out.mkv", progress=once_rendering(lambda: scan.rename(away)))
    away.rename(scan)
    assert np.array_equal(read_video(copy(scan.parent, "out.mkv")), FRAMES)


def test_a_sound_that_is_replaced_during_a_render_is_not_exported(video, tmp_path):
    replacing = once_rendering(lambda: save_video(video, FRAMES[:5], sound="aac"))
    with pytest.raises(UserError, match=r"film\.mp4 was changed"):
        copy(save_folder(tmp_path / "scans", FRAMES), "out.mkv", audio=video, progress=replacing)
    assert not (tmp_path / "out.mkv").exists()


def test_the_app_opens_a_folder_again_once_a_scan_is_found_changed(tmp_path):
    project = open_path(save_folder(tmp_path / "scans", FRAMES))
    source = read_snapshot(project).film.source
    save_picture(tmp_path / "scans/scan 3.png", FRAMES[9])
    with pytest.raises(UserError, match="was changed"):
        source.frame(2)
    assert number_of(read_snapshot(project).film.source.frame(2)) == 9


@pytest.mark.parametrize(("output", "appearing"), [("out.mkv", "out.mkv"), ("out", "out/000003.png")])
def test_an_output_that_appears_during_the_render_is_left_alone(output, appearing, video, tmp_path):
    def appear():
        (tmp_path / appearing).parent.mkdir(exist_ok=True)
        (tmp_path / appearing).write_text("another's")

    with pytest.raises(UserError, match="has appeared"):
        copy(video, output, progress=once_rendering(appear))
    assert (tmp_path / appearing).read_text() == "another's"


def test_no_input_is_ever_written_onto(video, tmp_path):
    scans, before = save_folder(tmp_path / "scans", FRAMES), video.read_bytes()
    with pytest.raises(UserError, match=r"onto one of its inputs, film\.mp4"):
        copy(scans, "film.mp4", audio=video, overwrite=True)
    frame = copy(scans, "out") / "000002.png"
    with pytest.raises(UserError, match=r"onto one of its inputs, 000002\.png"):
        restore(scans, frame.parent, references={2: frame}, overwrite=True)
    assert video.read_bytes() == before


def test_overwriting_deletes_only_frames_that_are_as_sparkui_wrote_them(video, tmp_path, caplog):
    folder = copy(video, "out", codec="tiff")
    copy(video, "out", overwrite=True)
    assert {file.suffix for file in folder.iterdir()} == {".png"}
    for name in ("000001.png", "000050.png", "000000.dpx", "0086400.png"):
        (folder / name).write_text(name)
        os.utime(folder / name, (2**32, 2**32))
    copy(video, "out", overwrite=True, trim=range(3))
    found = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*.*")}
    foreign = {"replaced/000001.png", "replaced/000050.png", "000000.dpx", "0086400.png"}
    assert found.keys() == foreign | {f"00000{n}.png" for n in range(3)}
    assert all(found[name].read_text() == found[name].name for name in foreign)
    assert "moved to replaced/" in caplog.text


def test_a_folder_that_was_left_half_filled_is_finished_by_the_same_command(video, tmp_path, monkeypatch):
    (folder := tmp_path / "out").mkdir()

    def dying(file, target):
        assert folder in file.parents  # so that it works where the folder is a disk of its own
        if target.name == "000005.png":
            raise KeyboardInterrupt
        file.replace(target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(destination, "move", dying)
        copy(video, "out")
    assert len(read_folder(copy(video, "out"))) == len(list(folder.iterdir())) == 12


def test_whatever_has_rotted_in_the_cache_is_made_again(video, tmp_path, home):
    references = {2: save_picture(tmp_path / "key.png", FRAMES[2] // 2)}
    options = {"scale": 1, "keyframes": [6, 10], "references": references, "prepare": "deflicker", "overwrite": True}
    whole = read_video(restore(video, tmp_path / "out.mkv", **options))
    for kinds in (["parts"], ["parts", "segments", "keyframes", "survey"]):
        for file in (file for kind in kinds for file in home.glob(f"cache/*/{kind}/**/*") if file.is_file()):
            if file.suffix != ".json":
                content = bytearray(file.read_bytes())
                content[len(content) // 2] ^= 0x10
                file.write_bytes(content)
        assert np.array_equal(read_video(restore(video, tmp_path / "out.mkv", **options)), whole)


def test_an_array_with_one_wrong_bit_is_not_used(tmp_path):
    write_array(file := tmp_path / "latents.npy", np.arange(100.0))
    assert np.array_equal(read_array(file), np.arange(100.0))
    file.write_bytes(file.read_bytes()[:500] + b"\1" + file.read_bytes()[501:])
    assert read_array(file) is None


def test_running_out_of_memory_anywhere_is_said_in_words(video, monkeypatch):
    def full(*_):
        raise MemoryError

    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(UserError, match="Memory ran out"):
        copy(video, "out")
