"""Film's own wear. Frames are [time, row, column, 3], in 8-bit levels that are not rounded."""

from collections.abc import Callable, Collection

import numpy as np
from numpy.random import Generator

from engines.imaging.pixels import Picture, blur
from engines.training.scenes import soil
from sparkui.media.pictures import Levels
from sparkui.training.request import Wear

WORN = 0.8  # the share of examples that each kind is on, so that clean film is still seen


def wear_out(frames: Picture, kinds: Collection[Wear], random: Generator) -> Picture:
    for kind, wear in _KINDS.items():
        if kind in kinds and random.random() < WORN:
            frames = wear(frames, random).astype(np.float32)
    return frames


def as_levels(frames: Picture) -> Levels:
    return frames.clip(0, 255).round().astype(np.uint8)


def grain(source: Picture, random: Generator) -> Picture:
    """Return grain of a deviation near 1: gray or colored, fine or coarse."""
    noise = random.standard_normal((*source.shape[:3], random.choice((1, 3), p=(0.75, 0.25))), np.float32)
    if random.random() < 0.3:
        coarseness = random.uniform(0.4, 1)
        noise = np.array([blur(each, coarseness) for each in noise]).reshape(noise.shape)
        noise /= noise.std()
    if random.random() < 0.3:  # film's is strongest in the midtones
        brightness = source[..., 1:2] / 255
        noise *= 0.4 + 3 * np.abs(brightness * (1 - brightness))
    return noise


def _flicker(frames: Picture, random: Generator) -> Picture:
    return frames * random.normal(1, random.uniform(0.01, 0.05), (len(frames), 1, 1, 1))


def _scratches(frames: Picture, random: Generator) -> Picture:
    """Add lines down the frame, which wander and come and go."""
    count, _, width, _ = frames.shape
    for _ in range(random.integers(1, 4)):
        places = random.uniform(0, width) + np.cumsum(random.normal(0, 0.3, (count, 1)), axis=0)
        across = np.exp(-(((np.arange(width) - places) / random.uniform(0.4, 1.2)) ** 2))
        opacity = (across * random.uniform(0.2, 0.8) * random.uniform(0.4, 1, (count, 1)))[:, None, :, None]
        frames = frames + opacity * (255 * random.integers(2) - frames)
    return frames


_KINDS: dict[Wear, Callable[[Picture, Generator], Picture]] = {
    "flicker": _flicker,
    "grain": lambda frames, random: frames + grain(frames, random) * random.uniform(4, 16),
    "scratches": _scratches,
    "dust": lambda frames, random: 255 * np.array([soil(frame / 255, random) for frame in frames]),
}
