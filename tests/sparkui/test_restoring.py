"""What comes out of `sparkui.restore` with Lite."""

import cv2
import numpy as np
import pytest
from films import colorfulness, gray, pan, psnr, read_folder, save_folder, save_picture, two_shots
from skimage import data

from sparkui import restore


@pytest.fixture
def run(tmp_path):
    """Restores frames with the given pictures as keyframes. Calls in one test share a source, and so a cache."""

    def run(frames, pictures=None, **options):
        source = tmp_path / "in" if (tmp_path / "in").exists() else save_folder(tmp_path / "in", frames)
        references = {n: save_picture(tmp_path / f"{n}.png", picture) for n, picture in (pictures or {}).items()}
        return read_folder(restore(source, tmp_path / "out", references=references, overwrite=True, **options))

    return run


def worn(frames):
    soft = np.stack([cv2.GaussianBlur(frame, (0, 0), 0.5) for frame in frames])
    return (soft + np.random.default_rng(0).normal(0, 3, (*frames.shape[:3], 1))).clip(0, 255).astype(np.uint8)


def test_a_keyframes_detail_travels_both_ways(run):
    truth, frames = pan(data.astronaut(), 9, scale=4), worn(pan(data.astronaut(), 9))
    guided, blind = (run(frames, {4: truth[4]}, guidance=guidance) for guidance in (1, 0))
    assert np.array_equal(guided[4], truth[4])
    for frame in (0, 8):
        assert psnr(guided[frame], truth[frame]) > psnr(blind[frame], truth[frame]) + 4


