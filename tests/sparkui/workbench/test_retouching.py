"""Brushes, versions, and the round trip to an outside editor."""

from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from films import colorfulness, gray, pan, psnr, read_folder, save_folder, save_picture
from PIL import Image
from skimage import data

from engines.imaging.pixels import Size, resize
from sparkui import UserError, restore
from sparkui.common.progress import quiet
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import ExportKeyframes, Propagate, RestoreKeyframes
from sparkui.paint.brushes import apply_stroke
from sparkui.project.keyframes import Stroke
from sparkui.workbench.opening import open_path
from sparkui.workbench.retouching import add_stroke, keyframe_from_result
from sparkui.workbench.round_trip import import_pictures
from sparkui.workbench.snapshot import read_snapshot
from sparkui.workbench.working_picture import working_picture

TRUTH = pan(data.astronaut(), 30, scale=2, step=6)
DAB = Stroke(brush="paint", points=[(0.5, 0.5)], size=0.2, color=(0, 1, 0))
MIDDLE = (64, 96)
REACH = np.hypot(*np.ogrid[-63.5:64, -95.5:96]) < 0.1 * 192 + 0.5


@pytest.fixture
def project(tmp_path):
    """A gray pan, at ×2."""
    project = open_path(save_folder(tmp_path / "reel 2", gray(pan(data.astronaut(), 30, step=6))))
    project.edit_take("edit", lambda take: take.with_settings(scale=2))
    return project


def painted(base, *strokes):
    levels = base.copy()
    for stroke in strokes:
        apply_stroke(levels, base, stroke, lambda _: np.ones(base.shape, np.float32))
    return levels


def picture(project, frame):
    return working_picture(read_snapshot(project), frame)


def bring(project, *files, playhead=5):
    return import_pictures(read_snapshot(project), files, playhead).text


def run_upscaler(project, frame, **settings):
    project.edit_take("edit", lambda take: take.with_settings(**settings))
    perform(project, RestoreKeyframes(take=project.read().take, times=[read_snapshot(project).film.time(frame)]), quiet)


@pytest.mark.parametrize("brush", ["paint", "color", "heal", "restore"])
@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_a_brush_changes_only_what_it_covers_and_erasing_undoes_it(brush, depth):
    base = np.random.default_rng(0).integers(np.iinfo(depth).max, size=TRUTH[0].shape, dtype=depth)
    stroke = DAB.replace(brush=brush, softness=0.5, opacity=0.8)
    changed = (painted(base, stroke) != base).any(axis=2)
    assert not changed[~REACH].any()
    assert changed[REACH].mean() > 0.8
    assert np.array_equal(painted(base, stroke, DAB.replace(brush="erase", size=0.22)), base)


def test_a_masked_stroke_keeps_to_the_tone_that_it_mostly_runs_over():
    base = np.full_like(TRUTH[0], 200)
    base[:, 40:70] = base[80:] = 90  # a post that the stroke crosses, and the ground
    stroke = DAB.replace(points=[(0, 0.3), (1, 0.3)], size=1, masked=True)
    taken = (painted(base, stroke) == (0, 255, 0)).all(axis=2)
    assert taken[:76, :36].all()
    assert taken[:76, 74:].all()
    assert np.array_equal(painted(base, stroke)[base[..., 0] == 90], base[base[..., 0] == 90])


def test_size_softness_and_opacity():
    black, line = np.zeros_like(TRUTH[0]), DAB.replace(points=[(-1, 0.5), (2, 0.5), (0.2, 0.5)], size=40 / 192)
    hard, soft, faint = (
        painted(black, line.replace(**how))[:, 96, 1] for how in ({}, {"softness": 1}, {"opacity": 0.4})
    )
    assert list(np.flatnonzero(hard == 255)) == list(range(44, 84))
    assert np.all(np.diff(soft[44:64].astype(int)) > 0)
    assert faint.max() == 102  # though the stroke goes over it twice
    assert not painted(black, DAB.replace(points=[(-1, -1)])).any()


@pytest.mark.parametrize("color", [(1, 0, 0), (0, 0, 1), (0.9, 0.7, 0.5), (0.5, 0.5, 0.5)])
def test_the_color_brush_leaves_brightness_alone(color):
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[None, :, None], (8, 256, 3)).copy()
    tinted = painted(ramp, DAB.replace(brush="color", size=2, color=color))
    assert np.abs(tinted @ (0.299, 0.587, 0.114) - ramp[..., 0]).max() <= 0.51
    assert (colorfulness(tinted) > 40) == (len(set(color)) > 1)


