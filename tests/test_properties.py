"""What must hold for any layout of segments, and after any edits. The cases are random, from fixed seeds."""

import random
from contextlib import suppress
from itertools import pairwise

import pytest
from pydantic import TypeAdapter

from engines.contract import Spans, Windows
from sparkui import UserError
from sparkui.project.folder import Project
from sparkui.project.preparing import PARTS
from sparkui.render.export.parts import Encoding, lay_out_parts
from sparkui.render.layout import lay_out, seat
from sparkui.render.workbench.edits import Edit, apply_edit
from sparkui.render.workbench.snapshot import snapshot


@pytest.mark.parametrize("seed", range(5))
def test_segments_cover_a_shot_within_their_bounds_and_each_is_guided(seed):
    choose = random.Random(seed)
    for _ in range(300):
        shot = range(start := choose.randrange(50), start + choose.choice([1, 2, choose.randrange(1, 400)]))
        rule = choose.choice([Spans(choose.randrange(2, 40)), Windows(1 + 4 * choose.randrange(3, 9), 5, 4)])
        picked = sorted(choose.sample(shot, min(choose.randrange(8), len(shot))))
        keyframes = sorted(seat(shot, picked, set(), rule))
        runs = lay_out(shot, keyframes, rule)
        assert (runs[0].frames.start, runs[-1].frames.stop) == (shot.start, shot.stop)
        assert all(one.frames.start < other.frames.start < one.frames.stop for one, other in pairwise(runs))
        assert all(len(run.frames) <= rule.length and set(run.keyframes) <= set(run.frames) for run in runs)
        assert all(bool(run.keyframes) == bool(picked) for run in runs)
        assert all(set(keyframes) & set(run.frames) <= set(run.keyframes) for run in runs)
        if isinstance(rule, Windows):
            assert [run.frames for run in runs] == [run.frames for run in lay_out(shot, [], rule)]


def edit_at_random(project, choose):
    now, frame, other = snapshot(project), choose.randrange(12), choose.randrange(12)
    stroke = {"brush": "paint", "points": [[choose.random(), 0.5]], "size": 0.1}
    kind = choose.choice(["markIn", "markOut", "addCut", "removeCut", "addKeyframe", "removeKeyframe"])
    of_the_viewer = [
        *[{"kind": kind, "frame": frame}] * 4,
        {"kind": "moveCut", "frame": frame, "to": other},
        {"kind": "guidance", "frame": frame, "guidance": choose.choice([0, 0.5, 1])},
        {"kind": "box", "box": choose.choice([None, [frame, other, 20, 20]])},
        {"kind": "stroke", "frame": frame, "stroke": stroke},
    ]
    part, name = choose.choice(PARTS), choose.choice(["Take 1", "Ärger <2>", "a/b"])
    setting = {"trim": sorted(map(now.film.time, (frame, other))), "crop": (frame, other, 48, 40)}.get(part, 0.3)
    of_the_panels = [
        lambda each: each.with_preparation(each.preparation.setting(part, setting)),
        lambda each: each.with_preparation(each.preparation.switched(part, False)),
        lambda each: each.keeping_take(name),
        lambda each: each.returning_to(name),
        lambda each: each.without_take(name),
        lambda each: each.but(take=each.take.with_shot(now.film.time(frame), engine=choose.choice([None, "bypass"]))),
    ]
    edit = choose.choice(of_the_viewer + of_the_panels)
    with suppress(UserError):
        project.edit("edit", edit) if callable(edit) else apply_edit(now, TypeAdapter(Edit).validate_python(edit))


@pytest.mark.parametrize("seed", range(4))
def test_any_edits_can_be_saved_reopened_planned_undone_and_redone(seed, project):
    choose, past, future = random.Random(seed), [project.read()], []
    for _ in range(120):
        if (dice := choose.random()) < 0.25:
            project.undo()
            future += [past.pop()] if past[1:] else []
        elif dice < 0.4:
            project.redo()
            past += [future.pop()] if future else []
        else:
            edit_at_random(project, choose)
            if project.read() != past[-1]:
                past, future = [*past, project.read()], []
        assert Project(project.folder).read() == past[-1]

        now = snapshot(project)
        for shot in now.plan.shots:
            assert all(set(segment.frames) <= set(shot.frames) for segment in shot.segments)
        parts = lay_out_parts(now.plan, Encoding(".png", None))
        assert [frame for part in parts for frame in part.frames] == list(now.film.kept)
        assert set(now.film.kept) <= {frame for part in parts for each in part.segments for frame in each.frames}
