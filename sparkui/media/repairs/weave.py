"""Steady the picture against the film's weave in the gate."""

import numpy as np

from engines.pixels import Plane
from sparkui.media.repairs.survey import SMALL, Stretch
from sparkui.media.repairs.unrest import jitter, unrest

Shift = tuple[float, float]
"""Across and down, as shares of the whole frame."""

FARTHEST = 0.025  # more than this is the camera's doing, and would bare too much of the edge


def motion_path(stretch: Stretch) -> Plane:
    """Where each picture lies, give or take any steady motion.

    Things at different depths have different speeds, but weave jolts them all alike. So the jolts are what is pooled.
    """
    motion, certainty = (stretch.changes[name].astype(float) for name in ("motion", "certainty"))
    if len(motion) < 2:
        return np.zeros((len(stretch.frames), 2))
    jolts, weights = np.diff(motion, axis=0), np.minimum(certainty[1:], certainty[:-1])[..., None] + 1e-9
    pooled = np.quantile(jolts, 0.5, axis=1, weights=np.broadcast_to(weights, jolts.shape), method="inverted_cdf")
    return np.cumsum(np.cumsum([(0, 0), (0, 0), *pooled], axis=0), axis=0) / SMALL


def find_weave(stretch: Stretch, strength: float) -> Shift:
    """How far the frame lies from where it should."""
    axes = np.hsplit(motion_path(stretch), 2)  # apart, since a pan's jolts say nothing of the other direction
    offs = np.concatenate([unrest(path, stretch.own, jitter(path), strength) for path in axes])
    across, down = FARTHEST * np.tanh(offs / FARTHEST)
    return float(across), float(down)
