"""Move back a picture that is shifted against its frame, and notice one that belongs to another. Both leave ghosts."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np

from engines.imaging.pixels import Picture, Plane, Size, blur, luma, resize, with_color_of
from sparkui.media.pictures import Levels, from_levels, to_levels
from sparkui.media.source import Source

LONGEST_SIDE = 640
NEIGHBORS = 8  # frames on each side that a picture is tried against
CLEARLY_BETTER = 0.7  # as a share of the mismatch with its own frame
GRAIN = 0.02  # the mismatch below which matches are not told apart, so that repeated frames raise no doubt
MOST_MISMATCH = 0.6
LEAST_SHIFT = 0.6  # in pixels at the size compared
SHIFT_STEPS = 9  # to such a pixel


def check_alignment(
    source: Source, frame: int, levels: Levels, beneath: Callable[[], Picture], others: Iterable[int] = ()
) -> tuple[Levels, str]:
    """Return the picture moved into place, and the end of a sentence on any mismatch: "The picture ...".

    `beneath` fills the edge that moving it bares. `others` are more frames that it may be of.
    """
    size, picture = source.size.within(LONGEST_SIDE), from_levels(levels)
    nearby = range(max(frame - NEIGHBORS, 0), min(frame + NEIGHBORS + 1, len(source)))
    patterns = {at: _pattern(each, size) for at, each in zip(nearby, source.read(nearby), strict=True)}
    given, own = _pattern(picture, size), patterns[frame]
    if min(size) < 16 or not (given.any() and own.any()):
        return levels, ""
    mismatches = {at: _mismatch(given, pattern) for at, pattern in patterns.items()}
    if min(mismatches.values()) > MOST_MISMATCH / 2:
        mismatches |= {at: _mismatch(given, _pattern(source.frame(at), size)) for at in others}
    best, shift = min(mismatches, key=mismatches.__getitem__), _shift(own, given)
    moved_back = cv2.warpAffine(given, np.array([[1, 0, -shift[0]], [0, 1, -shift[1]]]), size)
    if_shifted = _mismatch(moved_back, own) if np.hypot(*shift) >= LEAST_SHIFT else np.inf

    if min(mismatches[best], if_shifted) > MOST_MISMATCH:
        return levels, f"does not look like frame {frame}. Check that it is that frame, unturned and uncropped."
    if min(mismatches[best], if_shifted) >= CLEARLY_BETTER * mismatches[frame]:
        return levels, ""
    if mismatches[best] <= if_shifted:
        return levels, f"looks more like frame {best} than frame {frame}. Import it there instead."
    pixels = shift * Size.of(levels) / size
    # Where its pixels are fine enough, whole ones are as exact as the measurement, and cost no sharpness.
    whole = np.rint(pixels)
    pixels = whole if np.abs(pixels - whole).max() <= 0.25 * levels.shape[1] / size.width else pixels
    sides = zip(pixels, (("left", "right"), ("up", "down")), strict=True)
    ways = " and ".join(f"{abs(far):.1f} px {names[int(far > 0)]}".replace(".0", "") for far, names in sides if far)
    return _moved_back(levels, pixels, beneath()), f"was shifted {ways}, and has been moved back."


def _moved_back(levels: Levels, pixels: Plane, beneath: Picture) -> Levels:
    size, back = Size.of(levels), np.column_stack([np.eye(2), -pixels])
    moved = cv2.warpAffine(from_levels(levels), back, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    reached = cv2.warpAffine(np.ones(size[::-1], np.float32), back, size)[..., None] > 0.99
    filled = with_color_of(resize(beneath, size), moved)  # or a colored keyframe would get a gray edge
    return to_levels(np.where(reached, moved, filled), levels.dtype == np.uint16)


def _pattern(picture: Picture, size: Size) -> Plane:
    """Return the mid-frequency detail, which restoring and painting leave in place, as a unit vector or zeros."""
    brightness = luma(resize(picture, size))
    pattern = blur(brightness, 1) - blur(brightness, 3)
    return pattern / np.linalg.norm(pattern) if pattern.std() > 1e-4 else np.zeros_like(pattern)


def _mismatch(one: Plane, other: Plane) -> float:
    return GRAIN + 1 - float(np.vdot(one, other))


def _shift(start: Plane, moved: Plane) -> Plane:
    """Return the shift between two patterns, up to an eighth of their size. Phase correlation is less exact here."""
    reach = min(start.shape) // 8
    likeness = cv2.matchTemplate(moved, start[reach:-reach, reach:-reach], cv2.TM_CCORR_NORMED)
    finer = cv2.resize(likeness, None, fx=SHIFT_STEPS, fy=SHIFT_STEPS, interpolation=cv2.INTER_LANCZOS4)
    return (np.array(cv2.minMaxLoc(finer)[3]) + 0.5) / SHIFT_STEPS - 0.5 - reach
