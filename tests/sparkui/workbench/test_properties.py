"""What must hold for any layout of segments, and after any edits. Hypothesis finds the cases, from a fixed seed."""

import re
from itertools import pairwise

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from engines.contract import Spans, Windows
from sparkui import UserError
from sparkui.export.encoding import Encoding
from sparkui.export.parts import lay_out_parts
from sparkui.project.folder import Project
from sparkui.project.preparation import PARTS
from sparkui.render.layout import assign_slots, lay_out
from sparkui.workbench.edits import Edit, apply_edit
from sparkui.workbench.snapshot import read_snapshot

REPEATABLY = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
RULES = st.builds(Spans, st.integers(2, 40)) | st.integers(3, 8).map(lambda groups: Windows(1 + 4 * groups, 5, 4))
FRAMES = st.integers(0, 11)
REFUSALS = "first frame starts a shot|cannot pass the next|does not lie within|take named"


@settings(REPEATABLY, max_examples=1000)
@given(st.integers(0, 50), st.integers(1, 400), RULES, st.sets(st.integers(0, 399), max_size=8))
def test_segments_cover_a_shot_within_their_bounds_and_each_is_guided(start, length, rule, places):
    shot, picked = range(start, start + length), sorted({start + place % length for place in places})
    keyframes = sorted(assign_slots(shot, picked, set(), rule))
    runs = lay_out(shot, keyframes, rule)
    assert (runs[0].frames.start, runs[-1].frames.stop) == (shot.start, shot.stop)
    assert all(one.frames.start < other.frames.start < one.frames.stop for one, other in pairwise(runs))
    assert all(len(run.frames) <= rule.length and set(run.keyframes) <= set(run.frames) for run in runs)
    assert all(bool(run.keyframes) == bool(picked) for run in runs)
    assert all(set(keyframes) & set(run.frames) <= set(run.keyframes) for run in runs)
    if isinstance(rule, Windows):
        assert [run.frames for run in runs] == [run.frames for run in lay_out(shot, [], rule)]


def make_any_edit(project, draw):
    """Only a refusal that an edit can rightly get is let pass."""
    snapshot, frame, other = read_snapshot(project), draw(FRAMES), draw(FRAMES)

    def choose(*choices):
        return choices[draw(st.integers(0, len(choices) - 1))]

    part, name, engine = choose(*PARTS), choose("Take 1", "Ärger <2>", "a/b"), choose(None, "bypass")
    value = {"trim": sorted(map(snapshot.film.time, (frame, other))), "crop": (frame, other, 48, 40)}.get(part, 0.3)
    kinds = ("markIn", "markOut", "addCut", "removeCut", "addKeyframe", "removeKeyframe")
    edit = choose(
        *({"kind": kind, "frame": frame} for kind in kinds),
        {"kind": "moveCut", "frame": frame, "to": other},
        {"kind": "guidance", "frame": frame, "guidance": other / 4},
        {"kind": "box", "box": [frame, other, 20, 20] if frame else None},
        {"kind": "stroke", "frame": frame, "stroke": {"brush": "paint", "points": [[other / 12, 0.5]], "size": 0.1}},
        lambda each: each.with_preparation(each.preparation.with_value(part, value)),
        lambda each: each.with_preparation(each.preparation.with_enabled(part, False)),
        lambda each: each.with_take_kept(name),
        lambda each: each.with_take_restored(name),
        lambda each: each.without_take(name),
        lambda each: each.replace(take=each.take.with_shot(snapshot.film.time(frame), engine=engine)),
    )
    try:
        project.edit("edit", edit) if callable(edit) else apply_edit(snapshot, TypeAdapter(Edit).validate_python(edit))
    except UserError as error:
        if not re.search(REFUSALS, str(error)):
            raise


def test_any_edits_can_be_saved_reopened_planned_undone_and_redone(project):
    fresh, changed = project.read(), set()

    @settings(REPEATABLY, max_examples=30)
    @given(st.lists(st.sampled_from(["edit", "edit", "edit", "undo", "redo"]), min_size=15, max_size=30), st.data())
    def check(actions, data):
        project.write(fresh)
        project.history_file.unlink(missing_ok=True)
        past, future = [fresh], []
        for action in actions:
            if action == "undo":
                project.undo()
                future += [past.pop()] if past[1:] else []
            elif action == "redo":
                project.redo()
                past += [future.pop()] if future else []
            else:
                make_any_edit(project, data.draw)
                if (document := project.read()) != past[-1]:
                    changed.update(name for name, value in document if value != getattr(past[-1], name))
                    past, future = [*past, document], []
            assert Project(project.folder).read() == past[-1]

            snapshot = read_snapshot(project)
            for shot in snapshot.plan.shots:
                assert all(set(segment.frames) <= set(shot.frames) for segment in shot.segments)
            parts, kept = lay_out_parts(snapshot.plan, Encoding(".png", None)), snapshot.film.kept
            assert [frame for part in parts for frame, _ in part.moments] == list(kept)
            assert set(kept) <= {frame for part in parts for each in part.segments for frame in each.frames}

    check()
    assert changed == {"mark_in", "mark_out", "box", "preparation", "take", "takes"}
