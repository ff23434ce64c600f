"""Whatever is edited and however the source is read, work stays on its frame, and undo gives the first pixels back."""

import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from films import number_of, numbered_frames, read_folder, save_folder, save_video, two_shots
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from sparkui import restore
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import Analyze
from sparkui.project.folder import Project
from sparkui.project.keyframes import Stroke
from sparkui.workbench import snapshot as snapshots
from sparkui.workbench.edits import AtFrame, apply_edit
from sparkui.workbench.opening import open_path
from sparkui.workbench.retouching import add_stroke
from sparkui.workbench.snapshot import read_snapshot

PICTURES = 8
DAB = Stroke(brush="paint", points=[(0.5, 0.6)], size=0.1, color=(0, 1, 0))
pictures = st.integers(0, PICTURES - 1)


def render(project):
    with tempfile.TemporaryDirectory() as folder:
        return read_folder(restore(project.folder, Path(folder, "out")))


class Editing(RuleBasedStateMachine):
    """The model knows work by the number that its picture shows. `past` has it as it was before each edit."""

    def __init__(self, film, first_pixels):
        super().__init__()
        self.folder, self.film, self.first_pixels = tempfile.TemporaryDirectory(), film, first_pixels
        self.project = Project(Path(self.folder.name))
        self.project.write(open_path(film).read())
        self.keyframes, self.painted, self.cuts, self.past = {3}, {3}, set(), []
        add_stroke(read_snapshot(self.project), 3, DAB)
        self.project.history_file.unlink()

    def frames_of(self, picture):
        per_picture = len(read_snapshot(self.project).film.source) // PICTURES
        return range(picture * per_picture, (picture + 1) * per_picture)

    def editing(self, edit, **model):
        before = self.project.read()
        edit()
        if self.project.read() != before:
            self.past.append((self.keyframes, self.painted, self.cuts))
        vars(self).update(model)

    def at_frame(self, kind, frame, **model):
        self.editing(lambda: apply_edit(read_snapshot(self.project), AtFrame(kind=kind, frame=frame)), **model)

    def change(self, change):
        self.editing(lambda: self.project.edit("edit", change))

    @rule(picture=pictures, field=st.sampled_from([0, -1]))
    def add_keyframe(self, picture, field):
        self.at_frame("addKeyframe", self.frames_of(picture)[field], keyframes=self.keyframes | {picture})

    @rule(picture=pictures, field=st.sampled_from([0, -1]))
    def paint(self, picture, field):
        frame, more = self.frames_of(picture)[field], {picture}
        stroke = lambda: add_stroke(read_snapshot(self.project), frame, DAB)  # noqa: E731
        self.editing(stroke, keyframes=self.keyframes | more, painted=self.painted | more)

    @rule(picture=st.integers(1, PICTURES - 1), field=st.sampled_from([0, -1]))
    def add_cut(self, picture, field):
        self.at_frame("addCut", self.frames_of(picture)[field], cuts=self.cuts | {picture})

    @precondition(lambda self: self.keyframes)
    @rule(draw=st.data())
    def remove_keyframe(self, draw):
        snapshot = read_snapshot(self.project)
        frame = draw.draw(st.sampled_from(list(snapshot.keyframes)))
        left = {at: each for at, each in snapshot.keyframes.items() if at != frame}
        painted = self.shown(at for at, each in left.items() if each.strokes)
        self.at_frame("removeKeyframe", frame, keyframes=self.shown(left), painted=painted)

    @precondition(lambda self: self.cuts)
    @rule(draw=st.data())
    def remove_cut(self, draw):
        starts = [frames.start for frames, _ in read_snapshot(self.project).shots[1:]]
        frame = draw.draw(st.sampled_from(starts))
        self.at_frame("removeCut", frame, cuts=self.shown(set(starts) - {frame}))

    @rule(rate=st.sampled_from([16, 18, 25, Fraction(24000, 1001)]), fields=st.sampled_from([None, "top", "bottom"]))
    def read_otherwise(self, rate, fields):
        old = read_snapshot(self.project).film.source.rate
        self.change(
            lambda document: document.with_rate(old, rate) if self.film.is_dir() else document.with_fields(fields)
        )

    @rule(crop=st.sampled_from([(0, 0, 96, 64), (8, 16, 64, 40), (30, 20, 40, 40)]), on=st.booleans())
    def crop(self, crop, on):
        self.change(lambda was: was.with_preparation(was.preparation.with_value("crop", crop).with_enabled("crop", on)))

    @rule(scale=st.integers(1, 4))
    def rescale(self, scale):
        self.change(lambda document: document.replace(take=document.take.with_settings(scale=scale)))

    @precondition(lambda self: self.past)
    @rule()
    def undo(self):
        self.project.undo()
        self.keyframes, self.painted, self.cuts = self.past.pop()

    @rule()
    def reopen(self):
        for cached in (snapshots._read, snapshots._open, snapshots._prepare, snapshots._snapshot):
            cached.cache_clear()

    def shown(self, frames):
        source = read_snapshot(self.project).film.unprepared.source
        return {number_of(source.frame(frame)) for frame in frames}

    @invariant()
    def work_is_on_its_pictures(self):
        snapshot = read_snapshot(self.project)
        assert self.shown(snapshot.keyframes) == self.keyframes
        assert self.shown(frame for frame, each in snapshot.keyframes.items() if each.strokes) == self.painted
        assert self.shown(frames.start for frames, _ in snapshot.shots[1:]) == self.cuts
        assert snapshot.plan

    def teardown(self):
        for _ in self.past:
            self.project.undo()
        pixels = render(self.project)
        assert np.array_equal(pixels, self.first_pixels.setdefault("pixels", pixels))
        self.reopen()
        self.folder.cleanup()