def test_the_upscaler_beats_the_blind_result_which_beats_bicubic(run):
    truth, frames = pan(data.astronaut(), 1, scale=4), worn(pan(data.astronaut(), 1))
    bicubic = cv2.resize(frames[0], None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    keyframe, blind = (psnr(run(frames, guidance=guidance), truth) for guidance in (1, 0))
    assert keyframe > blind + 0.2
    assert blind > psnr(bicubic, truth) + 0.5


def test_the_upscalers_own_option_reaches_it(run):
    truth, frames = pan(data.astronaut(), 1, scale=4), worn(pan(data.astronaut(), 1))
    once, thorough = (run(frames, upscaler_options={"thorough": each}) for each in ("false", "true"))
    assert psnr(thorough, truth) > psnr(once, truth)


def test_a_transparent_reference_lies_over_the_upscalers_picture(run):
    frames, layer = worn(pan(data.astronaut(), 1)), np.zeros((64, 96, 4), np.uint8)
    layer[:8] = 255
    plain, covered = run(frames, scale=1)[0], run(frames, {0: layer}, scale=1)[0]
    assert covered[:8].min() == 255
    assert np.array_equal(covered[8:], plain[8:])


def test_guidance_runs_in_a_line_from_blind_to_guided(run):
    truth = pan(data.coffee(), 4)
    blind, half, guided = (run(gray(truth), {0: truth[0]}, scale=1, guidance=g).astype(float) for g in (0, 0.5, 1))
    assert colorfulness(blind) == 0
    assert np.abs(half - (blind + guided) / 2).mean() < 0.5 < np.abs(guided - blind).mean()


def test_color_fills_its_shot_and_stops_at_the_cut(run):
    painted = pan(data.astronaut(), 6)[5]
    result = run(two_shots(10, 10), {5: painted}, scale=1)
    assert min(map(colorfulness, result[:10])) > 0.8 * colorfulness(painted)
    assert colorfulness(result[10:]) == 0


@pytest.mark.parametrize("keyframes", ["auto", "none"])
def test_color_does_not_fade_far_from_its_keyframe(keyframes, run):
    truth = pan(data.coffee(), 80, step=1)
    result = run(gray(truth), {0: truth[0]}, scale=1, keyframes=keyframes)
    assert colorfulness(result[-1]) > 0.85 * colorfulness(truth[-1])


def test_what_the_keyframe_never_saw_is_not_painted_over(run):
    truth, frames = pan(data.coffee(), 5, scale=2), pan(data.coffee(), 5)
    frames[3:, 20:44, 30:54] = (20, 40, 220)
    result = run(frames, {0: truth[0]}, scale=2)
    assert result[4, 50:78, 70:98].mean(axis=(0, 1)) == pytest.approx((20, 40, 220), abs=8)


def test_color_only_leaves_brightness_alone(run):
    truth = pan(data.coffee(), 3)
    darker = (truth[0] * (1, 0.5, 0.3)).astype(np.uint8)  # and more vivid than the highlights have room for
    colored, blind = run(gray(truth), {0: darker}, scale=1, color_only=True), run(gray(truth), scale=1, guidance=0)
    assert colorfulness(colored) > 30
    assert np.abs(gray(colored).astype(float) - blind).max() <= 1


def test_only_the_shot_of_a_changed_keyframe_is_rendered_again(run):
    frames, color = two_shots(6, 6), pan(data.astronaut(), 6)
    first = run(frames, {2: color[2]}, scale=1)
    reports = []
    assert np.array_equal(run(frames, {2: color[2]}, scale=1, progress=reports.append), first)
    assert {report.stage for report in reports} == {"Picking keyframes", "Joining", "Taking checksums"}
    run(frames, {2: color[2] // 2}, scale=1, progress=reports.append)
    assert {report.detail for report in reports if report.stage == "Rendering"} == {"shot 1 of 2"}


def test_finishing_mixes_in_the_source_and_adds_gray_grain_without_rendering(run):
    frames, reports = worn(gray(pan(data.coffee(), 2, step=0))), []
    frames[:, :8] = 0
    clean = run(frames, scale=1).astype(float)
    assert np.abs(run(frames, scale=1, mix=0.25) - (0.75 * clean + 0.25 * frames)).max() <= 0.51
    grain = run(frames, scale=1, grain=0.5, progress=reports.append) - clean
    assert "Rendering" not in {report.stage for report in reports}
    assert (3 < grain[:, 8:].std() < 6, abs(grain.mean()) < 0.2, np.ptp(grain, axis=3).max()) == (True, True, 0)
    assert np.abs(grain[:, :4]).max() <= 1
    assert abs(np.corrcoef(grain[0].ravel(), grain[1].ravel())[0, 1]) < 0.1


def test_tinted_film_keeps_its_tint(run):
    sepia = (worn(gray(pan(data.coffee(), 2))) * (1, 0.85, 0.6)).astype(np.uint8)
    assert run(sepia).mean(axis=(0, 1, 2)) == pytest.approx(sepia.mean(axis=(0, 1, 2)), abs=1.5)


@pytest.mark.parametrize("size", [(1, 1), (3, 7), (17, 5)])
def test_tiny_frames(size, run):
    ramp = 40 + np.add.outer(7 * np.arange(size[0]), 12 * np.arange(size[1]))
    frames = np.broadcast_to(ramp[..., None], (3, *size, 3)).astype(np.uint8)
    reduced = run(frames).reshape(3, size[0], 4, size[1], 4, 3).mean(axis=(2, 4))
    assert np.abs(reduced - frames).mean() < 4  # a shift by one pixel gives 7 or more


def test_sixteen_bit_pictures_keep_their_depth(tmp_path):
    ramp = np.linspace(30000, 31000, 96).astype(np.uint16)[None, :, None].repeat(64, axis=0).repeat(3, axis=2)
    cv2.imwrite(str(tmp_path / "deep.tif"), ramp)
    result = cv2.imread(str(restore(tmp_path / "deep.tif", tmp_path / "out", scale=1) / "000000.png"), -1)
    assert result.dtype == np.uint16
    assert len(np.unique(result[32])) > 50


def test_larger_grain_is_coarser_and_just_as_strong(run):
    flat = np.full((1, 96, 128, 3), 128, np.uint8)
    fine, coarse = (run(flat, scale=1, grain=1, grain_size=size).astype(float) for size in (1, 4))
    assert coarse.std() == pytest.approx(fine.std(), rel=0.1)
    assert np.diff(coarse, axis=2).std() < np.diff(fine, axis=2).std() / 2
