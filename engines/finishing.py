"""The last touches on a restored picture, for when it is cleaner than film ever was."""

import numpy as np

from engines.pixels import Picture, Size, blur, luma, resize

HEAVIEST_GRAIN = 12 / 255  # its deviation in the mid-tones
GRAIN_SIGMA = 1 / 1600  # of the height, so that it looks the same at any scale


def mixed_with(picture: Picture, source: Picture, share: float) -> Picture:
    return picture + share * (resize(source, Size.of(picture)) - picture)


def with_grain(picture: Picture, amount: float, seed: int) -> Picture:
    """Gray, so that it tints nothing, and fading toward black and white, so that bars and titles stay clean."""
    noise = np.random.default_rng(seed).standard_normal(picture.shape[:2], np.float32)
    grain, brightness = blur(noise, max(GRAIN_SIGMA * len(picture), 0.3)), luma(picture).clip(0, 1)
    strength = amount * HEAVIEST_GRAIN * 4 * brightness * (1 - brightness)
    return picture + (strength * grain / max(grain.std(), 1e-6))[..., None]
