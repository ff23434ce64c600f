"""Scores, time slices, labelled comparisons and proxies."""

from fractions import Fraction

import av
import numpy as np
import pytest
from films import (
    BEEP,
    number_of,
    numbered_frames,
    pan,
    read_video,
    save_folder,
    save_video,
    sound_packets,
)
from PIL import Image
from skimage import data, metrics

from sparkui import UserError, score
from sparkui.common.progress import quiet
from sparkui.compare.scores import read_scores, score_files
from sparkui.compare.sides import time_slice
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import Analyze, ExportComparison, Propagate, ScoreSides
from sparkui.workbench.opening import attach_truth, open_path
from sparkui.workbench.proxies import proxy_file, sound_file
from sparkui.workbench.snapshot import read_snapshot

TRUTH = pan(data.astronaut(), 4, scale=2)


def propagate(project, **settings):
    project.edit_take("edit", lambda take: take.with_settings(**settings))
    perform(project, Propagate(take=project.read().take), quiet)


def below_labels(frame):
    """With the last rows of the burnt-in number stretched back over the labels."""
    return np.concatenate([frame[[26] * 26], frame[26:]])


def test_scores_agree_with_scikit_image(tmp_path):
    noisy = (TRUTH + np.random.default_rng(0).normal(0, 8, TRUTH.shape)).clip(0, 255).astype(np.uint8)
    scores = score(save_folder(tmp_path / "noisy", noisy), save_folder(tmp_path / "truth", TRUTH))
    for (psnr, ssim, _), given, true in zip(scores, noisy, TRUTH, strict=True):
        assert psnr == pytest.approx(metrics.peak_signal_noise_ratio(true, given), abs=1e-3)
        lumas = (each @ (0.299, 0.587, 0.114) for each in (given, true))
        wang = metrics.structural_similarity(*lumas, data_range=255, gaussian_weights=True, use_sample_covariance=False)
        assert ssim == pytest.approx(wang, abs=1e-4)


def test_flicker_is_the_change_of_the_error(tmp_path):
    dim = TRUTH // 2
    uneven = dim + np.array([5, 5, 9, 0], np.uint8)[:, None, None, None]
    scores = score(save_folder(tmp_path / "uneven", uneven), save_folder(tmp_path / "truth", dim))
    assert [each.flicker for each in scores] == pytest.approx([None, 0, 4, 9], abs=1e-3)
    assert scores[3][:2] == pytest.approx((100, 1))


@pytest.mark.parametrize(("frames", "words"), [(TRUTH[:3], "same frames"), (TRUTH[:, :60], "same shape")])
def test_a_truth_that_does_not_fit_is_refused(frames, words, tmp_path):
    project = open_path(save_folder(tmp_path / "film", TRUTH))
    with pytest.raises(UserError, match=words):
        attach_truth(project, save_folder(tmp_path / "truth", frames), keep_copy=False)
    assert not project.read().truth


def test_each_side_is_scored_and_an_edit_retires_only_its_own_scores(tmp_path):
    project = open_path(save_folder(tmp_path / "film", pan(data.astronaut(), 4)))
    attach_truth(project, save_folder(tmp_path / "truth", TRUTH), keep_copy=False)
    propagate(project, scale=2, engine="bypass")
    project.edit("edit", lambda document: document.with_take_kept("Plain"))
    propagate(project, engine="lite")
    perform(project, ScoreSides(), quiet)
    psnr = {side: read_scores(file)[2].psnr for side, file in score_files(read_snapshot(project)).items()}
    assert psnr["take:Plain"] == pytest.approx(psnr["source"], abs=0.05)
    assert psnr["result"] != pytest.approx(psnr["source"], abs=0.05)
    project.edit_take("edit", lambda take: take.with_settings(scale=3))
    assert list(score_files(read_snapshot(project))) == ["source", "take:Plain"]


