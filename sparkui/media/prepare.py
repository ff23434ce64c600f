"""Preparation: the stage between reading a frame and anything else seeing it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from engines.pixels import Box, Picture, Size, resize

Fields = Literal["progressive", "top", "bottom", "telecine"]
FIELDS: dict[Fields, str] = {
    "progressive": "progressive",
    "top": "interlaced, top field first",
    "bottom": "interlaced, bottom field first",
    "telecine": "film with 3:2 pulldown",
}


@dataclass(frozen=True)
class Preparation:
    """Stands frames upright and makes their pixels square. Its fields are part of every cache key."""

    size: Size  # before cropping
    quarter_turns: int = 0  # counterclockwise
    fields: Fields = "progressive"  # these are undone as frames are decoded
    crop: Box | None = None

    @staticmethod
    def to_display(stored: Size, pixel_shape: Fraction, degrees: int, fields: Fields) -> "Preparation":
        # Stretch the short way and never squeeze, so that no detail is lost.
        wider, taller = (pixel_shape, Fraction(1)) if pixel_shape > 1 else (Fraction(1), 1 / pixel_shape)
        size = Size(round(stored.width * wider), round(stored.height * taller))
        turns = round(degrees / 90) % 4
        return Preparation(Size(size.height, size.width) if turns % 2 else size, turns, fields)

    def apply(self, picture: Picture) -> Picture:
        upright = resize(np.ascontiguousarray(np.rot90(picture, self.quarter_turns)), self.size)
        return self.crop.crop(upright) if self.crop else upright