@pytest.mark.parametrize("side", [6, 200])
def test_healing_removes_a_blemish(side):
    clean = np.broadcast_to(np.linspace(60, 120, 600).astype(np.uint8)[None, :, None], (600, 600, 3)).copy()
    spotted = cv2.circle(clean.copy(), (300, 300), side // 2, (255, 255, 255), -1)
    assert np.abs(painted(spotted, DAB.replace(brush="heal", size=(side + 6) / 600)).astype(int) - clean).max() < 12


def test_strokes_outlast_the_upscaler_and_a_change_of_scale(project, tmp_path):
    add_stroke(read_snapshot(project), 5, DAB)
    run_upscaler(project, 5)
    full = picture(project, 5)
    run_upscaler(project, 5, strength=0)
    weak, keyframe = picture(project, 5), read_snapshot(project).keyframes[5]
    assert list(full[MIDDLE]) == list(weak[MIDDLE]) == [0, 255, 0]
    for shown, version in zip((full, weak), keyframe.versions, strict=True):
        assert np.array_equal(shown[~REACH], np.asarray(Image.open(project.folder / version.picture))[~REACH])
    bicubic = resize(gray(pan(data.astronaut(), 6, step=6))[5], Size(192, 128))
    assert psnr(weak[~REACH], bicubic[~REACH]) > 50 > psnr(full[~REACH], bicubic[~REACH])

    add_stroke(read_snapshot(project), 5, DAB.replace(brush="restore", size=2, origin=keyframe.versions[0].picture))
    assert np.array_equal(picture(project, 5)[~REACH], full[~REACH])
    project.undo()
    assert np.array_equal(read_folder(restore(project.folder, tmp_path / "same", preview=range(5, 6)))[0], weak)
    larger = read_folder(restore(project.folder, tmp_path / "larger", scale=3, preview=range(5, 6)))[0]
    assert list(larger[96, 144]) == [0, 255, 0]


def test_painting_a_frame_keeps_the_color_that_had_reached_it(project, tmp_path):
    bring(project, save_picture(tmp_path / "color.png", TRUTH[5]))
    project.edit_take("edit", lambda take: take.with_picks([read_snapshot(project).film.time(9)]))
    with pytest.raises(UserError, match="Propagate first"):
        keyframe_from_result(read_snapshot(project), 12)
    perform(project, Propagate(take=project.read().take), quiet)
    result = read_folder(restore(project.folder, tmp_path / "out"))
    add_stroke(read_snapshot(project), 9, DAB)
    add_stroke(read_snapshot(project), 7, DAB)
    keyframe_from_result(read_snapshot(project), 12)
    for frame in (7, 9, 12):
        assert colorfulness(result[frame]) > 20
        assert np.array_equal(picture(project, frame)[~REACH], result[frame][~REACH])


def test_a_zip_goes_out_and_only_what_was_edited_comes_back(project, tmp_path):
    project.edit_take("edit", lambda take: take.with_picks(map(read_snapshot(project).film.time, (2, 20))))
    add_stroke(read_snapshot(project), 20, DAB.replace(opacity=0.5))
    perform(project, ExportKeyframes(), quiet)
    with ZipFile(project.list_exports()[0]) as archive:
        assert archive.namelist() == ["reel 2-frame000002.png", "reel 2-frame000020.png"]
        untouched, before = (
            archive.read(archive.namelist()[0]),
            np.array(Image.open(archive.open(archive.namelist()[1]))),
        )
    edited = before.copy()
    edited[:10] = (200, 0, 0)
    with ZipFile(tmp_path / "back.ZIP", "w") as archive:
        archive.writestr("edited/reel 2-frame000002.png", untouched)
        archive.write(save_picture(tmp_path / "e.tif", edited), "edited/reel 2-frame000020 (1)-Edit.TIF")
        archive.writestr("__MACOSX/edited/._reel 2-frame000002.png", "fork")
        archive.writestr("edited/Thumbs.db", "litter")
    assert bring(project, tmp_path / "back.ZIP") == "Imported frame 20. 1 had not changed."
    keyframes = read_snapshot(project).keyframes
    assert [keyframe.state(2) for keyframe in keyframes.values()] == ["restored", "imported"]
    assert np.array_equal(picture(project, 20), edited)  # and not painted a second time
    assert np.array_equal(Image.open(project.folder / keyframes[20].versions[1].picture), before)


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["3.png", "face.png"], "no frame number"),
        (["3.png", "03.png"], "two pictures"),
        (["3.png", "99.png"], "no frame 99"),
    ],
)
def test_pictures_are_imported_all_or_none(names, words, project, tmp_path):
    with pytest.raises(UserError, match=words):
        bring(project, *(save_picture(tmp_path / name, TRUTH[3]) for name in names))
    assert not project.read().take.keyframes


