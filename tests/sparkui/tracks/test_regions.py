"""Regions: selecting, following, coloring and guiding them."""

import json

import numpy as np
import pytest
from films import colorfulness, gray, passing_ball, read_folder, save_folder, save_picture
from real_weights import install

from engines.imaging.pixels import Box, luma
from engines.imaging.recolor import recolor
from engines.objects import SAM2
from sparkui import UserError, restore
from sparkui.common.progress import quiet
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import FollowRegions, Propagate
from sparkui.project.keyframes import Stroke
from sparkui.render.estimate import pending
from sparkui.workbench.edits import AtFrame, Paint, Plain, apply_edit
from sparkui.workbench.opening import open_path
from sparkui.workbench.regions import ChangeRegion, RemoveRegion, Select, masks_at
from sparkui.workbench.snapshot import read_snapshot
from sparkui.workbench.working_picture import working_picture

FRAMES, BALL = passing_ball(13, step=3)
BLUE, RED = "#3050c0", "#c03020"


@pytest.fixture
def project(tmp_path):
    project = open_path(save_folder(tmp_path / "reel", gray(FRAMES)))
    project.edit_take("edit", lambda take: take.with_settings(scale=1, engine="bypass"))
    return project


def edit(project, change):
    apply_edit(read_snapshot(project), change)


def middle(frame):
    return (30.5 + 3 * frame) / 192, 70.5 / 128


def dab(project, frame, region=None, at=None, brush=44 / 192, **more):
    edit(project, Select(kind="select", frame=frame, region=region, points=[at or middle(frame)], brush=brush, **more))


def change(project, region=1, **fields):
    edit(project, ChangeRegion(kind="region", region=region, **fields))


def mask(project, frame, region=1):
    perform(project, FollowRegions(frame=frame), quiet)
    return masks_at(read_snapshot(project), frame)[region] > 0.5


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


def export(project, **options):
    return read_folder(restore(project.folder, project.folder / "out", overwrite=True, **options)).astype(int)


def is_blue(frames):
    return frames[..., 2] - frames[..., 0] > 25


def test_a_click_selects_the_object_which_is_followed_both_ways_and_so_does_a_box(project):
    install(SAM2)
    dab(project, 6, brush=None)
    assert min(overlap(mask(project, frame), BALL[frame]) for frame in range(13)) > 0.85
    edit(project, Select(kind="select", frame=6, region=None, points=[(72 / 192, 0.36), (24 / 192, 0.74)]))
    assert overlap(masks_at(read_snapshot(project), 6)[2] > 0.5, BALL[6]) > 0.85
    dab(project, 6, region=2, at=(0.85, 0.5), brush=0.3)
    dab(project, 6, region=2, brush=None, subtract=True)
    left = masks_at(read_snapshot(project), 6)[2] > 0.5
    assert left[BALL[6]].mean() < 0.1 < 0.9 < left[54:74, 153:173].mean()


def test_without_the_model_the_brush_selects_and_a_click_names_the_download(project):
    with pytest.raises(UserError, match="sparkui models get sam2"):
        dab(project, 0, brush=None)
    dab(project, 0)
    assert overlap(mask(project, 12), BALL[12]) > 0.6 > 0.2 > overlap(BALL[0], BALL[12])


def test_a_color_is_changed_with_no_render_and_leaves_the_rest_and_the_brightness(project):
    dab(project, 0)
    change(project, color=RED)
    perform(project, Propagate(take=project.read().take), quiet)
    change(project, color=BLUE, name=" Ball ")
    assert pending(read_snapshot(project).plan) == []
    result = export(project)
    assert min(overlap(is_blue(frame), ball) for frame, ball in zip(result, BALL, strict=True)) > 0.6
    assert np.abs(gray(result).astype(int) - gray(FRAMES)).max() <= 1
    assert np.array_equal(result[:, :, 110:], gray(FRAMES)[:, :, 110:])
    (shot,) = json.loads((project.folder / "out.sparkui.json").read_text())["shots"]
    assert shot["regions"] == [{"name": "Ball", "color": BLUE, "guidance": None}]
    assert project.read().swatches[-2:] == (RED, BLUE)
    edit(project, Plain(kind="undo"))
    assert not is_blue(export(project)).any()


