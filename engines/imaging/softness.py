"""How much blur a film has beyond a good scan's, which the enlarging networks are told to take out.

They see too little of a frame to tell a soft film from a background that is out of focus. The sharpest edges anywhere
in the frame settle it.
"""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from engines.imaging.pixels import Picture, Plane, blur, luma

SOFTEST = 1.4  # in source pixels, as the sigma of a Gaussian; the networks have seen no more
GOOD_SCAN = 0.55  # what edges that need nothing measure
SLOPE = 1.6  # thin lines pass for sharper edges than they are, so the measure grows more slowly than the blur
FINE, COARSE = 0.8, 2.0  # the blurs under which an edge's slopes are compared
FAINTEST = 0.012  # the coarse slope of an edge that stands clear of grain
SHARPEST = 0.8  # the quantile of edges that counts, which leaves out dust and the picture's border
FEWEST = 30  # points on edges
SAMPLES = 5  # frames
CRISP = 0.4  # chosen by eye on old film: much more leaves halos on titles

Sharpen = SkipJsonSchema[Annotated[float, Field(ge=0, le=1)]]
"""The option `sharpen`. It has no control of its own: keyframes and the frames between them need one value."""


def softness_to_undo(frames: Sequence[Picture], sharpen: float, crisp: bool = False, least: float = 0) -> float:
    """Return the blur to take out. `crisp` is for enlarged keyframes: it adds most where the measure found least."""
    measured = max(measure_softness(frames), least)
    return min(measured + crisp * CRISP * (1 - measured / SOFTEST) + sharpen, SOFTEST)


def measure_softness(frames: Sequence[Picture]) -> float:
    steepening = np.concatenate([_steepening(luma(frame)) for frame in frames[:: -(-len(frames) // SAMPLES)]])
    if len(steepening) < FEWEST:
        return 0
    # A blurred step's slope is inversely as its sigma, and the squares of sigmas add.
    ratio = max(float(np.quantile(steepening, SHARPEST)) ** 2, 1.01)
    variance = (COARSE**2 - ratio * FINE**2) / (ratio - 1)
    return float(np.clip(SLOPE * (max(variance, 0) ** 0.5 - GOOD_SCAN), 0, SOFTEST))


def _steepening(brightness: Plane) -> Plane:
    """Return, for each point on the crest of an edge, how many times as steep it is under the finer blur."""
    fine, coarse = (_slope(blur(brightness, sigma)) for sigma in (FINE, COARSE))
    crests = (coarse > FAINTEST) & (coarse > 0.95 * cv2.dilate(coarse, np.ones((5, 5))))
    return fine[crests] / coarse[crests]


def _slope(plane: Plane) -> Plane:
    return cv2.magnitude(*(cv2.Sobel(plane, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))) / 2
