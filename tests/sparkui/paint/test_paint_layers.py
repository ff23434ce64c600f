"""Paint is a layer: a second round of it changes only what it touches."""

import io
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from fastapi import FastAPI
from films import colorfulness, gray, pan, psnr, read_folder, save_folder, save_picture
from PIL import Image
from skimage import data
from starlette.testclient import TestClient

from sparkui import restore
from sparkui.common.progress import quiet
from sparkui.compare.sides import show
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import ExportKeyframes, Propagate, RestoreKeyframes
from sparkui.project.keyframes import Stroke
from sparkui.project.takes import Take
from sparkui.web.library import Library, project_id
from sparkui.web.routes import build_routes
from sparkui.workbench.edits import AtFrame, apply_edit
from sparkui.workbench.opening import open_path
from sparkui.workbench.retouching import add_stroke
from sparkui.workbench.round_trip import import_pictures
from sparkui.workbench.snapshot import read_snapshot

SCENE = pan(data.astronaut(), 20, step=2)
A, B = 2, 12
WASH = Stroke(brush="color", points=[(0, 0.5), (1, 0.5)], size=2, color=(0.7, 0.4, 0.25))
DAB = Stroke(brush="paint", points=[(0.75, 0.5)], size=0.08, color=(0, 1, 0))
AWAY = np.s_[:, :, :48]  # from the dab, wherever the pan takes it


def opened(tmp_path, frames, scale=1):
    project = open_path(save_folder(tmp_path / "reel", frames))
    picks = [read_snapshot(project).film.time(frame) for frame in (A, 7, B, 17)]
    project.edit_take("edit", lambda take: take.with_settings(scale=scale).with_picks(picks))
    return project


@pytest.fixture
def project(tmp_path):
    return opened(tmp_path, gray(SCENE))


def result(project, **options):
    perform(project, Propagate(take=project.read().take), quiet)
    return read_folder(restore(project.folder, project.folder / "out", overwrite=True, **options)).astype(int)


def paint(project, frame, stroke):
    add_stroke(read_snapshot(project), frame, stroke)


def is_green(frames):
    return frames[..., 1] - np.maximum(frames[..., 0], frames[..., 2]) > 100


@pytest.mark.parametrize("between", ["propagate", "change a setting", "nothing"])
def test_a_small_stroke_leaves_the_rest_of_a_colored_shot_as_it_was(between, project):
    paint(project, A, WASH)
    colored = (
        read_folder(restore(project.folder, project.folder / "before")) if between == "nothing" else result(project)
    )
    if between == "change a setting":
        project.edit_take("edit", lambda take: take.with_settings(sharpen=0.05))
        colored = read_folder(restore(project.folder, project.folder / "before"))
    if between == "nothing":
        (project.cache / "keyframes").rename(project.cache / "set aside")
    paint(project, B, DAB)
    touched = result(project)
    assert min(map(colorfulness, touched)) > 40
    assert np.abs(touched - colored)[AWAY].mean() < 0.1
    assert all(is_green(frame).sum() > 20 for frame in touched[7:])


def test_a_stroke_changes_no_other_keyframes_detail(project):
    plain = result(project)
    paint(project, B, DAB)
    assert np.array_equal(result(project)[AWAY][[A, 7, B, 17]], plain[AWAY][[A, 7, B, 17]])


def test_paint_that_is_removed_is_gone_from_the_keyframe_that_was_touched_later(project):
    paint(project, A, WASH)
    result(project)
    paint(project, B, DAB)
    apply_edit(read_snapshot(project), AtFrame(kind="removeKeyframe", frame=A))
    assert colorfulness(255 * show(read_snapshot(project), "keyframe", B).read()[:, :48]) < 1
    assert colorfulness((after := result(project))[AWAY]) < 1
    assert is_green(after[B]).any()


def test_a_touched_frame_still_follows_guidance_and_scale(project):
    paint(project, A, WASH)
    project.edit_take("edit", lambda take: take.with_settings(guidance=0.4))
    result(project)
    paint(project, 9, DAB)
    project.edit_take("edit", lambda take: take.with_settings(guidance=1, scale=3))
    touched = result(project)
    apply_edit(read_snapshot(project), AtFrame(kind="removeKeyframe", frame=9))
    apply_edit(read_snapshot(project), AtFrame(kind="addKeyframe", frame=9))
    assert psnr(touched[9, :, :140], result(project)[9, :, :140]) > 50


