"""Even out exposure from frame to frame."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engines.pixels import Picture, Plane, luma
from sparkui.media.repairs.survey import Stretch
from sparkui.media.repairs.unrest import jitter, unrest

DARK, BRIGHT = 0.2, 0.7  # the two levels that are followed
BLACK = 0.04  # the correction fades out below this, so that bars stay black


def exposure_path(stretch: Stretch) -> Plane:
    """For each picture, what it would make of the frame's own levels: dark, bright, and the slopes across and down."""
    offset, gain, *slopes = np.moveaxis(stretch.changes["exposure"].astype(float), -1, 0)
    gain = gain.clip(-1.5, 1.5)
    factors = np.cumprod([np.ones(3), *(2 + gain) / (2 - gain)], axis=0)
    lifts = np.cumsum([np.zeros(3), *2 * offset / (2 - gain) / factors[1:]], axis=0)
    factors, lifts = factors / factors[stretch.own], (lifts - lifts[stretch.own]) * factors
    tilts = [np.cumsum([np.zeros(3), *slope], axis=0) for slope in slopes]
    return np.hstack([DARK * factors + lifts, BRIGHT * factors + lifts, *(tilt * DARK for tilt in tilts)])


def deflickered(picture: Picture, stretch: Stretch, strength: float) -> Picture:
    dark, bright, across, down = _flicker(stretch, strength).astype(np.float32).reshape(4, 3)
    gain = (bright - dark) / (BRIGHT - DARK)
    rows, columns = (np.linspace(-0.5, 0.5, side, dtype=np.float32)[:, None] / DARK for side in picture.shape[:2])
    kept = (1 - gain - rows * down)[:, None] - columns * across
    kept *= picture
    kept -= (dark - DARK * gain) / BLACK * np.minimum(luma(picture), BLACK)[..., None]
    return kept.clip(0, 1, out=kept)


def _flicker(stretch: Stretch, strength: float) -> Plane:
    """Brief dips and flares go first, by a running median. It passes what only rises or only falls, as a fade does."""
    path, own, reach = exposure_path(stretch), stretch.own, round(2 + 8 * strength)
    windows = sliding_window_view(np.pad(path, ((reach, reach), (0, 0)), "edge"), 2 * reach + 1, axis=0)
    median, usual = np.median(windows, axis=2), jitter(path)
    tamed = median + (path - median).clip(-usual / 3, usual / 3)
    return path[own] - tamed[own] + unrest(tamed, own, usual, strength)
