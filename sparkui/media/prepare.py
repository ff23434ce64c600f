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
class Repairs:
    """What the user has chosen to change. A strength runs to 1, and at 0 the repair is off."""

    crop: Box | None = None
    deflicker: float = 0
    dust: float = 0
    steady: float = 0


@dataclass(frozen=True)
class Preparation:
    """All that is done to frames on their way from the file. It is part of every cache key."""

    size: Size  # before cropping
    quarter_turns: int = 0  # counterclockwise
    fields: Fields = "progressive"  # these are undone as frames are decoded
    repairs: Repairs = Repairs()
    box: Box | None = None  # of a preview, within the crop

    @staticmethod
    def to_display(stored: Size, pixel_shape: Fraction, degrees: int, fields: Fields) -> "Preparation":
        # Stretch the short way and never squeeze, so that no detail is lost.
        wider, taller = (pixel_shape, Fraction(1)) if pixel_shape > 1 else (Fraction(1), 1 / pixel_shape)
        size = Size(round(stored.width * wider), round(stored.height * taller))
        turns = round(degrees / 90) % 4
        return Preparation(Size(size.height, size.width) if turns % 2 else size, turns, fields)

    def upright(self, picture: Picture) -> Picture:
        """And with square pixels."""
        return resize(np.ascontiguousarray(np.rot90(picture, self.quarter_turns)), self.size)
