"""Lite's parts with the bundled weights: motion, the blind network, the upscaler and the fusion of keyframes."""

import cv2
import numpy as np
import pytest
from films import pan
from skimage import data

from engines.contract import SCALES, EngineConfig, Request
from engines.imaging.motion import Motion, stretch, warp
from engines.imaging.pixels import Size, blur, luma, psnr, resize
from engines.imaging.softness import measure_softness
from engines.lite import LITE, LiteOptions
from engines.lite.blind import Blind
from engines.propagation.carry import carry
from engines.runtime import network
from engines.runtime.layers import load_weights
from engines.upscalers.bundled import BUNDLED


def restore(frames, scale, keyframes=None, **options):
    setup = EngineConfig(LITE.weights.bundled, LiteOptions(**options), Size.of(frames[0]), scale)
    return list(LITE.load(setup)(Request(frames, keyframes or {}, scale, 1)))


def upscale(frames, scale):
    upscaler = BUNDLED.load(BUNDLED.weights.bundled, BUNDLED.options())
    return [upscaler(frame, scale) for frame in frames]


def pictures(levels):
    return list(levels.astype(np.float32) / 255)


def worn(frames, softness=0.4, grain=4):
    noise = np.random.default_rng(0).normal(0, grain / 255, (len(frames), *frames[0].shape[:2], 1)).astype(np.float32)
    return [blur(frame, softness) + each for frame, each in zip(frames, noise, strict=True)]


def scan(count=5):
    """A pan over a photograph at its own size, as sharp as a good scan is."""
    return pictures(np.stack([data.astronaut()[40:200, 140 + n : 300 + n] for n in range(count)]))


@pytest.mark.parametrize(("origin", "onward", "shift"), [(0, range(1, 9), 6), (8, range(7, -1, -1), -6)])
def test_tracks_follow_a_pan_both_ways(origin, onward, shift):
    *_, flow = Motion(worn(pictures(pan(data.astronaut(), 9, step=3)))).track(origin, onward)
    assert np.median(stretch(flow, Size(96, 64)), axis=(0, 1)) == pytest.approx((shift, 0), abs=0.1)


@pytest.mark.parametrize("pan_speed", [0, 2])
def test_the_ground_that_a_runner_has_crossed_is_not_taken_for_the_runner(pan_speed):
    frames = np.stack([data.astronaut()[20:148, n * pan_speed : n * pan_speed + 256] for n in range(18)])
    for number, frame in enumerate(frames):
        frame[24:104, 8 + 10 * number : 48 + 10 * number] = data.coffee()[250:330, 300:340] // 2
    runner = np.pad(np.ones((80, 40), np.float32), ((24, 24), (8, 208)))
    *_, flow = Motion(worn(pictures(frames))).track(0, range(1, 18))
    followed = warp(runner, flow)
    assert followed[30:98, 182:214].mean() > 0.8
    assert followed[24:104, 60:165].mean() < 0.05


@pytest.mark.parametrize("method", [restore, upscale])
@pytest.mark.parametrize("scale", SCALES[1:])
def test_every_scale_beats_bicubic(method, scale):
    truth, frames = pictures(pan(data.astronaut(), 5, scale))[2], worn(pictures(pan(data.astronaut(), 5)))
    assert psnr(method(frames, scale)[2], truth) > psnr(resize(frames[2], Size.of(truth)), truth) + 0.5


@pytest.mark.parametrize("method", [restore, upscale])
def test_a_soft_scan_gains_and_a_clean_one_is_left_alone(method):
    clean = scan()
    soft = worn(clean, softness=1.1)
    assert psnr(method(soft, 1)[2], clean[2]) > psnr(soft[2], clean[2]) + 1
    assert psnr(method(clean, 1)[2], clean[2]) > 38


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("size", [Size(1, 1), Size(7, 3), Size(45, 34)])
def test_odd_sizes(size, scale):
    frames = [resize(frame, size) for frame in scan(3)]
    result = restore(frames, scale, {0: upscale(frames[:1], scale)[0]})
    assert {Size.of(picture) for picture in result} == {size.times(scale)}
    assert np.mean(result) == pytest.approx(np.mean(frames), abs=0.03)


