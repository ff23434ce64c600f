"""Frames that a transfer repeated."""

import logging

import numpy as np
import pytest
from films import beep_delay, copy, frame_times, number_of, numbered_frames, read_video, save_video

from sparkui.common.progress import quiet
from sparkui.film.film import Film
from sparkui.media.repeats import find_repeats, without_repeats
from sparkui.workbench.edits import AtFrame, apply_edit
from sparkui.workbench.opening import open_path
from sparkui.workbench.snapshot import read_snapshot


def showings(pictures, frames):
    return np.arange(frames) * pictures // frames


def changes(order, motion=0.1):
    random = np.random.default_rng(0)
    return np.diff(order) * motion * random.uniform(0.6, 1.4, len(order) - 1) + random.uniform(
        0.001, 0.002, len(order) - 1
    )


def printed(file, pictures, frames, rate):
    noise = np.random.default_rng(0).normal(0, 2, (frames, 64, 96, 1))
    return save_video(
        file,
        np.uint8((numbered_frames(pictures)[showings(pictures, frames)] + noise).clip(0, 255)),
        sound="aac",
        rate=rate,
    )


@pytest.mark.parametrize(("pictures", "frames"), [(16, 24), (18, 24), (24, 25), (24, 30), (16, 30), (12, 24), (10, 30)])
def test_every_cadence_is_found(pictures, frames):
    order = showings(5 * pictures, 5 * frames)
    assert find_repeats(changes(order)) == (1 + np.flatnonzero(np.diff(order) == 0)).tolist()


def test_a_still_stretch_is_thinned_to_the_cadence_and_a_pause_is_no_repeat():
    motion = np.repeat([0.1, 0, 0.1], [60, 120, 59])
    assert len(find_repeats(changes(showings(180, 240), motion))) == 60
    assert find_repeats(changes(np.arange(240), motion)) == find_repeats([]) == []


def test_a_stretch_without_repeats_loses_no_picture_and_stays_in_sync(tmp_path):
    order = np.concatenate([showings(24, 36), 24 + np.arange(24)])
    source = Film.of(open_path(save_video(tmp_path / "film.mp4", numbered_frames(48)[order]))).source
    dropped = without_repeats(source, find_repeats(changes(order)))
    assert [number_of(frame) for frame in dropped.read(range(len(dropped)))] == list(range(48))
    assert max(abs(time - anchor) for time, anchor in zip(dropped.times, dropped.anchors, strict=True)) <= 0.06


def test_repeats_are_told_of_and_dropped_evenly_and_in_sync(tmp_path, caplog):
    film = printed(tmp_path / "film.mp4", 36, 48, rate=24)
    with caplog.at_level(logging.INFO, "sparkui"):
        assert len(read_video(copy(film, "kept.mp4"))) == 48
    assert "18 pictures a second" in caplog.text
    export = copy(film, "out.mp4", repeats="drop")
    assert [number_of(frame) for frame in read_video(export)] == list(range(36))
    assert np.allclose(np.diff(frame_times(export)), 1 / 18)
    assert beep_delay(export) == pytest.approx(beep_delay(film), abs=0.01)


def test_work_stays_on_its_picture(tmp_path):
    project = open_path(printed(tmp_path / "film.mp4", 12, 36, rate=30))
    read_snapshot(project).film.analysis(quiet)

    def pictures_with_work(repeats):
        project.edit("repeats", lambda document: document.replace(reading=document.reading.replace(repeats=repeats)))
        snapshot = read_snapshot(project)
        return [number_of(snapshot.cursor.frame(frame)) for frame in (*snapshot.keyframes, snapshot.shots[1][0].start)]

    for kind, frame in (("addKeyframe", 8), ("addKeyframe", 13), ("addCut", 21)):
        apply_edit(read_snapshot(project), AtFrame(kind=kind, frame=frame))
    assert pictures_with_work("drop") == [2, 4, 7]
    apply_edit(read_snapshot(project), AtFrame(kind="addKeyframe", frame=9))
    assert pictures_with_work("keep") == [2, 4, 9, 7]
