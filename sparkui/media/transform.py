"""Preparation: the stage between reading a frame and anything else seeing it."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from typing import Literal, get_args

from engines.imaging.pixels import Box, Size

Fields = Literal["progressive", "top", "bottom", "telecine"]
FIELDS: dict[Fields, str] = {
    "progressive": "progressive",
    "top": "interlaced, top field first",
    "bottom": "interlaced, bottom field first",
    "telecine": "film with 3:2 pulldown",
}


Repeats = Literal["keep", "drop"]
RepairName = Literal["deflicker", "dust", "steady", "scratches", "denoise", "deblock"]
REPAIRS: tuple[RepairName, ...] = get_args(RepairName)
CLEANING: tuple[RepairName, ...] = ("deblock", "scratches", "dust", "denoise")  # take things out, and in this order


@dataclass(frozen=True)
class ShotRepairs:
    """Repairs that hold for some frames, in place of the film's."""

    start: int
    stop: int
    repairs: "Repairs"


@dataclass(frozen=True)
class Repairs:
    """What the user has chosen to change. A strength runs to 1, and at 0 the repair is off."""

    crop: Box | None = None
    deflicker: float = 0
    dust: float = 0
    steady: float = 0
    scratches: float = 0
    denoise: float = 0
    deblock: float = 0
    protected: str | None = None  # the file of a mask of the whole frame, where nothing is to be cleaned
    shots: tuple[ShotRepairs, ...] = ()  # in order

    def at(self, frame: int) -> "Repairs":
        """Return the repairs of one frame."""
        return next((shot.repairs for shot in self.within(range(frame, frame + 1))), self)

    def within(self, frames: range) -> tuple[ShotRepairs, ...]:
        first = bisect_right(self.shots, frames.start, key=lambda shot: shot.stop)
        return self.shots[first : bisect_left(self.shots, frames.stop, key=lambda shot: shot.start)] if frames else ()

    def without_cleaning(self) -> "Repairs":
        shots = tuple(replace(shot, repairs=shot.repairs.without_cleaning()) for shot in self.shots)
        return replace(self, deblock=0, scratches=0, dust=0, denoise=0, shots=shots)


@dataclass(frozen=True)
class FrameTransform:
    """All that is done to frames on their way from the file. It is part of every cache key."""

    size: Size  # before cropping
    quarter_turns: int = 0  # counterclockwise
    fields: Fields = "progressive"  # these are undone as frames are decoded
    repeats: Repeats = "keep"
    repairs: Repairs = Repairs()
    box: Box | None = None  # of a preview, within the crop
