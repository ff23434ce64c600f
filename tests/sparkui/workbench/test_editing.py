"""Edits, undo, shots and takes, without a browser."""

import random

import numpy as np
import pytest
from films import colorfulness, gray, pan, read_folder, save_folder, save_picture
from pydantic import TypeAdapter
from skimage import data

from engines.imaging.pixels import Size, resize
from sparkui import UserError, restore
from sparkui.common.progress import quiet
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import Analyze, Propagate, RenderPreview
from sparkui.project.history import DEPTH
from sparkui.render.estimate import estimate, pending
from sparkui.render.result import rendered_runs
from sparkui.workbench.edits import Edit, apply_edit
from sparkui.workbench.opening import open_path
from sparkui.workbench.preview_loop import choose_loop
from sparkui.workbench.round_trip import import_pictures
from sparkui.workbench.snapshot import read_snapshot


def edit(project, kind, **fields):
    apply_edit(read_snapshot(project), TypeAdapter(Edit).validate_python({"kind": kind, **fields}))


def shots(project):
    return {frames.start: shot.guidance for frames, shot in read_snapshot(project).shots}


def propagate(project):
    return perform(project, Propagate(take=project.read().take), quiet).text


def test_a_shots_settings_follow_its_cuts(project):
    edit(project, "addCut", frame=4)
    project.edit_take("edit", lambda take: take.with_shot(read_snapshot(project).film.time(4), guidance=2))
    edit(project, "addCut", frame=8)
    edit(project, "guidance", frame=9, guidance=3)
    edit(project, "guidance", frame=0, guidance=0.5)
    edit(project, "moveCut", frame=4, to=2)
    assert (shots(project), project.read().take.settings.guidance) == ({0: None, 2: 2, 8: 3}, 0.5)
    edit(project, "removeCut", frame=8)
    assert shots(project) == {0: None, 2: 2}


@pytest.mark.parametrize(
    ("kind", "fields", "words"),
    [
        ("moveCut", {"frame": 4, "to": 8}, "cannot pass"),
        ("moveCut", {"frame": 4, "to": 0}, "cannot pass"),
        ("addCut", {"frame": 0}, "first frame"),
        ("markIn", {"frame": 12}, "no frame 12"),
        ("box", {"box": (90, 0, 20, 20)}, "does not lie within"),
        ("version", {"frame": 3, "picture": "../secret.png"}, "Choose another"),
        ("stroke", {"frame": 3, "stroke": {"brush": "restore", "points": [(0, 0)], "size": 1, "origin": "/a"}}, "such"),
    ],
)
def test_an_impossible_edit_is_refused_and_changes_nothing(kind, fields, words, project):
    edit(project, "addCut", frame=4)
    edit(project, "addCut", frame=8)
    before = project.read()
    with pytest.raises(UserError, match=words):
        edit(project, kind, **fields)
    assert project.read() == before


def test_in_and_out_never_cross(project):
    for kind, frame, marked in [
        ("markOut", 5, (0, 6)),
        ("markIn", 2, (2, 6)),
        ("markIn", 7, (7, 12)),
        ("markOut", 3, (0, 4)),
    ]:
        edit(project, kind, frame=frame)
        assert read_snapshot(project).marked == range(*marked)


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_edits_is_undone_and_redone_step_by_step(seed, project):
    dice, states = random.Random(seed), [project.read()]
    stroke = {"brush": "paint", "points": [(0.5, 0.5)], "size": 0.1}
    choices = [
        lambda: edit(project, dice.choice(["addCut", "removeCut", "markIn", "markOut"]), frame=dice.randrange(1, 12)),
        lambda: edit(project, dice.choice(["addKeyframe", "removeKeyframe"]), frame=dice.randrange(4)),
        lambda: edit(project, "stroke", frame=dice.randrange(4), stroke=stroke),
        lambda: edit(project, "guidance", frame=0, guidance=dice.random()),
        lambda: edit(project, "box", box=dice.choice([None, (0, 0, 9, 9)])),
        lambda: project.edit_take("edit", lambda take: take.with_options("lite", {"tolerance": dice.choice([1, 2])})),
        lambda: project.edit("edit", lambda document: document.with_take_kept()),
        lambda: project.edit(
            "edit", lambda document: (document.takes and document.with_take_restored("Take 1")) or document
        ),
    ]
    for _ in range(40):
        dice.choice(choices)()
        if project.read() != states[-1]:
            states.append(project.read())
    for step, expected in [
        *((project.undo, each) for each in states[-2::-1]),
        *((project.redo, each) for each in states[1:]),
    ]:
        step()
        assert project.read() == expected
    project.redo()
    assert project.read() == states[-1]


def test_undo_spares_what_a_job_added_meanwhile(project):
    edit(project, "guidance", frame=0, guidance=0.5)
    edit(project, "addCut", frame=4)
    perform(project, Analyze(), quiet)
    assert list(shots(project)) == [0, 4]
    project.undo()
    project.undo()
    document = project.read()
    assert (document.take.settings.guidance, document.analyzed, len(document.take.keyframes)) == (1, True, 2)


def test_the_moves_of_a_slider_are_one_edit_and_history_is_bounded(project):
    for strength in (0.9, 0.8, 0.7):
        project.edit_take("slide", lambda take, strength=strength: take.with_settings(strength=strength), joins=True)
    project.undo()
    assert (project.read().take.settings.strength, project.read_history().undo) == (1, ())
    for number in range(DEPTH + 5):
        edit(project, "markIn", frame=number % 2)
    assert (len(project.read_history().undo), project.read_history().redo) == (DEPTH, ())


