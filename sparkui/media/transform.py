"""Preparation: the stage between reading a frame and anything else seeing it."""

from dataclasses import dataclass
from typing import Literal

from engines.imaging.pixels import Box, Size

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
class FrameTransform:
    """All that is done to frames on their way from the file. It is part of every cache key."""

    size: Size  # before cropping
    quarter_turns: int = 0  # counterclockwise
    fields: Fields = "progressive"  # these are undone as frames are decoded
    repairs: Repairs = Repairs()
    box: Box | None = None  # of a preview, within the crop
