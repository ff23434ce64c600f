"""Lite learns a shot's look from its keyframes, and keeps detail as strong between them as on them."""

import cv2
import numpy as np
import pytest
from films import pan
from skimage import data

from engines.contract import EngineConfig, Look, Request
from engines.imaging.pixels import Size, blur, luma, psnr, resize, tint_of
from engines.lite import LITE, LiteOptions
from engines.lite.look import learn_look, load_look

SCALE, STEPS = 2, 40


def views(photograph, count=1, step=2):
    """Soft frames, and keyframes of them as an upscaler with a crisp look would make."""
    truth = list(pan(photograph, count, SCALE, step).astype(np.float32) / 255)
    crisp = [(each + 1.5 * (each - blur(each, 1))).clip(0, 1) for each in truth]
    return [resize(blur(each, 1.2), Size(96, 64)) for each in truth], crisp


def detail(picture):
    return np.abs(luma(picture) - blur(luma(picture), 1.5)).mean()


def restore(frames, keyframes, guidance=1, **given):
    config = EngineConfig(LITE.weights.bundled, LiteOptions(), Size.of(frames[0]), SCALE)
    return list(LITE.load(config)(Request(frames, keyframes, SCALE, guidance, **given)))


@pytest.fixture(scope="module")
def learned():
    return learn_look(zip(*views(data.astronaut()), strict=True), SCALE, STEPS)


def test_what_no_flow_reaches_gets_the_look(learned):
    (seen,), (keyframe,) = views(data.astronaut())
    (other,), (wanted,) = views(data.coffee())
    plain, fitted = (restore([seen, other], {0: keyframe}, look=Look(learned=each))[1] for each in (None, learned))
    assert detail(plain) < 0.6 * detail(wanted) < 0.7 * detail(wanted) < detail(fitted)
    assert psnr(fitted, wanted) > psnr(plain, wanted)


def test_guidance_0_is_untouched_by_the_look(learned):
    frames, crisp = views(data.astronaut(), 2)
    assert np.array_equal(restore(frames, {0: crisp[0]}, 0, look=Look(True, learned)), restore(frames, {}))


def test_learning_gives_the_same_every_time():
    assert np.array_equal(*(learn_look(zip(*views(data.astronaut()), strict=True), SCALE, 3) for _ in range(2)))


@pytest.mark.parametrize("size", [Size(96, 64), Size(15, 40)])
def test_nothing_is_learned_from_a_keyframe_without_more_detail(size):
    frame = resize(views(data.astronaut())[0][0], size)
    assert learn_look([(frame, resize(frame, size.times(SCALE)))], SCALE, STEPS).size == 0


def test_color_paint_and_dirt_are_not_learned(learned):
    (frame,), (keyframe,) = views(data.astronaut())
    marked = cv2.rectangle(keyframe.copy(), (10, 10), (50, 50), (0, 1, 0), -1)
    for place in ((120, 30), (150, 100), (60, 110)):
        cv2.circle(marked, place, 3, (1, 1, 1), -1)
    gray = cv2.cvtColor(luma(frame), cv2.COLOR_GRAY2RGB)
    result = load_look(learn_look([(gray, marked)], SCALE, STEPS), SCALE)(gray)
    assert np.abs(tint_of(result)).mean() < 0.01
    assert psnr(luma(result), luma(load_look(learned, SCALE)(gray))) > 33


def test_keyframes_with_unlike_textures_blend_without_going_flat():
    frames, crisp = views(data.coffee(), 9, step=0)
    noise = np.random.default_rng(0).normal(0, 0.04, (2, 128, 192, 1)).astype(np.float32)
    strengths = [detail(each) for each in restore(frames, {0: crisp[0] + noise[0], 8: crisp[8] + noise[1]})]
    assert min(strengths) > 0.92 * strengths[0]


@pytest.mark.parametrize("upscaled", [set(), {0}])
def test_dirt_on_its_own_frame_is_reproduced_only_from_the_users_keyframe(upscaled):
    frames, _ = views(data.coffee(), 3)
    frames[0] = cv2.circle(frames[0].copy(), (30, 20), 2, (0, 0, 0), -1)
    keyframe = resize(frames[0], Size(192, 128)).copy()
    keyframe[38:44:2, 58:64] = 1  # the speck, as an upscaler may draw it
    first = restore(frames, {0: keyframe}, upscaled=upscaled)[0]
    assert np.array_equal(first, keyframe) != bool(upscaled)
    assert (first[38:44, 58:64].std() < 0.7 * keyframe[38:44, 58:64].std()) == bool(upscaled)


@pytest.mark.parametrize("guidance", [0.4, 1.6])
def test_a_guidance_map_gives_each_place_what_its_number_would(guidance):
    frames, crisp = views(data.astronaut(), 3)
    halves = np.tile(np.repeat(np.float32([0, guidance]), 48), (64, 1))
    mapped = np.array(restore(frames, {0: crisp[0]}, guidance_maps=[halves] * 3))
    blind, guided = (np.array(restore(frames, {0: crisp[0]}, each)) for each in (0, guidance))
    assert np.abs(mapped - blind)[:, :, :94].max() < 1e-6
    assert np.abs(mapped - guided)[:, :, 98:].max() < 1e-6
