"""Notice a picture that is shifted against its frame, or that belongs to another. Either would leave ghosts."""

from collections.abc import Iterable

import cv2
import numpy as np

from engines.pixels import Picture, Plane, Size, blur, luma, resize
from sparkui.media.source import Source

LONGEST_SIDE = 640
NEIGHBORS = 8  # frames on each side that a picture is tried against
CLEARLY_BETTER = 0.7  # as a share of the mismatch with its own frame
GRAIN = 0.02  # the mismatch below which matches are not told apart, so that repeated frames raise no doubt
MOST_MISMATCH = 0.6
LEAST_SHIFT = 0.6  # in pixels at the size compared
SHIFT_STEPS = 9  # to such a pixel


def doubt(source: Source, frame: int, picture: Picture, others: Iterable[int] = ()) -> str:
    """What ends the sentence "The picture ...", or nothing if it fits. `others` are more frames that it may be of."""
    size = source.size.within(LONGEST_SIDE)
    nearby = range(max(frame - NEIGHBORS, 0), min(frame + NEIGHBORS + 1, len(source)))
    patterns = {at: _pattern(each, size) for at, each in zip(nearby, source.read(nearby), strict=True)}
    given, own = _pattern(picture, size), patterns[frame]
    if min(size) < 16 or not (given.any() and own.any()):
        return ""
    mismatches = {at: _mismatch(given, pattern) for at, pattern in patterns.items()}
    if min(mismatches.values()) > MOST_MISMATCH / 2:
        mismatches |= {at: _mismatch(given, _pattern(source.frame(at), size)) for at in others}
    best, shift = min(mismatches, key=mismatches.__getitem__), _shift(own, given)
    moved_back = cv2.warpAffine(given, np.array([[1, 0, -shift[0]], [0, 1, -shift[1]]]), size)
    if_shifted = _mismatch(moved_back, own) if np.hypot(*shift) >= LEAST_SHIFT else np.inf

    if min(mismatches[best], if_shifted) > MOST_MISMATCH:
        return f"does not look like frame {frame}. Check that it is that frame, unturned and uncropped."
    if min(mismatches[best], if_shifted) >= CLEARLY_BETTER * mismatches[frame]:
        return ""
    if mismatches[best] <= if_shifted:
        return f"looks more like frame {best} than frame {frame}. Import it there instead."
    pixels = zip(np.rint(shift * picture.shape[1] / size.width), (("left", "right"), ("up", "down")), strict=True)
    ways = " and ".join(f"{abs(far):.0f} px {names[int(far > 0)]}" for far, names in pixels if far)
    return f"is shifted {ways or 'slightly'}. Move it back in your editor."


def _pattern(picture: Picture, size: Size) -> Plane:
    """Middling detail, which restoring, grading and painting all leave in place. Of length 1, or 0 if there is none."""
    brightness = luma(resize(picture, size))
    pattern = blur(brightness, 1) - blur(brightness, 3)
    return pattern / np.linalg.norm(pattern) if pattern.std() > 1e-4 else np.zeros_like(pattern)


def _mismatch(one: Plane, other: Plane) -> float:
    return GRAIN + 1 - float(np.vdot(one, other))


def _shift(start: Plane, moved: Plane) -> Plane:
    """Across and down, up to an eighth of the picture. Phase correlation is less exact on pictures this soft."""
    reach = min(start.shape) // 8
    likeness = cv2.matchTemplate(moved, start[reach:-reach, reach:-reach], cv2.TM_CCORR_NORMED)
    finer = cv2.resize(likeness, None, fx=SHIFT_STEPS, fy=SHIFT_STEPS, interpolation=cv2.INTER_LANCZOS4)
    return (np.array(cv2.minMaxLoc(finer)[3]) + 0.5) / SHIFT_STEPS - 0.5 - reach
