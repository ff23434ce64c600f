"""Coverage, and the keyframes that are chosen by it."""

import cv2
import numpy as np
import pytest
from films import gray, pan, save_folder
from skimage import data

from engines.propagation.coverage import find_agreement, reduced
from sparkui import UserError
from sparkui.common.progress import quiet
from sparkui.keyframes import agreement
from sparkui.keyframes.picking import pick
from sparkui.project.keyframes import Stroke
from sparkui.workbench.coverage import coverage_map, coverage_strip, suggest_keyframe, tint_coverage
from sparkui.workbench.opening import open_path
from sparkui.workbench.retouching import add_stroke
from sparkui.workbench.snapshot import read_snapshot


@pytest.fixture
def measured(tmp_path):
    def measured(frames, keyframes=(), cuts=(), upscaler="realesrgan"):
        project = open_path(save_folder(tmp_path / "film", frames))
        film = read_snapshot(project).film
        agreement.measure_agreement(film, quiet)
        project.edit_take(
            "edit", lambda take: take.with_picks(map(film.time, keyframes)).with_cuts(map(film.time, cuts))
        )
        project.edit_take("edit", lambda take: take.with_settings(upscaler=upscaler))
        return read_snapshot(project)

    return measured


def automatic(snapshot):
    return list(snapshot.film.by_frame(pick(snapshot.film, snapshot.document.take, "auto", 0, quiet).keyframes))


def test_what_a_pan_brings_into_view_is_not_covered(measured):
    snapshot = measured(pan(data.coffee(), 25, step=6), keyframes=[0])  # 1.5 of its 96 pixels a frame
    strip, cells = coverage_strip(snapshot, user_made_only=False), coverage_map(snapshot, 16)
    assert strip[[0, 8, 16, 24]] == pytest.approx([1, 7 / 8, 6 / 8, 5 / 8], abs=0.12)
    assert cells[:, :12].mean() > 0.85 > 0.1 > cells[:, -4:].mean()


def test_grain_and_flicker_cost_little_but_a_cut_stops_coverage(measured):
    random = np.random.default_rng(0)
    still = (
        pan(data.coffee(), 30, step=0) * 0.7 + random.normal(0, 4, (30, 64, 96, 1)) + 12 * random.random((30, 1, 1, 1))
    )
    strip = coverage_strip(
        measured(still.clip(0, 255).astype(np.uint8), keyframes=[3], cuts=[20]), user_made_only=False
    )
    assert strip[:20].min() > 0.8
    assert not strip[20:].any()


def test_the_users_own_keyframes_are_counted_apart(measured):
    snapshot = measured(pan(data.coffee(), 25, step=6), keyframes=[24])
    add_stroke(snapshot, 0, Stroke(brush="paint", points=[(0, 0)], size=0.1))
    everything, own = (
        coverage_strip(read_snapshot(snapshot.project), user_made_only) for user_made_only in (False, True)
    )
    assert (everything[24], everything[0], own[0]) == (1, 1, 1)
    assert own[24] < 0.75


def test_keyframes_go_where_something_new_appears(measured):
    frames = pan(data.coffee(), 40, step=0)
    frames[32:, 8:56, 16:80] = pan(data.astronaut(), 1)[0, 8:56, 16:80]
    snapshot = measured(frames)
    first, second = automatic(snapshot)
    assert first < 32 <= second
    assert suggest_keyframe(snapshot, 0) < 32
    snapshot.project.edit_take("edit", lambda take: take.with_picks([snapshot.film.time(10)]))
    assert suggest_keyframe(read_snapshot(snapshot.project), 0) >= 32
    snapshot.project.edit(
        "edit", lambda document: document.with_mark_in(snapshot.film.time(10)).with_mark_out(snapshot.film.time(10))
    )
    with pytest.raises(UserError, match="already"):
        suggest_keyframe(read_snapshot(snapshot.project), 10)


def test_the_bundled_upscalers_keyframes_cover_nothing_since_lite_looks_the_same_without_them(measured):
    assert not coverage_strip(measured(pan(data.coffee(), 12), [3, 9], upscaler="bundled"), False).any()


def test_a_suggestion_keeps_within_in_and_out_wherever_the_playhead_is(measured):
    snapshot = measured(pan(data.coffee(), 30), keyframes=[14], cuts=[10, 20])
    first, last = map(snapshot.film.time, (16, 23))
    snapshot.project.edit("edit", lambda document: document.with_mark_in(first).with_mark_out(last))
    assert {suggest_keyframe(read_snapshot(snapshot.project), frame) for frame in (0, 12, 17, 29)} <= {20, 21, 22, 23}


def test_automatic_picks_are_sharp_frames(measured):
    frames, sharp = pan(data.coffee(), 40), [*range(0, 40, 3)]
    for number in set(range(40)) - set(sharp):
        frames[number] = cv2.GaussianBlur(frames[number], (0, 0), 1)
    picked = automatic(measured(frames))
    assert len(picked) == 2
    assert set(picked) < set(sharp)


def test_automatic_picks_cover_every_shot_that_needs_one(measured):
    picks = automatic(measured(np.zeros((520, 16, 16, 3), np.uint8), keyframes=[10], cuts=[1, 9, 20]))
    assert np.histogram(picks, [0, 1, 9, 20, 520])[0].tolist() == [1, 1, 1, 25]
    assert np.diff(picks).max() <= 40


def test_batches_leave_no_trace(measured, monkeypatch):
    monkeypatch.setattr(agreement, "BATCH", 70)
    film = measured(gray(pan(data.coffee(), 80, step=3))[:, :40, :40]).film
    whole = find_agreement([reduced(frame) for frame in film.source.read(range(80))])
    assert np.array_equal(agreement.read_agreement(film), whole)


@pytest.mark.parametrize(("order", "cut", "keyframe"), [(1, 30, 31), (-1, 40, 38)])
def test_a_still_shot_is_covered_whatever_lies_beyond_its_cut(order, cut, keyframe, measured):
    frames = np.concatenate([pan(data.astronaut(), 30), pan(data.coffee(), 40, step=0)])[::order]
    assert coverage_strip(measured(frames, [keyframe], [cut]), user_made_only=False)[::order][30:].min() > 0.85


def test_where_the_user_has_painted_only_their_own_keyframes_count_for_the_suggestion_and_the_tint(measured):
    frames = gray(pan(data.coffee(), 40, step=0))
    frames[20:30, 8:56, 16:80] = gray(pan(data.astronaut(), 1))[0, 8:56, 16:80]
    snapshot = measured(frames, keyframes=[25, 35])
    assert suggest_keyframe(snapshot, 0) < 20
    assert np.ptp(tint_coverage(snapshot, 26)[32, 48]) < 0.05
    add_stroke(snapshot, 5, Stroke(brush="paint", points=[(0, 0)], size=0.1))
    snapshot = read_snapshot(snapshot.project)
    assert 20 <= suggest_keyframe(snapshot, 0) < 30
    red, _, blue = tint_coverage(snapshot, 26)[32, 48]
    assert blue > red + 0.3
