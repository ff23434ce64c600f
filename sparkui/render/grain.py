"""Film grain, for a restored picture that is cleaner than film ever was."""

import numpy as np

from engines.imaging.pixels import Picture, blur, luma

HEAVIEST_GRAIN = 12 / 255  # its deviation in the mid-tones
GRAIN_SIGMA = 1 / 1600  # of the height, so that it looks the same at any scale


def with_grain(picture: Picture, amount: float, size: float, seed: int) -> Picture:
    """Add gray grain, which tints nothing. It fades toward black and white, so that bars and titles stay clean."""
    if not amount:
        return picture
    noise = np.random.default_rng(seed).standard_normal(picture.shape[:2], np.float32)
    grain, brightness = blur(noise, size * max(GRAIN_SIGMA * len(picture), 0.3)), luma(picture).clip(0, 1)
    strength = amount * HEAVIEST_GRAIN * 4 * brightness * (1 - brightness)
    return picture + (strength * grain / max(grain.std(), 1e-6))[..., None]
