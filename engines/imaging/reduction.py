"""Restore a frame at the size where its detail is. A scan, or a copy of a soft film, has far more pixels than that."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from engines.imaging.pixels import Picture, Size, blur, luma, resize, smoothstep
from engines.imaging.softness import measure_softness

SMALLEST = 320  # the longer side that frames are reduced to, at least
LARGEST = 1100  # a frame with a longer side is a scan
MOST_SCALE = 4  # that networks enlarge by
SOFT = 0.9  # frames with this much blur are restored as well at half their size
NOISE, DETAIL = 3, 6  # times the usual strength of what halving drops: below is grain, and above is a title or a wire


@dataclass(frozen=True)
class Reduction:
    """How a film's frames, or parts of them, are reduced for a network, and how its pictures are brought back."""

    size: Size  # of whole frames
    scale: int
    factor: int = 1

    @staticmethod
    def least(size: Size, scale: int) -> "Reduction":
        """Return the reduction that holds whatever frames show. A scan that is not enlarged keeps all that it drops."""
        factor = 1
        while scale == 1 and max(size) > factor * LARGEST:
            factor *= 2
        return Reduction(size, scale, factor)

    @property
    def is_scan(self) -> bool:
        return max(self.size) > LARGEST

    def reduced(self, size: Size) -> Size:
        return Size(*(max(side // self.factor, 1) for side in size))

    @property
    def inner_scale(self) -> int:
        """The scale at which reduced frames are restored."""
        return 1 if self.is_scan and self.scale == 1 else min(self.factor * self.scale, MOST_SCALE)

    @property
    def halved(self) -> "Reduction | None":
        """The next reduction, or None if frames would be too small for it, or too far from the result."""
        further = Reduction(self.size, self.scale, 2 * self.factor)
        is_near = self.is_scan or further.factor * self.scale <= MOST_SCALE
        return further if is_near and max(further.reduced(self.size)) >= SMALLEST else None

    def furthest(self, samples: Sequence[Picture]) -> "Reduction":
        """Return the furthest reduction that loses nothing of some reduced frames of the film."""
        if not (further := self.halved) or measure_softness(samples) < SOFT:
            return self
        return further.furthest([resize(each, further.reduced(self.size)) for each in samples])

    @property
    def least_softness(self) -> float:
        """The blur that reduced frames are known to have. Measured at their own size, it would come out too low."""
        return SOFT / 2 if self.factor > Reduction.least(self.size, self.scale).factor else 0

    def reduce(self, frame: Picture) -> Picture:
        return resize(frame, self.reduced(Size.of(frame)))

    def lift(self, frame: Picture, small: Picture, restored: Picture) -> Picture:
        """Return the restoration of `small` at the result's size, with what reducing took from the `frame`.

        A scan gets all of that back, and so keeps its grain. Other film gets back only what stands out of its noise.
        """
        size = Size.of(frame).times(self.scale)
        if self.factor == 1:
            return restored
        if self.inner_scale == 1:
            lifted = resize(restored - small, size)
            return cv2.add(lifted, frame, lifted)
        finest = frame - resize(small, Size.of(frame))
        if not self.is_scan:
            strength = blur(np.abs(luma(finest)), 1.5)
            shares = smoothstep(strength / (np.median(strength[::4, ::4]) + 0.002), NOISE, DETAIL)
            if not shares.any():
                return resize(restored, size)
            finest *= cv2.merge([shares] * 3)
        return cv2.add(resize(restored, size), resize(finest, size))
