from itertools import pairwise

import numpy as np
import pytest
from films import gray, pan, two_shots
from skimage import data

from engines.contract import Spans, Windows
from sparkui import UserError
from sparkui.common.progress import quiet
from sparkui.film.film import Film
from sparkui.keyframes.picking import pick
from sparkui.media.analysis import analyze
from sparkui.project.takes import Take
from sparkui.render.layout import lay_out


def analyzed(frames):
    return analyze(frames.astype(np.float32) / 255)


@pytest.mark.parametrize(("first", "second"), [(15, 15), (1, 15), (15, 1)])
def test_a_cut_in_gray_film_is_found(first, second):
    assert analyzed(two_shots(first, second)).cuts == [first]


@pytest.mark.parametrize("frames_affected", [slice(15, None), slice(15, 16)])
def test_a_change_of_exposure_is_not_a_cut(frames_affected):
    frames = gray(pan(data.coffee(), 30))
    frames[frames_affected] //= 2
    assert analyzed(frames).cuts == []


def picked(project, rule, seed=0):
    film = Film.of(project)
    take = pick(film, Take(), rule, seed, quiet)
    return list(film.by_frame(take.keyframes))


@pytest.mark.parametrize(
    ("rule", "frames"),
    [("every:5", [0, 5, 10]), ("none", []), ("11, 3,3", [3, 11]), ("iframes", [0]), ("random:99", list(range(12)))],
)
def test_rules(rule, frames, project):
    assert picked(project, rule) == frames


def test_random_picks_follow_their_seed(project):
    assert picked(project, "random:4", 1) == picked(project, "random:4", 1) != picked(project, "random:4", 2)


@pytest.mark.parametrize("rule", ["every:0", "every:x", "-1", "sharp", ""])
def test_a_bad_rule_is_answered_with_the_good_ones(rule, project):
    with pytest.raises(UserError, match="every:N"):
        picked(project, rule)


@pytest.mark.parametrize("rule", [Spans(33), Windows(33, 9, 4)])
@pytest.mark.parametrize("length", [1, 2, 9, 33, 34, 57, 58, 200])
def test_runs_cover_a_shot_and_each_has_a_keyframe(rule, length):
    shot = range(100, 100 + length)
    runs = lay_out(shot, [shot[length // 3]], rule)
    assert {frame for run in runs for frame in run.frames} == set(shot)
    assert all(len(run.frames) <= 33 and run.keyframes for run in runs)
    assert all(earlier.frames.stop > later.frames.start for earlier, later in pairwise(runs))
    assert not any(run.keyframes for run in lay_out(shot, [], rule))


def test_a_new_keyframe_moves_no_window():
    before, after = (lay_out(range(100), keyframes, Windows(33, 9, 4)) for keyframes in ([5], [5, 61]))
    assert [run.frames for run in before] == [run.frames for run in after]