def test_a_kept_take_stays_rendered_and_returning_loses_nothing(project, tmp_path):
    project.edit_take("edit", lambda take: take.with_settings(scale=1).with_picks([0]))
    project.edit("edit", lambda document: document.with_take_kept("  Soft   look "))
    propagate(project)
    edit(project, "guidance", frame=0, guidance=2)
    edit(project, "addCut", frame=6)
    assert rendered_runs(read_snapshot(project).kept("Soft look")) == [(0, 12)]
    kept = read_folder(restore(project.folder, tmp_path / "kept", take="Soft look"))

    project.edit("edit", lambda document: document.with_take_restored("Soft look"))
    assert not pending(read_snapshot(project).plan)
    assert np.array_equal(read_folder(restore(project.folder, tmp_path / "present")), kept)
    assert {name: take.settings.guidance for name, take in project.read().takes.items()} == {
        "Soft look": 1,
        "Take 2": 2,
    }
    with pytest.raises(UserError, match="already"):
        project.read().with_take_renamed("Take 2", "Soft look")


def test_shots_have_their_own_guidance_or_are_bypassed(tmp_path):
    color = pan(data.coffee(), 9, scale=2)
    project = open_path(save_folder(tmp_path / "film", frames := gray(pan(data.coffee(), 9))))
    time = read_snapshot(project).film.time
    import_pictures(read_snapshot(project), [save_picture(tmp_path / f"{n}.png", color[n]) for n in (1, 4, 7)], 0)
    project.edit_take(
        "edit",
        lambda take: take.with_settings(scale=2).with_shot(time(3), guidance=0.5).with_shot(time(6), engine="bypass"),
    )
    assert propagate(project) == "Propagated through 9 frames with Lite and Bypass."
    result = read_folder(restore(project.folder, tmp_path / "out"))
    assert colorfulness(result[:3]) == pytest.approx(colorfulness(color), rel=0.1)
    assert colorfulness(result[3:6]) == pytest.approx(colorfulness(color) / 2, rel=0.1)
    assert np.abs(result[7].astype(int) - resize(frames[7], Size(192, 128))).max() <= 1


def test_the_estimate_counts_only_what_is_left_and_is_near_the_disk_used(project):
    def left():
        return estimate(read_snapshot(project).plan, pending(read_snapshot(project).plan))

    edit(project, "addCut", frame=8)
    edit(project, "addKeyframe", frame=10)
    before = left()
    propagate(project)
    used = sum(file.stat().st_size for file in project.cache.rglob("*") if file.is_file())
    assert (before.frames, before.seconds > 0) == (12, True)
    assert used / 2 < before.size < used * 2
    edit(project, "guidance", frame=0, guidance=2)
    assert left().frames == 4


def test_a_preview_keeps_to_its_shot_and_to_the_marks(project):
    edit(project, "addCut", frame=8)
    assert choose_loop(read_snapshot(project), 5).frames == range(8)
    edit(project, "markIn", frame=3)
    edit(project, "box", box=(8, 8, 16, 32))
    loop = choose_loop(read_snapshot(project), 5)
    assert (loop.frames, loop.box) == (range(3, 8), (8, 8, 16, 32))


def test_a_part_is_propagated_alone_and_leaves_the_stale_result_of_the_rest(project):
    def propagate_marked():
        frames, reports = read_snapshot(project).selected, []
        perform(project, Propagate(take=project.read().take, frames=(frames.start, frames.stop)), reports.append)
        return reports[-1]

    edit(project, "addCut", frame=8)
    edit(project, "mark", frames=(8, 12))
    assert propagate_marked().detail == "shot 2 of 2"
    assert rendered_runs(read_snapshot(project).plan) == rendered_runs(read_snapshot(project).propagated) == [(8, 12)]
    edit(project, "unmark")
    assert propagate_marked().estimate.startswith("8 of 12 frames to render")
    project.edit_take("edit", lambda take: take.with_settings(scale=2))
    edit(project, "mark", frames=(0, 8))
    propagate_marked()
    assert (rendered_runs(read_snapshot(project).plan), rendered_runs(read_snapshot(project).propagated)) == (
        [(0, 8)],
        [(0, 12)],
    )


def test_a_sweep_is_one_run_of_progress(project):
    reports = []
    perform(
        project,
        RenderPreview(take=project.read().take.with_picks([0]), frames=(0, 3), box=None, guidances=(0, 1)),
        reports.append,
    )
    shares = [report.done / report.total for report in reports]
    assert (shares, shares[-1]) == (sorted(shares), 1)
    assert [*dict.fromkeys(report.detail for report in reports)] == ["guidance 0", "guidance 1"]


def test_sharpen_reaches_restored_keyframes_and_the_frames_between_alike(project, tmp_path):
    edit(project, "addKeyframe", frame=0)
    project.edit_take("edit", lambda take: take.with_cuts([read_snapshot(project).film.time(6)]))
    propagate(project)
    plain, sharp = (read_folder(restore(project.folder, tmp_path / f"{n}", sharpen=n / 10)) for n in (0, 4))
    steepness = [np.diff(frames[[0, 9], 40:180].astype(float), axis=1).std(axis=(1, 2, 3)) for frames in (plain, sharp)]
    assert min(steepness[1] / steepness[0]) > 1.03
