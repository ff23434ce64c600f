"""Preparation: the stage between reading a frame and anything else seeing it."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from engines.pixels import Box, Picture, Size, resize


@dataclass(frozen=True)
class Preparation:
    """Stands frames upright and makes their pixels square. Its fields are part of every cache key."""

    size: Size  # before cropping
    quarter_turns: int = 0  # counterclockwise
    crop: Box | None = None

    @staticmethod
    def to_display(stored: Size, pixel_shape: Fraction, degrees: int) -> "Preparation":
        # Stretch the short way and never squeeze, so that no detail is lost.
        wider, taller = (pixel_shape, Fraction(1)) if pixel_shape > 1 else (Fraction(1), 1 / pixel_shape)
        size = Size(round(stored.width * wider), round(stored.height * taller))
        turns = round(degrees / 90) % 4
        return Preparation(Size(size.height, size.width) if turns % 2 else size, turns)

    def apply(self, picture: Picture) -> Picture:
        upright = resize(np.ascontiguousarray(np.rot90(picture, self.quarter_turns)), self.size)
        return self.crop.crop(upright) if self.crop else upright
