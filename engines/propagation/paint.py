"""Carry only what was painted on a keyframe, and leave the rest of the frame that it reaches as it is.

Brightness and color are treated apart, so that a coat that is colored on one keyframe and a mark that is healed on
another, which is still gray there, do not undo each other.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from engines.imaging.motion import LONGEST_SIDE, warp
from engines.imaging.pixels import Picture, Plane, Size, blur, luma, resize, with_color_of
from engines.propagation.carry import blend, reference_across

FAINT = 1.5 / 255  # a smaller change is rounding
PAINT_REACH = 1 / 40  # of the longer side
COVERING = 24 / 255  # paint that changes a pixel by this much is taken to hide what is beneath it


def carry_paint(painted: Picture, plain: Picture, frames: Sequence[Picture], beneath: Picture) -> Picture:
    """Return `beneath`, of the last of `frames`, with the paint that turns `plain`, of the first, into `painted`."""
    seen = reference_across(plain, frames)
    without, with_paint = (blend(frames[-1], beneath, [replace(seen, keyframe=each)]) for each in (plain, painted))
    tone, color = _split(with_paint - without)
    # Color alone changes how far the keyframe is trusted, and so the detail, which is not the paint's doing.
    toned = warp((np.abs(luma(painted - plain)) > FAINT).astype(np.float32), seen.flow)
    tone *= cv2.dilate(toned, np.ones((5, 5), np.uint8))[..., None] > 0
    changes = []
    for change, mismatch in zip((tone, color), _split(without - beneath), strict=True):
        amount = _amount(change)
        changes.append((amount > FAINT) * (change + (amount / COVERING).clip(max=1) * mismatch))
    return _changed(beneath, *changes)


def paint_mask(painted: Picture, plain: Picture) -> Plane:
    """Return a small mask of the paint on a picture, with room around it for where the flow takes it amiss."""
    size = Size.of(plain).within(LONGEST_SIDE)
    touched = (resize(_amount(painted - plain)[..., 0], size) > 0).astype(np.float32)
    reach = max(round(PAINT_REACH * max(size)), 1)
    return cv2.blur(cv2.dilate(touched, np.ones((4 * reach + 1,) * 2, np.uint8)), (2 * reach + 1,) * 2).round(4)


def merge_paint(plain: Picture, earlier: Picture, later: Picture, share: float) -> Picture:
    """Return `plain` with the paint of both. Where they meet, the stronger counts more, and `later` by its `share`."""
    changes = []
    for first, second in zip(_split(earlier - plain), _split(later - plain), strict=True):
        one = (1 - share) * blur(_amount(first)[..., 0], 2)[..., None]
        other = share * blur(_amount(second)[..., 0], 2)[..., None]
        changes.append((one * first + other * second) / (one + other + 1e-9))
    return _changed(plain, *changes)


def _split(change: Picture) -> tuple[Picture, Picture]:
    """Split a change into its brightness, as one channel, and its color."""
    tone = luma(change)[..., None]
    return tone, change - tone


def _amount(change: Picture) -> Plane:
    return np.abs(change).max(axis=2, keepdims=True)


def _changed(picture: Picture, tone: Picture, color: Picture) -> Picture:
    is_touched = np.maximum(_amount(tone), _amount(color)) > 1e-4
    return np.where(is_touched, with_color_of(picture + tone, picture + color), picture)