def test_a_damaged_zip_is_named(project, tmp_path):
    (tmp_path / "keys.zip").write_bytes(b"PK\3\4 cut short")
    with pytest.raises(UserError, match=r"keys\.zip is damaged"):
        bring(project, tmp_path / "keys.zip")


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
def test_a_transparent_picture_is_laid_over_the_keyframe(suffix, project, tmp_path):
    run_upscaler(project, 5)
    beneath, overlay = picture(project, 5), np.zeros((128, 192, 4), np.uint8)
    overlay[:10], overlay[10:20] = (200, 0, 0, 255), (200, 0, 0, 128)
    Image.fromarray(overlay).save(tmp_path / f"IMG_0012{suffix}", lossless=True)
    bring(project, tmp_path / f"IMG_0012{suffix}")
    result = picture(project, 5)
    assert np.array_equal(result[20:], beneath[20:])
    assert np.all(result[:10] == (200, 0, 0))
    assert np.abs(result[10:20] - (beneath[10:20] + np.array((200, 0, 0))) / 2).max() <= 1.5


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg", ".webp"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_picture_is_turned_as_its_exif_says(suffix, mode, project, tmp_path):
    exif, sideways = Image.Exif(), Image.fromarray(np.rot90(TRUTH[5])).convert("RGB" if suffix == ".jpg" else mode)
    exif[0x0112] = 6
    if sideways.mode == "RGBA":
        sideways.putpixel((0, 0), (0, 0, 0, 0))
    sideways.save(tmp_path / f"turned{suffix}", exif=exif, **({} if suffix == ".tif" else {"quality": 98}))
    assert bring(project, tmp_path / f"turned{suffix}") == "Imported frame 5."
    assert psnr(picture(project, 5), TRUTH[5]) > 33


def test_a_deep_picture_of_another_size_is_kept_exactly(project, tmp_path):
    deep = cv2.resize(TRUTH[5].astype(np.uint16) * 257, (501, 334), interpolation=cv2.INTER_CUBIC)
    cv2.imwrite(str(tmp_path / "deep.tif"), deep[..., ::-1])
    assert bring(project, tmp_path / "deep.tif") == "Imported frame 5."
    assert np.array_equal(picture(project, 5), deep)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (TRUTH[5], None),
        ((TRUTH[5] ** 0.5 * 15).astype(np.uint8), None),
        (cv2.circle(TRUTH[5].copy(), (90, 60), 25, (0, 255, 0), -1), None),
        (TRUTH[7], "more like frame 7 than frame 5"),
        (TRUTH[25], "more like frame 25 than frame 5"),
        (pan(data.coffee(), 1, scale=2)[0], "does not look like frame 5"),
    ],
)
def test_a_misplaced_picture_is_warned_of(given, words, project, tmp_path):
    project.edit_take("edit", lambda take: take.with_picks([read_snapshot(project).film.time(25)]))
    said = bring(project, save_picture(tmp_path / "given.png", given))
    assert words in said if words else said == "Imported frame 5."


@pytest.mark.parametrize(("down", "across", "words"), [(4, -2, "2 px left and 4 px down"), (-7, 0, "7 px up")])
def test_a_picture_that_is_only_shifted_is_moved_back(down, across, words, project, tmp_path):
    said = bring(project, save_picture(tmp_path / "given.png", np.roll(TRUTH[5], (down, across), axis=(0, 1))))
    assert f"was shifted {words}, and has been moved back" in said
    assert np.array_equal(picture(project, 5)[8:-8, 8:-8], TRUTH[5][8:-8, 8:-8])
    assert psnr(picture(project, 5), TRUTH[5]) > 32
