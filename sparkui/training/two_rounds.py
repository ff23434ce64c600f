"""The degradation `two-rounds`, on which DOVE and SparkVSR were trained: twice blur, resizing, noise and JPEG."""

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator

from engines.imaging.pixels import Picture, Plane, Size
from engines.training.scenes import SCALE
from sparkui.media.pictures import Levels
from sparkui.media.recompressing import recompress
from sparkui.training.wear import as_levels


class Round(NamedTuple):
    blurred: float  # the share of clips
    most_blur: float
    resizing: tuple[float, float, float]  # the odds of up, down and neither
    factors: tuple[float, float]  # the least and the most
    most_noise: float  # Gaussian, in levels
    most_shot_noise: float


ROUNDS = (Round(1, 3, (0.2, 0.7, 0.1), (0.15, 1.5), 30, 3), Round(0.8, 1.5, (0.3, 0.4, 0.3), (0.3, 1.2), 25, 2.5))
KERNELS = {"gaussian": 0.63, "generalized": 0.135, "plateau": 0.135, "sinc": 0.1}  # their odds
PUBLISHED_PIXELS = 480 * 960  # of the crop that the bitrates were meant for
SHORTEST = 16  # pixels


def degrade_twice(truth: Picture, random: Generator) -> Levels:
    """Return frames at a quarter of their size. A single picture is spared the video codecs."""
    size = Size.of(truth[0])
    compress = partial(_compress, size.width * size.height / PUBLISHED_PIXELS)

    def finish(frames: Levels, random: Generator) -> Levels:
        small = _resized(frames.astype(np.float32), Size(size.width // SCALE, size.height // SCALE), random)
        return as_levels(_filtered(small, _sinc(random)) if random.random() < 0.8 else small)

    frames = _round(compress(_round(truth, ROUNDS[0], random), random), ROUNDS[1], random)
    first, last = (compress, finish) if random.random() < 0.5 else (finish, compress)
    return last(first(frames, random), random)


def _round(levels: Levels, limits: Round, random: Generator) -> Levels:
    frames = levels.astype(np.float32)
    if random.random() < limits.blurred:
        frames = _filtered(frames, _kernel(limits.most_blur, random))
    least, most = limits.factors
    factor = random.choice((random.uniform(1, most), random.uniform(least, 1), 1), p=limits.resizing)
    frames = _resized(
        frames, Size(*(max(2 * round(side * factor / 2), SHORTEST) for side in Size.of(frames[0]))), random
    )
    lit = frames.mean(3, keepdims=True) if random.random() < 0.4 else frames
    # Shot noise at these counts is as good as Gaussian, with the root of the light for its deviation.
    shot = np.sqrt(lit.clip(0)) * random.uniform(0.05, limits.most_shot_noise)
    frames += random.standard_normal(lit.shape, np.float32) * (
        shot if random.random() < 0.5 else random.uniform(1, limits.most_noise)
    )
    qualities = (random.integers(30, 96) + np.cumsum(random.integers(-3, 4, len(frames)))).clip(30, 95)
    return np.array([*map(_through_jpeg, as_levels(frames), qualities.tolist())])


def _kernel(most_blur: float, random: Generator) -> Plane:
    if (kind := random.choice([*KERNELS], p=[*KERNELS.values()])) == "sinc":
        return _sinc(random)
    (across, down), angle, sigmas = _offsets(random), random.uniform(0, np.pi), random.uniform(0.2, most_blur, 2)
    if random.random() > (0.357 if kind == "gaussian" else 0.2):
        sigmas[1] = sigmas[0]
    along, aside = across * np.cos(angle) + down * np.sin(angle), down * np.cos(angle) - across * np.sin(angle)
    far = (along / sigmas[0]) ** 2 + (aside / sigmas[1]) ** 2
    if kind == "plateau":
        return 1 / (1 + far ** random.uniform(1, 2))
    return np.exp(-(far ** (random.uniform(0.5, 4) if kind == "generalized" else 1)) / 2)


def _sinc(random: Generator) -> Plane:
    """Return a sharp cut of high frequencies, which leaves ringing."""
    phases = random.uniform(np.pi / 3, np.pi) * np.hypot(*_offsets(random)).clip(1e-6)
    return torch.special.bessel_j1(torch.from_numpy(phases)).numpy() / phases


def _offsets(random: Generator) -> Plane:
    reach = int(random.integers(3, 11))
    return np.mgrid[-reach : reach + 1, -reach : reach + 1]


def _filtered(frames: Picture, kernel: Plane) -> Picture:
    return np.array([cv2.filter2D(frame, -1, kernel / kernel.sum()) for frame in frames])


def _resized(frames: Picture, size: Size, random: Generator) -> Picture:
    method = int(random.choice((cv2.INTER_LINEAR, cv2.INTER_AREA, cv2.INTER_CUBIC)))
    return np.array([cv2.resize(frame, size, interpolation=method) for frame in frames])


def _through_jpeg(levels: Levels, quality: int) -> Levels:
    content = cv2.imencode(".jpeg", levels[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
    return np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR_RGB))


def _compress(share: float, frames: Levels, random: Generator) -> Levels:
    if len(frames) == 1:
        return frames
    codec, bits = "libx264" if random.random() < 2 / 3 else "mpeg4", share * random.uniform(1e4, 1e5)
    return recompress(frames, codec, rate=1, b=max(round(bits), 2000))
