"""Affine maps as 3×3 matrices, on positions that count from a picture's corner, so that they chain at any size."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from engines.imaging.pixels import Picture, Plane, Size


def shifting(offsets: ArrayLike) -> Plane:
    matrix = np.eye(3)
    matrix[:2, 2] = offsets
    return matrix


def scaling(factors: ArrayLike) -> Plane:
    return np.diag([*np.broadcast_to(factors, 2), 1.0])


def fetch(
    picture: Picture, matrix: Plane, size: Size, interpolation: int = cv2.INTER_CUBIC, beyond: int = cv2.BORDER_REFLECT
) -> Picture:
    """Return a picture of `size`, each point of which comes from where `matrix` puts it in `picture`."""
    by_index = shifting(-0.5) @ matrix @ shifting(0.5)
    return cv2.warpAffine(picture, by_index[:2], size, None, interpolation | cv2.WARP_INVERSE_MAP, beyond)
