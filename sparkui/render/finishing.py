"""The last touches on a restored picture, for when it is cleaner than film ever was."""

from collections.abc import Callable

import numpy as np

from engines.imaging.pixels import Picture, Size, blur, luma, resize
from sparkui.project.settings import Finishing

HEAVIEST_GRAIN = 12 / 255  # its deviation in the mid-tones
GRAIN_SIGMA = 1 / 1600  # of the height, so that it looks the same at any scale


def apply_finishing(picture: Picture, finishing: Finishing, frame: int, source: Callable[[int], Picture]) -> Picture:
    """Return the finished picture of `frame`. `source` reads a source frame, and is called only if one is needed."""
    if finishing.mix:
        picture = picture + finishing.mix * (resize(source(frame), Size.of(picture)) - picture)
    return with_grain(picture, finishing.grain, finishing.grain_size, frame) if finishing.grain else picture


def with_grain(picture: Picture, amount: float, size: float, seed: int) -> Picture:
    """Add gray grain, which tints nothing. It fades toward black and white, so that bars and titles stay clean."""
    noise = np.random.default_rng(seed).standard_normal(picture.shape[:2], np.float32)
    grain, brightness = blur(noise, size * max(GRAIN_SIGMA * len(picture), 0.3)), luma(picture).clip(0, 1)
    strength = amount * HEAVIEST_GRAIN * 4 * brightness * (1 - brightness)
    return picture + (strength * grain / max(grain.std(), 1e-6))[..., None]