def test_two_keyframes_each_color_their_own_part_of_the_whole_shot(project):
    paint(project, A, WASH.replace(points=[(0, 0), (1, 0)], size=0.5))
    paint(project, B, WASH.replace(points=[(0, 1), (1, 1)], size=0.5, color=(0.2, 0.4, 0.8)))
    warmth = (frames := result(project))[..., 0] - frames[..., 2]
    assert warmth[:, :16].mean(axis=(1, 2)).min() > 40
    assert warmth[:, -16:].mean(axis=(1, 2)).max() < -40


def marked(level):
    """A mark that lies on the scene, and moves with it."""
    photograph = cv2.circle(cv2.GaussianBlur(data.astronaut(), (0, 0), 12) // 2 + 64, (200, 168), 14, (level,) * 3, -1)
    return gray(pan(photograph, 20, step=2))


HEAL = Stroke(brush="heal", points=[((200 - 2 * B) / 384, 0.5)], size=0.14)
AROUND = np.s_[B - 2 : B + 3, 24:40, 36:52]


def test_healing_one_keyframe_leaves_no_gray_patch_in_anothers_color(tmp_path):
    project = opened(tmp_path, marked(0))
    paint(project, 17, WASH)
    paint(project, B, HEAL)
    frames = result(project)
    assert np.ptp(frames[7, 28:36, 42:50], axis=2).min() > 60
    assert frames[7, 28:36, 42:50].mean(axis=2).min() > 50


@pytest.mark.parametrize(("level", "scale"), [(0, 1), (255, 1), (0, 2)])
def test_guidance_above_one_does_not_bring_a_healed_mark_back(level, scale, tmp_path):
    project = opened(tmp_path, marked(level), scale)
    paint(project, B, HEAL)
    followed, exaggerated = (result(project, guidance=guidance)[:, ::scale, ::scale] for guidance in (1, 1.5))
    assert np.abs(marked(level)[AROUND] - followed[AROUND]).max() > 80
    assert np.abs(exaggerated - followed)[AROUND].max() < 12


def test_guidance_above_one_still_exaggerates_detail_and_color(project, tmp_path):
    import_pictures(
        read_snapshot(project), [save_picture(tmp_path / "true.png", pan(data.astronaut(), 20, 4, 2)[B])], B
    )
    project.edit_take("edit", lambda take: take.with_settings(scale=4))
    followed, exaggerated = (result(project, guidance=guidance)[B] for guidance in (1, 2))
    assert colorfulness(exaggerated) > 1.5 * colorfulness(followed)
    assert np.abs(np.diff(exaggerated[..., 1])).mean() > 1.15 * np.abs(np.diff(followed[..., 1])).mean()


def test_clearing_keeps_an_imported_picture_that_is_not_the_chosen_version(project, tmp_path):
    import_pictures(read_snapshot(project), [save_picture(tmp_path / "own.png", SCENE[B])], B)
    perform(project, RestoreKeyframes(take=project.read().take, times=[read_snapshot(project).film.time(B)]), quiet)
    project.edit_take("clearing", Take.user_made_only)
    assert {frame: len(each.versions) for frame, each in read_snapshot(project).keyframes.items()} == {B: 2}


def test_a_waiting_keyframe_is_made_before_it_is_downloaded_or_exported(project):
    paint(project, A, WASH)
    client = TestClient(FastAPI(routes=build_routes(Library())))
    downloaded = np.asarray(
        Image.open(io.BytesIO(client.get(f"/projects/{project_id(project)}/keyframes/{B}").content))
    )
    perform(project, ExportKeyframes(), quiet)
    with ZipFile(project.list_exports()[0]) as archive:
        exported = np.asarray(Image.open(archive.open("reel-frame000017.png")))
    frames = result(project)
    assert np.array_equal(downloaded, frames[B])
    assert np.array_equal(exported, frames[17])
