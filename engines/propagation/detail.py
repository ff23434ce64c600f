"""Keep fine detail as strong through a warp and a blend as it was in the pictures that went in.

A warp softens a little. A blend softens much: an upscaler invents other texture for each keyframe, and the mean of
unlike textures is flat.
"""

import cv2
import numpy as np

from engines.imaging.pixels import Picture, Plane, Size, blur, luma

SIGMAS = (0.8, 2.0)  # in the picture's pixels: the blurs that part two bands of detail from each other and the rest
CELL = 4  # a strength stands for a square of this many pixels a side
MOST_GAIN = 2.0


def measure_strength(picture: Picture) -> Plane:
    """Return the local strength of each band of detail, as channels."""
    return _strength(_bands(picture))


def restore_strength(picture: Picture, wanted: Plane) -> Picture:
    """Raise each band of detail to its `wanted` strength, wherever it is weaker."""
    bands, size = _bands(picture), Size.of(picture)
    gains = (wanted / (_strength(bands) + 1e-4)).clip(1, MOST_GAIN) - 1
    fine, coarse = (band * cv2.resize(gain, size) for band, gain in zip(bands, cv2.split(gains), strict=True))
    return cv2.add(picture, cv2.cvtColor(fine + coarse, cv2.COLOR_GRAY2RGB))


def _bands(picture: Picture) -> tuple[Plane, Plane]:
    brightness = luma(picture)
    soft, softer = (blur(brightness, sigma) for sigma in SIGMAS)
    return brightness - soft, soft - softer


def _strength(bands: tuple[Plane, Plane]) -> Plane:
    cells = Size(*(max(side // CELL, 1) for side in Size.of(bands[0])))
    return blur(cv2.merge([cv2.resize(np.abs(band), cells, interpolation=cv2.INTER_AREA) for band in bands]), 1)
