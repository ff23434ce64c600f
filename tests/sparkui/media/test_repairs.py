"""Deflicker, cleaning and steadying on made-up damage, and finding what a film needs."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from films import gray, save_folder
from skimage import data

from engines.imaging.pixels import Box, luma, psnr
from sparkui.media import open_source
from sparkui.media.repairs import repaired_source
from sparkui.media.repairs.needs import find_bars, find_needs, samples
from sparkui.media.repairs.survey import BLOCK, Survey
from sparkui.media.transform import Repairs

COUNT = 24
DEFLICKER, DUST, STEADY = Repairs(deflicker=0.5), Repairs(dust=0.5), Repairs(steady=0.5)
SCRATCHES, DENOISE = Repairs(scratches=0.5), Repairs(denoise=0.5)


def views(corners, photograph=None):
    """From corners that need not be whole pixels."""
    picture = 0.1 + 0.65 / 255 * np.float32(data.astronaut() if photograph is None else photograph)
    return np.stack([cv2.getRectSubPix(picture, (192, 144), (140.5 + x, 150.5 + y)) for x, y in corners])


def panning(count=COUNT, photograph=None):
    return views([(2 * frame, 0) for frame in range(count)], photograph)


def flickering(frames):
    return frames * np.random.default_rng(0).normal(1, 0.07, (len(frames), 1, 1, 1)).astype(np.float32)


def dusty(frames):
    frames, random = frames.copy(), np.random.default_rng(0)
    for frame in frames:
        for level in (0, 1, 0, 1):
            cv2.circle(frame, random.integers(8, 136, 2).tolist(), 2, (level,) * 3, -1)
        top = random.integers(8, 80, 2)
        cv2.line(frame, top.tolist(), (top + np.array((3, 50))).tolist(), (1, 1, 1))
    return frames


def scratched(frames):
    frames, random = frames.copy(), np.random.default_rng(0)
    for frame in frames:
        for place, level in ((50, 0), (130, 1)):
            section = np.exp(-((np.arange(192) - place - random.normal(0, 0.3)) ** 2) / 1.5)
            frame += (random.uniform(0.3, 0.6) * section[:, None] * (level - frame)).astype(np.float32)
    return frames


def places(frames):
    """Of each frame in the photograph, to a fraction of a pixel."""
    whole = np.float32(luma(data.astronaut()))[60:240, 20:330]
    likeness = (cv2.matchTemplate(whole, luma(frame)[16:-16, 16:-16], cv2.TM_CCOEFF_NORMED) for frame in frames)
    finer = (cv2.resize(each, None, fx=8, fy=8, interpolation=cv2.INTER_LANCZOS4) for each in likeness)
    return np.array([cv2.minMaxLoc(each)[3] for each in finer]) / 8


@pytest.fixture
def survey(tmp_path):
    def survey(frames):
        name = str(len(list(tmp_path.glob("*"))))
        source = open_source(save_folder(tmp_path / name, np.uint8(255 * frames.clip(0, 1))))
        return Survey(replace(source, decode=lambda start: iter(frames[start:])), tmp_path / name / "survey")

    return survey


@pytest.fixture
def repaired(survey):
    return lambda frames, repairs: np.array(list(repaired_source(survey(frames), repairs).read(range(len(frames)))))


def unsteadiness(frames, clean):
    return np.diff((frames - clean).mean(axis=(1, 2, 3))).std()


def test_flicker_goes_and_gray_stays_gray_and_bars_black(repaired):
    clean = panning(photograph=gray(data.astronaut()))
    clean[:, :, :20] = 0
    result = repaired(damaged := flickering(clean), DEFLICKER)
    assert unsteadiness(result, clean) < 0.2 * unsteadiness(damaged, clean)
    assert np.ptp(result, axis=3).max() < 1e-5
    assert not result[:, :, :20].any()


def test_deflicker_keeps_a_fade_and_a_cut_and_fills_a_dip(repaired):
    fade = np.float32(np.linspace(2, 0, COUNT).clip(max=1))[:, None, None, None]
    clean = np.concatenate([0.5 * panning(12, data.coffee()), panning() * fade])
    dipped = clean.copy()
    dipped[6] *= 0.7
    assert np.abs(repaired(dipped, DEFLICKER) - clean).mean(axis=(1, 2, 3)).max() < 0.006


@pytest.mark.parametrize("showings", [[1], [2, 1, 1], [3, 2]])
def test_dust_and_scratches_go_even_from_repeated_frames(showings, repaired):
    order = np.repeat(np.arange(12), np.resize(showings, 12))
    clean, damaged = panning(12)[order], dusty(panning(12))[order]
    assert np.abs(repaired(damaged, DUST) - clean).sum() < 0.2 * np.abs(damaged - clean).sum()


def test_dust_removal_spares_a_ball_and_both_sides_of_a_cut(repaired):
    frames = np.concatenate([panning(10), panning(5, data.coffee())])
    for number, frame in enumerate(frames[:10]):
        cv2.circle(frame, (20 + 13 * number, 120 - 9 * number), 2, (1, 1, 1), -1)
    assert np.abs(repaired(frames, DUST) - frames).max() < 0.05


@pytest.mark.parametrize("speed", [0, 2])
def test_scratches_go_and_poles_stay(speed, repaired):
    photograph = data.astronaut().copy()
    photograph[:, 135:137], photograph[100:170, 200] = 15, 255
    clean = views([(speed * frame, 0) for frame in range(6)], photograph)
    assert np.abs(repaired(clean, SCRATCHES) - clean).max() < 0.02
    assert np.abs(repaired(scratched(clean), SCRATCHES) - clean).sum() < 0.35 * np.abs(scratched(clean) - clean).sum()


def test_noise_goes_and_clean_film_stays(repaired):
    clean = panning(6, gray(data.astronaut()))
    noisy = clean + np.random.default_rng(0).normal(0, 0.03, (6, 144, 192, 1)).astype(np.float32)
    assert psnr(result := repaired(noisy, DENOISE), clean) > psnr(noisy, clean) + 6
    assert np.ptp(result, axis=3).max() < 1e-4
    assert psnr(repaired(noisy[:1], DENOISE), clean[:1]) > psnr(noisy, clean) + 3
    assert psnr(repaired(clean, DENOISE), clean) > 48


def test_blocks_go_wherever_their_grid_lies(repaired):
    clean = panning(1)[0]
    blocky = cv2.imdecode(cv2.imencode(".jpeg", np.uint8(255 * clean), (cv2.IMWRITE_JPEG_QUALITY, 20))[1], 1)
    clean, blocky = (cv2.resize(each[3:], (230, 141))[None] for each in (clean, blocky / np.float32(255)))
    assert psnr(repaired(blocky, Repairs(deblock=1)), clean) > psnr(blocky, clean) + 0.4


def test_a_roll_goes(repaired):
    still, angles = panning(1)[0], np.random.default_rng(0).normal(0, 0.5, COUNT)
    rolling = np.stack(
        [
            cv2.warpAffine(
                still, cv2.getRotationMatrix2D((95.5, 71.5), each, 1), (192, 144), borderMode=cv2.BORDER_REFLECT
            )
            for each in angles
        ]
    )
    before, after = (
        np.abs(np.diff(each[:, 8:-8, 8:-8], axis=0)).mean() for each in (rolling, repaired(rolling, STEADY))
    )
    assert after < 0.35 * before


def test_weave_goes_and_the_pan_stays(repaired):
    course = np.array([(4 * frame - 15, 0) for frame in range(COUNT)])
    damaged = views(course + np.random.default_rng(0).normal(0, 1, course.shape))
    before, after = (np.diff(places(frames) - course, axis=0) for frames in (damaged, repaired(damaged, STEADY)))
    assert after.std() < 0.3 * before.std()
    assert np.abs(after.mean(axis=0)).max() < 0.1


def test_steadying_leaves_a_sudden_pan_and_repeated_frames_alone(repaired):
    frames = views([(3 * max(frame - 8, 0), 0) for frame in range(20)])[np.repeat(range(20), [1, 1, 1, 2] * 5)]
    assert np.abs(places(repaired(frames, STEADY)) - places(frames)).max() <= 0.25


def test_a_frame_is_the_same_however_it_is_reached(survey):
    frames, everything = dusty(flickering(panning(BLOCK + 6))), Repairs(Box(4, 2, 180, 140), *[0.5] * 6)
    in_one_pass = survey(frames)
    list(in_one_pass.measure_passing(frames))
    run = list(repaired_source(in_one_pass, everything).read(range(BLOCK - 4, BLOCK + 6)))
    by_seeking = repaired_source(survey(frames), everything)
    for frame in (BLOCK + 5, BLOCK, BLOCK - 1):
        assert np.array_equal(by_seeking.frame(frame), run[frame - BLOCK + 4])


@pytest.mark.parametrize(("count", "size"), [(1, 144), (2, 144), (6, 3), (6, 33)])
def test_films_that_are_too_short_small_or_blank_pass_through(count, size, repaired):
    frames = np.zeros((count, size, size + 1, 3), np.float32)
    assert np.array_equal(repaired(frames, Repairs(None, *[1] * 6)), frames)


def test_needs_are_found_only_where_they_are(survey):
    weaving = views(np.random.default_rng(0).normal(0, 1, (12, 2)))
    films = (panning(12), flickering(panning(12)), dusty(panning(12)), weaving, scratched(panning(12)))
    assert [find_needs(each := survey(frames), samples(each.source)) for frames in films] == [
        [],
        ["deflicker"],
        ["dust"],
        ["steady"],
        ["scratches"],
    ]


def test_bars_are_found_through_dust_and_a_fade_but_a_title_has_none(survey):
    frames = 0.2 + panning(12)
    frames[:, :, :24], frames[:, -11:], frames[:3] = 0.03, 0.03, 0
    frames[5, 30:90, 10] = 1
    assert find_bars(survey(frames).source) == Box(25, 0, 166, 132)
    title = cv2.putText(np.zeros((144, 192, 3), np.uint8), "FIN", (60, 85), 0, 1.2, (255, 255, 255), 2) / np.float32(
        255
    )
    assert [find_bars(survey(each).source) for each in (title[None], 0.2 + panning(3), 0 * frames)] == [None] * 3