def test_a_time_slice_shows_flicker_as_stripes(tmp_path):
    frames = np.full((6, 64, 96, 3), 100, np.uint8)
    frames[::2, 48] = 140
    snapshot = read_snapshot(open_path(save_folder(tmp_path / "film", frames)))
    flickering, steady = (255 * time_slice(snapshot, "source", range(1, 5), down) for down in (0.76, 0.5))
    assert flickering.shape == (4, 384, 3)
    assert flickering.mean(axis=(1, 2)) == pytest.approx([100, 140, 100, 140], abs=0.01)
    assert np.ptp(steady) < 0.01
    assert not time_slice(snapshot, "result", range(6), 1).any()


def test_a_comparison_is_exported_with_both_sides_in_step_and_labelled(project):
    def export(layout, frame):
        perform(project, ExportComparison(sides=("source", "take:Früh"), layout=layout, frame=frame), quiet)
        return project.list_exports()[0]

    project.edit("edit", lambda document: document.with_take_kept("Früh"))
    with pytest.raises(UserError, match="Früh is not rendered at frame 0"):
        export("pair", None)
    assert not project.list_exports()
    propagate(project)
    whole = export("pair", None)
    assert sound_packets(whole) == sound_packets(project.source)
    for number, frame in enumerate(read_video(whole)):
        left, right = np.hsplit(below_labels(frame), 2)
        assert number_of(left) == number_of(right) == number
    still = np.asarray(Image.open(export("wipe", 7)))
    for corner in (still[:20, :30], still[:20, -20:]):
        assert np.median(corner) == 0 < 200 < corner.max()
    assert np.median(np.asarray(Image.open(export("difference", 7)))) < 20

    time = read_snapshot(project).film.time
    project.edit("edit", lambda document: document.with_mark_in(time(3)).with_mark_out(time(5)))
    assert [number_of(below_labels(frame)) for frame in read_video(export("wipe", None))] == [3, 4, 5]


@pytest.mark.parametrize(("codec", "sound_start"), [("aac", 2), ("pcm_s16le", Fraction(21, 10)), ("ac3", 1)])
def test_proxies_hold_every_frame_and_the_sound_in_time(codec, sound_start, tmp_path):
    times = [2 + Fraction(number, 25) for number in range(20)]
    file = save_video(tmp_path / "film.mkv", numbered_frames(20), times=times, sound=codec, sound_start=sound_start)
    perform(project := open_path(file), Analyze(), quiet)
    film = read_snapshot(project).film
    assert [number_of(np.asarray(Image.open(proxy_file(film, frame)))) for frame in range(20)] == list(range(20))
    with av.open(str(sound_file(film))) as container:
        samples = np.concatenate([block.to_ndarray()[0] for block in container.decode(audio=0)])
    assert np.argmax(np.abs(samples) > 0.2) / 48000 == pytest.approx(BEEP, abs=0.012)


def test_a_comparison_of_a_trimmed_film_has_the_frames_that_are_kept(project):
    times = read_snapshot(project).film.times(range(3, 7))
    project.edit("edit", lambda document: document.with_preparation(document.preparation.with_value("trim", times)))
    propagate(project)
    perform(project, ExportComparison(sides=("source", "result"), layout="pair", frame=None), quiet)
    frames = read_video(project.list_exports()[0])
    assert [number_of(np.hsplit(below_labels(frame), 2)[1]) for frame in frames] == [3, 4, 5, 6]


def export_pair(project, take):
    perform(project, ExportComparison(sides=("source", f"take:{take}"), layout="pair", frame=0), quiet)
    return np.asarray(Image.open(project.list_exports()[0]))


def test_a_comparison_has_the_scale_of_the_take_that_is_compared(project):
    propagate(project, scale=3)
    project.edit("edit", lambda document: document.with_take_kept("Large"))
    project.edit_take("edit", lambda take: take.with_settings(scale=1))
    assert export_pair(project, "Large").shape == (3 * 64, 2 * 3 * 96, 3)


def test_labels_in_chinese_and_japanese_are_drawn_with_their_own_characters(project):
    propagate(project, scale=4)
    names = ("修复", "彩色", "かな", "??")
    for name in names:
        project.edit("edit", lambda document, name=name: document.with_take_kept(name))
    assert len({export_pair(project, name).tobytes() for name in names}) == len(names)
