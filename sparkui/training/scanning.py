"""The degradation `scan`: what a lens, a scanner and one codec do. Each step is sometimes left out."""

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from engines.imaging.pixels import Picture, Size, blur, resize
from engines.imaging.softness import SOFTEST
from engines.training.scenes import SCALE
from sparkui.media.pictures import Levels
from sparkui.media.recompressing import recompress
from sparkui.training.wear import as_levels, grain


def scan(truth: Levels, random: Generator) -> Picture:
    """Reduce a clip as a good camera or scanner would. The levels are not rounded."""
    size = Size(truth.shape[2] // SCALE, truth.shape[1] // SCALE)
    softness = random.uniform(0.1, 0.45) * (random.random() < 0.9)
    across, down = softness * SCALE * np.exp(random.normal(0, 0.1, 2))
    lanczos, halo = random.random() < 0.2, random.uniform(0.2, 0.8) * (random.random() < 0.04)

    def reduce(frame: Picture) -> Picture:
        if softness:
            frame = cv2.GaussianBlur(frame, (0, 0), sigmaX=across, sigmaY=down)
        if lanczos:
            small = np.asarray(Image.fromarray(frame).resize(size, Image.Resampling.LANCZOS), np.float32)
        else:
            small = resize(frame.astype(np.float32), size)
        return small + halo * (small - blur(small, 1)) if halo else small

    return np.array([reduce(frame) for frame in truth])


def pick_softness(random: Generator) -> float:
    """Return the sigma of a blur beyond a good scan's, in the source's pixels."""
    return random.uniform(0.3, SOFTEST) if random.random() < 0.25 else 0


def degrade(scanned: Picture, softness: float, random: Generator) -> Levels:
    """Return the source that a good scan might have come down to us as."""
    source = np.array([blur(frame, softness) for frame in scanned]) if softness else scanned
    clean = not softness and random.random() < 0.07
    if not clean and random.random() < 0.85:
        source = source + grain(source, random) * min(random.exponential(3.5), 16)
    levels = as_levels(source)
    return _compress(levels, random) if not clean and random.random() < 0.85 else levels


def _compress(frames: Levels, random: Generator) -> Levels:
    if (codec := str(random.choice(("libx264", "mpeg4", "mjpeg"), p=(0.76, 0.12, 0.12)))) == "libx264":
        preset = random.choice(("medium", "veryfast"), p=(0.7, 0.3))
        return recompress(frames, codec, crf=round(random.triangular(10, 20, 32), 1), preset=preset)
    return recompress(frames, codec, qmin=(quantizer := random.integers(2, 8)), qmax=quantizer)
