"""Preparation that holds for one shot: its own repairs, and what it protects."""

import json

import numpy as np
import pytest
from films import copy, read_video, save_video, two_shots

from sparkui import restore
from sparkui.compare.sides import show
from sparkui.render.estimate import pending
from sparkui.workbench.edits import AtFrame, MoveCut, Protect, apply_edit
from sparkui.workbench.opening import open_path
from sparkui.workbench.snapshot import read_snapshot

LEFT, RIGHT = np.s_[30:32, 20:22], np.s_[30:32, 70:72]


@pytest.fixture
def dusty(tmp_path):
    frames = two_shots(6, 6) // 2
    for frame in (frames[2], frames[8]):
        frame[LEFT] = frame[RIGHT] = 255
    return save_video(tmp_path / "film.mkv", frames, "ffv1", {"level": "3"}, "bgr0")


def specks(frames):
    return [bool(frames[frame][place].min() > 200) for frame in (2, 8) for place in (LEFT, RIGHT)]


def test_a_command_sets_a_shot_apart_protects_a_box_and_shows_what_went(dusty):
    export = copy(dusty, "own.mkv", shot_prepare={7: "dust=0.8"})
    assert specks(read_video(export)) == [
        True,
        True,
        False,
        False,
    ]
    (shot,) = json.loads(export.with_suffix(".mkv.sparkui.json").read_text())["preparation"]["repairs"]["shots"]
    assert (shot["start"], shot["stop"], shot["repairs"]["dust"]) == (6, 12, 0.8)
    protecting = {"prepare": "dust", "protect": [(0, (10, 20, 30, 30))]}
    assert specks(read_video(copy(dusty, "protected.mkv", **protecting))) == [True, False, False, False]
    tinted = read_video(copy(dusty, "removed.mkv", prepare="dust", show_removed=True))
    assert (tinted[2][LEFT] == (255, 0, 255)).all()
    assert (np.ptp(tinted, axis=3) > 10).mean() < 0.02


def test_a_protecting_stroke_renders_only_its_shot_again_and_follows_its_cut(dusty):
    project = open_path(dusty)
    project.edit_take("scale", lambda take: take.with_settings(scale=1))
    project.edit("dust", lambda document: document.with_preparation(document.preparation.with_enabled("dust", True)))
    for kind, frame in (("addCut", 6), ("addKeyframe", 3), ("addKeyframe", 9)):
        apply_edit(read_snapshot(project), AtFrame(kind=kind, frame=frame))
    restore(project.folder, dusty.with_name("first.mkv"))
    assert show(read_snapshot(project), "removed", 8).read()[LEFT][..., 1].max() < 0.1

    stroke = Protect(kind="protect", frame=10, points=((0.2, 0.3), (0.2, 0.7)), size=0.2)
    apply_edit(read_snapshot(project), stroke)
    snapshot = read_snapshot(project)
    assert {item.shot.frames for item in pending(snapshot.plan)} == {range(6, 12)}
    assert specks(255 * np.array([*snapshot.film.source.read(range(12))])) == [False, False, True, False]

    apply_edit(snapshot, MoveCut(kind="moveCut", frame=6, to=5))
    assert [shot.start for shot in read_snapshot(project).film.source.transform.repairs.shots] == [5]
    apply_edit(read_snapshot(project), stroke.replace(erase=True, size=0.3))
    assert not project.read().preparation.shots