@pytest.mark.parametrize("kind", ["folder", "video"])
def test_any_edits_keep_work_on_its_frame_and_can_all_be_undone(kind, tmp_path):
    frames = numbered_frames(PICTURES)
    frames[:, 8:] = frames[0, 8:]  # so that only their numbers differ, and both fields show the same one
    film = save_folder(tmp_path / "scans", frames) if kind == "folder" else save_video(tmp_path / "film.mkv", frames)
    open_path(film).amend(lambda was: was.replace(analyzed=True, take=was.take.with_settings(scale=1)))
    first_pixels = {}
    Editing(film, first_pixels).teardown()
    quick = {
        "max_examples": 12,
        "stateful_step_count": 25,
        "deadline": None,
        "suppress_health_check": list(HealthCheck),
    }
    run_state_machine_as_test(
        lambda: Editing(film, first_pixels), settings=settings(derandomize=True, database=None, **quick)
    )


def test_a_rate_that_is_set_during_the_analysis_moves_nothing(tmp_path):
    def analyzed(name, meanwhile):
        project = open_path(save_folder(tmp_path / name, two_shots(20, 20)))
        perform(project, Analyze(), lambda _: meanwhile(project))
        return [frames.start for frames, _ in read_snapshot(project).shots], list(read_snapshot(project).keyframes)

    def set_rate(project):
        if not project.read().reading.fps:
            project.edit("frame rate", lambda document: document.with_rate(Fraction(24), Fraction(16)))

    assert analyzed("changed", set_rate) == analyzed("left", id)


@pytest.mark.parametrize("fields", ["progressive", "telecine"])
def test_work_on_a_second_field_can_be_removed_after_a_change_of_fields(fields, project):
    project.edit("fields", lambda document: document.with_fields("top"))
    for kind in ("addKeyframe", "addCut"):
        apply_edit(read_snapshot(project), AtFrame(kind=kind, frame=7))
    project.edit("fields", lambda document: document.with_fields(fields))
    for kind in ("removeKeyframe", "removeCut"):
        apply_edit(read_snapshot(project), AtFrame(kind=kind, frame=3))
    assert (project.read().take.keyframes, project.read().take.shots) == ({}, {})