def test_a_region_that_is_new_since_the_render_is_in_the_export_and_so_is_a_damaged_one(project):
    export(project)
    dab(project, 12)
    change(project, color=BLUE)
    whole = export(project)
    assert is_blue(whole[0]).sum() > 800
    for file in (project.cache / "tracks").iterdir():
        file.write_bytes(b"damaged")
    assert np.array_equal(export(project, grain_size=2), whole)


def test_a_correction_holds_from_its_frame_on_and_can_be_removed(project):
    dab(project, 2)
    with pytest.raises(UserError, match="has not been followed"):
        dab(project, 8, region=1)
    mask(project, 8)
    dab(project, 8, region=1, at=(0.8, 0.2), brush=0.1)
    assert [bool(mask(project, frame)[26, 154]) for frame in (0, 7, 8, 12)] == [False, False, True, True]
    edit(project, RemoveRegion(kind="removeRegion", region=1, frame=8))
    assert not mask(project, 12)[26, 154]
    edit(project, RemoveRegion(kind="removeRegion", region=1))
    assert project.read().take.regions == {}
    with pytest.raises(UserError, match="has been removed"):
        change(project, color=RED)


def test_a_region_stops_at_a_cut_and_stays_in_place_under_a_crop_or_in_a_box(project):
    dab(project, 2)
    change(project, color=BLUE)
    edit(project, AtFrame(kind="addCut", frame=7))
    whole = export(project)
    assert colorfulness(whole[6]) > 0 == colorfulness(whole[7:])
    for options in ({"crop": Box(10, 30, 100, 80)}, {"box": Box(10, 30, 100, 80)}):
        assert overlap(is_blue(export(project, **options)[2]), is_blue(whole[2, 30:110, 10:110])) > 0.9


@pytest.mark.parametrize("brush", ["paint", "heal"])
def test_a_brush_is_confined_to_a_region(brush, project):
    dab(project, 0)
    stroke = Stroke(brush=brush, points=[(0, 0.55), (0.5, 0.55)], size=0.05, color=(0, 0, 1))
    edit(project, Paint(kind="stroke", frame=0, stroke=stroke, region=1))
    changed = (working_picture(read_snapshot(project), 0) != gray(FRAMES[0])).any(axis=2)
    assert changed[68:73, 12:48].mean() > 0.7
    assert not changed[:, 54:].any()


def test_a_region_has_its_own_guidance(project, tmp_path):
    project.edit_take("edit", lambda take: take.with_settings(engine="lite"))
    given = {"references": {0: save_picture(tmp_path / "color.png", FRAMES[0])}}
    half = export(project, guidance=0.5, **given)
    dab(project, 0)
    change(project, guidance=0)
    held = export(project, **given)
    assert colorfulness(held[:, :, 110:]) > 20 > 1 > colorfulness(held[6, 62:78, 40:56])
    change(project, guidance=1)
    alone = export(project, guidance=0, **given)
    assert colorfulness(alone[6, 62:78, 40:56]) > 100 > 0 == colorfulness(alone[:, :, 110:])
    dab(project, 0, region=1, at=(0.5, 0.5), brush=2)
    change(project, guidance=0.5)
    assert np.array_equal(export(project, **given), half)


def test_color_meets_the_pictures_edge_and_fades_in_shadow_and_highlights():
    picture = np.full((40, 800, 3), 0.75, np.float32)
    picture[:, :400] = np.linspace(0, 1, 40, dtype=np.float32)[:, None, None]
    picture[10:20, :400] = 0.35
    too_wide = np.tile(np.interp(np.arange(800), (398, 404), (1, 0)).astype(np.float32), (40, 1))
    result = recolor(picture, too_wide, np.float32([[[0.7, 0.2, 0.2]]]))
    spread = np.ptp(result, axis=2)
    assert spread[15, 399] > 0.3 > 0.05 > spread[15, 402]
    assert spread[[0, -1], 100].max() < 0.01 < spread[4, 100] < spread[8, 100]
    assert np.abs(luma(result) - luma(picture)).max() < 1e-5
