"""Steady the picture against the film's weave in the gate."""

import numpy as np

from engines.imaging.pixels import Plane
from sparkui.media.repairs.smoothing import jitter, jitter_offset
from sparkui.media.repairs.survey import SMALL, Neighborhood

Shift = tuple[float, float]
"""Across and down, as shares of the whole frame."""

FARTHEST = 0.025  # more than this is the camera's doing, and would bare too much of the edge


def motion_path(nearby: Neighborhood) -> Plane:
    """Return where each picture lies, give or take any steady motion.

    Things at different depths have different speeds, but weave jolts them all alike. So the jolts are what is pooled.
    """
    motion, certainty = (nearby.changes[name].astype(float) for name in ("motion", "certainty"))
    if len(motion) < 2:
        return np.zeros((len(nearby.frames), 2))
    jolts, weights = np.diff(motion, axis=0), np.minimum(certainty[1:], certainty[:-1])[..., None] + 1e-9
    pooled = np.quantile(jolts, 0.5, axis=1, weights=np.broadcast_to(weights, jolts.shape), method="inverted_cdf")
    return np.cumsum(np.cumsum([(0, 0), (0, 0), *pooled], axis=0), axis=0) / SMALL


def find_weave(nearby: Neighborhood, strength: float) -> Shift:
    """Return how far the frame lies from where it should."""
    axes = np.hsplit(motion_path(nearby), 2)  # apart, since a pan's jolts say nothing of the other direction
    offs = np.concatenate([jitter_offset(path, nearby.index, jitter(path), strength) for path in axes])
    across, down = FARTHEST * np.tanh(offs / FARTHEST)
    return float(across), float(down)
