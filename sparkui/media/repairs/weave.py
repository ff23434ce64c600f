"""Steady the picture against the film's weave in the gate."""

from typing import NamedTuple

import numpy as np

from engines.imaging.pixels import Plane, Size
from sparkui.media.repairs.smoothing import jitter, jitter_offset
from sparkui.media.repairs.survey import POINTS, SMALL, Neighborhood

FARTHEST = 0.025  # as a share, or in radians; more is the camera's doing, and would bare too much of the edge


class Weave(NamedTuple):
    """How far a frame lies from where it should."""

    across: float = 0  # these two are shares of the whole frame
    down: float = 0
    roll: float = 0  # in radians, clockwise about its middle

    def placing(self, whole: Size) -> Plane:
        """Return the 3×3 map from a point of the steadied frame to the same in the source, in pixels of `whole`."""
        cosine, sine, middle = np.cos(self.roll), np.sin(self.roll), np.divide(whole, 2)
        turn = np.array([[cosine, -sine], [sine, cosine]])
        return np.vstack([np.column_stack([turn, middle - turn @ middle + np.multiply(self[:2], whole)]), (0, 0, 1)])


def motion_path(nearby: Neighborhood, whole: Size) -> Plane:
    """Return the three values of `Weave` for each picture, give or take any steady motion.

    Things at different depths have different speeds, but weave jolts them all alike. So the jolts are what is pooled.
    """
    motion, certainty = (nearby.changes[name].astype(float) for name in ("motion", "certainty"))
    if len(motion) < 2:
        return np.zeros((len(nearby.frames), 3))
    # As complex numbers in the source's pixels, a small roll adds i times its angle times the place.
    jolts, places = (each * whole @ (1, 1j) for each in (np.diff(motion, axis=0) / SMALL, POINTS - 0.5))
    weights, roll = np.minimum(certainty[1:], certainty[:-1]) + 1e-9, np.zeros((len(jolts), 1))
    for _ in range(4):
        unrolled = jolts - 1j * roll * places
        across, down = _median(unrolled.real, weights), _median(unrolled.imag, weights)
        roll = _median(((jolts - across - 1j * down) / places).imag, weights * np.abs(places))
    pooled = np.hstack([across / whole.width, down / whole.height, roll])
    return np.cumsum(np.cumsum([np.zeros(3), np.zeros(3), *pooled], axis=0), axis=0)


def find_weave(nearby: Neighborhood, strength: float, whole: Size) -> Weave:
    axes = np.hsplit(motion_path(nearby, whole), 3)  # apart, since a pan's jolts say nothing of the other direction
    offs = np.concatenate([jitter_offset(path, nearby.index, jitter(path), strength) for path in axes])
    return Weave(*(FARTHEST * np.tanh(offs / FARTHEST)).tolist())


def _median(values: Plane, weights: Plane) -> Plane:
    return np.quantile(values, 0.5, axis=1, weights=weights, method="inverted_cdf", keepdims=True)
