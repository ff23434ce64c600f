"""Interlaced and telecined film."""

import random
from fractions import Fraction

import numpy as np
import pytest
from films import number_of, numbered_frames, pan, psnr, pulled_down, save_video, weave
from skimage import data

from sparkui.media import open_source
from sparkui.workbench.opening import open_path
from sparkui.workbench.snapshot import read_snapshot

NTSC = Fraction(30000, 1001)
MOMENTS = pan(data.coffee(), 40, scale=2, step=8)
FLAGS = {"top": {"x264-params": "tff=1"}, "bottom": {"x264-params": "bff=1"}, None: {}}


def interlaced(order):
    earlier, later = MOMENTS[::2], MOMENTS[1::2]
    return weave(earlier, later) if order == "top" else weave(later, earlier)


def save(tmp_path, frames, flag=None, **settings):
    return save_video(
        tmp_path / "film.mkv", frames, options={"crf": "12", "g": "9", **FLAGS[flag]}, pixels="yuv422p", **settings
    )


def moments_in(source):
    """Which of MOMENTS each frame shows, after checking that it is clean and is the same however it is reached."""
    frames = list(source.read(range(len(source))))
    for index in random.Random(0).sample(range(len(source)), 8):
        assert np.array_equal(source.frame(index), frames[index])
    scores = np.array([[psnr(255 * frame, moment) for moment in MOMENTS] for frame in frames])
    assert scores.max(axis=1).min() > 27
    return scores.argmax(axis=1).tolist()


@pytest.mark.parametrize(("order", "flag"), [("top", "top"), ("bottom", "bottom"), ("top", "bottom"), ("bottom", None)])
def test_interlacing_is_found_whatever_the_flags_and_each_field_becomes_a_frame(order, flag, tmp_path):
    source = open_source(save(tmp_path, interlaced(order), flag))
    assert (source.found_fields, source.rate, source.times[3]) == (order, 50, Fraction(3, 50))
    assert moments_in(source) == list(range(40))


@pytest.mark.parametrize("flag", ["top", None])
@pytest.mark.parametrize("rate", [25, NTSC])
def test_progressive_pictures_are_left_alone(flag, rate, tmp_path):
    source = open_source(save(tmp_path, MOMENTS, flag, rate=rate))
    assert (source.found_fields, len(source)) == ("progressive", 40)


@pytest.mark.parametrize(("phase", "flag"), [(0, "top"), (1, "bottom"), (4, None)])
def test_pulldown_is_undone(phase, flag, tmp_path):
    source = open_source(save(tmp_path, pulled_down(MOMENTS, phase), flag, rate=NTSC))
    assert (source.found_fields, source.rate) == ("telecine", Fraction(24000, 1001))
    moments = moments_in(source)
    assert len(moments) == len(pulled_down(MOMENTS, phase)) * 4 // 5
    assert set(np.diff(moments[2 : len(moments) // 4 * 4])) == {1}  # a broken cycle at either end may repeat a frame
    assert np.diff(np.array(source.times, float)) == pytest.approx(1001 / 24000, abs=0.001)


def test_25_fps_is_never_decimated(tmp_path):
    assert len(open_source(save(tmp_path, frames := pulled_down(MOMENTS, 0), "top"))) >= len(frames)


def test_another_choice_keeps_work_on_its_pictures_and_can_be_undone(tmp_path):
    fields = np.repeat(np.arange(40), [2, 3] * 20)
    frames = numbered_frames(40)
    project = open_path(save(tmp_path, weave(frames[fields[::2]], frames[fields[1::2]]), "top", rate=NTSC))
    project.edit("edit", lambda document: document.with_fields("telecine"))
    project.edit_take("edit", lambda take: take.with_picks(map(read_snapshot(project).film.time, (8, 23))))
    project.edit("edit", lambda document: document.with_fields("progressive"))
    snapshot = read_snapshot(project)
    assert len(snapshot.film.source) == 50
    assert [number_of(snapshot.film.source.frame(frame)) for frame in snapshot.keyframes] == [8, 23]
    project.undo()
    assert list(read_snapshot(project).keyframes) == [8, 23]