def test_strips_give_what_the_whole_picture_would(monkeypatch):
    monkeypatch.setattr("engines.runtime.layers.cpu_dtype", lambda: "float32")
    frames = worn([resize(frame, Size(40, 431)) for frame in scan(3)])
    whole = np.array([restore(frames, 2), upscale(frames, 2)])
    monkeypatch.setattr(network, "STRIP_PIXELS", 1)
    assert np.abs([restore(frames, 2), upscale(frames, 2)] - whole).max() < 1e-5


@pytest.mark.parametrize("noted", [1, 10**9])
def test_neighbors_help_against_grain_however_long_the_run(noted, monkeypatch):
    monkeypatch.setattr("engines.lite.blind.NOTED_PIXELS", noted)
    truth, frames = pictures(pan(data.astronaut(), 33, 2)), worn(pictures(pan(data.astronaut(), 33)), grain=10)
    together = restore(frames, 2)
    for index in (0, 16, 32):
        assert psnr(together[index], truth[index]) > psnr(restore([frames[index]], 2)[0], truth[index]) + 0.5


def test_a_thing_that_passes_leaves_no_trail():
    plain = worn(pictures(pan(data.coffee(), 7)))
    frames = [cv2.circle(frame.copy(), (10 + 13 * n, 30), 4, (1, 1, 1), -1) for n, frame in enumerate(plain)]
    difference = np.abs(restore(frames, 1)[3] - restore(plain, 1)[3]).max(axis=2)
    difference[22:39, 41:58] = 0
    assert difference.max() < 0.1


def test_bfloat16_changes_less_than_a_level():
    frames, exact = worn(pictures(pan(data.astronaut(), 3))), load_weights(Blind(), LITE.weights.bundled)
    wanted = list(exact.enlarge(frames, Motion(frames), 2, 0))
    assert psnr(np.array(list(exact.bfloat16().enlarge(frames, Motion(frames), 2, 0))), np.array(wanted)) > 54


def test_softness_is_that_of_the_sharpest_part():
    sharp, soft = scan(1)[0], worn(scan(1), softness=1.2)[0]
    assert measure_softness([sharp]) < 0.25
    assert measure_softness([np.hstack([sharp, soft])]) < 0.5 < 0.7 < measure_softness([soft])
    assert measure_softness([0 * soft]) == 0


def test_sharpening_steepens_edges():
    plain, sharpened = (restore(worn(scan(2), grain=0), 2, sharpen=amount)[0] for amount in (0, 0.8))
    assert np.diff(sharpened, axis=0).std() > 1.15 * np.diff(plain, axis=0).std()


@pytest.mark.parametrize("width", [400, 1040])
def test_a_large_frame_is_colorized_at_its_own_size(width):
    truth = [resize(frame, Size(width, 160)) for frame in scan(3)]
    frames = [cv2.cvtColor(luma(frame), cv2.COLOR_GRAY2RGB) for frame in truth]
    assert psnr(restore(frames, 1, {0: truth[0], 2: truth[2]})[1], truth[1]) > psnr(frames[1], truth[1]) + 12


def test_a_thin_stroke_on_an_upscaled_keyframe_travels_with_the_picture():
    frames = worn(pictures(pan(data.astronaut(), 9, step=4)))
    first, last = upscale(frames[::8], 4)
    cv2.line(first, (200, 60), (200, 200), (0, 1, 0), 3)
    for moved in (restore(frames, 4, {0: first})[8], carry(first, frames, last)):
        assert moved[70:190, 200 - 32].mean(axis=0) == pytest.approx((0, 1, 0), abs=0.2)
        assert psnr(moved[70:190, 190:210], last[70:190, 190:210]) > 25


def test_keyframes_that_disagree_fade_into_each_other():
    frames = worn(pictures(pan(data.astronaut(), 13)))
    first, last = upscale(frames[::12], 2)
    result, plain = restore(frames, 2, {0: first + 0.1, 12: last - 0.1}), restore(frames, 2)
    added = [float(np.mean(picture - blind)) for picture, blind in zip(result, plain, strict=True)]
    assert added == pytest.approx(np.linspace(0.1, -0.1, 13).tolist(), abs=0.03)


def test_tolerance_sets_how_far_a_keyframe_is_followed():
    truth, frames = pictures(pan(data.astronaut(), 5, 4)), worn(pictures(pan(data.astronaut(), 5)))
    blind = restore(frames, 4)[4]
    low, usual, high = (psnr(restore(frames, 4, {0: truth[0]}, tolerance=t)[4], blind) for t in (0.25, 1, 4))
    assert low > usual > high
