"""Even out exposure from frame to frame."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engines.imaging.pixels import Picture, Plane, luma
from sparkui.media.repairs.smoothing import jitter, jitter_offset
from sparkui.media.repairs.survey import Neighborhood

DARK, BRIGHT = 0.2, 0.7  # the two levels that are followed
BLACK = 0.04  # the correction fades out below this, so that bars stay black


def exposure_path(nearby: Neighborhood) -> Plane:
    """Return the exposure of each picture: its dark level, its bright level, and its slopes across and down."""
    offset, gain, *slopes = np.moveaxis(nearby.changes["exposure"].astype(float), -1, 0)
    gain = gain.clip(-1.5, 1.5)
    factors = np.cumprod([np.ones(3), *(2 + gain) / (2 - gain)], axis=0)
    lifts = np.cumsum([np.zeros(3), *2 * offset / (2 - gain) / factors[1:]], axis=0)
    factors, lifts = factors / factors[nearby.index], (lifts - lifts[nearby.index]) * factors
    tilts = [np.cumsum([np.zeros(3), *slope], axis=0) for slope in slopes]
    return np.hstack([DARK * factors + lifts, BRIGHT * factors + lifts, *(tilt * DARK for tilt in tilts)])


def deflicker(picture: Picture, nearby: Neighborhood, strength: float) -> Picture:
    dark, bright, across, down = _flicker(nearby, strength).astype(np.float32).reshape(4, 3)
    gain = (bright - dark) / (BRIGHT - DARK)
    rows, columns = (np.linspace(-0.5, 0.5, side, dtype=np.float32)[:, None] / DARK for side in picture.shape[:2])
    kept = (1 - gain - rows * down)[:, None] - columns * across
    kept *= picture
    kept -= (dark - DARK * gain) / BLACK * np.minimum(luma(picture), BLACK)[..., None]
    return kept.clip(0, 1, out=kept)


def _flicker(nearby: Neighborhood, strength: float) -> Plane:
    """Return the frame's exposure error. A running median removes brief dips and flares first, and passes fades."""
    path, own, reach = exposure_path(nearby), nearby.index, round(2 + 8 * strength)
    windows = sliding_window_view(np.pad(path, ((reach, reach), (0, 0)), "edge"), 2 * reach + 1, axis=0)
    median, usual = np.median(windows, axis=2), jitter(path)
    tamed = median + (path - median).clip(-usual / 3, usual / 3)
    return path[own] - tamed[own] + jitter_offset(tamed, own, usual, strength)
