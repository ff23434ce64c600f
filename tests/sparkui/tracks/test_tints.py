"""With DINOv2, an imported keyframe's color stays on what the flow loses."""

import json

import numpy as np
import pytest
from films import gray, passing_ball, read_folder, save_folder, save_picture
from real_weights import install

from engines.objects import DINOV2
from sparkui import restore

FRAMES, BALL = (each[[0, 1, 1, 1, 1, 1]] for each in passing_ball(2, step=125))  # it leaps across the picture


def error_on_ball(result):
    return np.abs(result.astype(float) - FRAMES)[BALL].reshape(len(BALL), -1).mean(axis=1)


@pytest.mark.parametrize("keyframes", ["none", [2]])  # the second has a derived keyframe, as SparkVSR is given
def test_color_follows_a_thing_that_leaps(keyframes, tmp_path):
    film, given = save_folder(tmp_path / "reel", gray(FRAMES)), {0: save_picture(tmp_path / "color.png", FRAMES[0])}
    options = {"scale": 1, "references": given, "keyframes": keyframes}
    by_flow = read_folder(restore(film, tmp_path / "flow", **options))
    install(DINOV2)
    matched = read_folder(restore(film, tmp_path / "matched", **options))
    assert np.array_equal(matched[0], FRAMES[0])
    assert (error_on_ball(matched)[2:] < 0.5 * error_on_ball(by_flow)[2:]).all()
    assert "dinov2" in json.loads((tmp_path / "matched.sparkui.json").read_text())["weights"]


def test_a_keyframe_without_color_of_its_own_asks_nothing_of_the_model(tmp_path, monkeypatch):
    film, given = save_folder(tmp_path / "reel", FRAMES), {0: save_picture(tmp_path / "same.png", FRAMES[0])}
    plain = read_folder(restore(film, tmp_path / "plain", scale=1, references=given))
    install(DINOV2)
    monkeypatch.setattr("sparkui.tracks.tints.matcher", pytest.fail)
    assert np.array_equal(read_folder(restore(film, tmp_path / "matched", scale=1, references=given)), plain)
