"""How a film is delivered: its size, rate, timecode and quality. None of it causes a new render."""

import re
from contextlib import suppress
from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints

from engines.contract import SCALES
from engines.errors import UserError
from engines.imaging.pixels import Size
from sparkui.media import frame_rate
from sparkui.media.formats import Quality
from sparkui.media.limits import check_size
from sparkui.project.records import Record

Format = Literal[".mp4 h264", ".mp4 h265", ".mov prores", ".mkv ffv1", ".zip png", ".zip tiff", ".zip dpx"]
Label = Annotated[str, StringConstraints(max_length=80)]

LEAST_SIDE = 16
FASTEST = 240  # frames a second
LEAST_MEGABITS, MOST_MEGABITS = 0.05, 800


class Delivery(Record):
    """Where a field is None, the result's own holds."""

    width: Annotated[int, Field(ge=LEAST_SIDE)] | None = None  # counts only with a height
    height: Annotated[int, Field(ge=LEAST_SIDE)] | None = None
    fill: bool = False  # a frame of another shape is filled by cutting the picture, and not with bars
    rate: Annotated[Fraction, Field(ge=1, le=FASTEST)] | None = None
    interpolate: bool = False  # another rate is reached along the motion, and not by repeating frames
    timecode: str | None = None  # of the first frame
    quality: Quality = "high"
    bitrate: Annotated[float, Field(ge=LEAST_MEGABITS, le=MOST_MEGABITS)] | None = None  # in Mb/s, before `quality`
    gpu_encoder: bool = False  # for H.264 and H.265
    reel: bool = False  # a wipe moves between the untouched source and the result
    labels: tuple[Label, Label] = ("Before", "After")  # of a reel
    show_removed: bool = False  # what preparation has cleaned away is tinted

    @property
    def size_text(self) -> str:
        return "x".join(str(side) for side in (self.width, self.height) if side and self.height)

    def with_size(self, typed: str | int | tuple[int, int]) -> Self:
        """Return a copy with a size such as 1920x1080, or a height such as 720. No text means the result's own."""
        text = "x".join(map(str, typed)) if isinstance(typed, tuple) else str(typed).strip()
        if not text:
            return self.replace(width=None, height=None)
        if not (found := re.fullmatch(r"(?:(\d{1,9}) *[x×] *)?(\d{1,9})p?", text.lower())):
            raise UserError(f"{text} is not a size. Write it as 1920x1080, or give a height such as 720.")
        sides = [int(side) for side in found.groups() if side]
        check_size("The size", Size(sides[0], sides[-1]), "Choose a smaller one")
        if any(side < LEAST_SIDE or side % 2 for side in sides):
            raise UserError(f"The size cannot be {text}. Video needs even numbers, of {LEAST_SIDE} or more.")
        return self.replace(width=sides[0] if sides[1:] else None, height=sides[-1])

    def with_rate(self, typed: Fraction | float | str) -> Self:
        rate = frame_rate(typed) if str(typed).strip() else None
        if rate and not 1 <= rate <= FASTEST:
            raise UserError(f"The rate cannot be {typed}. Choose from 1 to {FASTEST} frames a second.")
        return self.replace(rate=rate)

    def with_bitrate(self, typed: float | str) -> Self:
        """Return a copy with a bitrate such as 12, 12M or 800k. No text means none."""
        if not (text := str(typed).strip().lower()):
            return self.replace(bitrate=None)
        if found := re.fullmatch(r"(\d*\.?\d+) *([km]?)(b/s|bps|bit/s)?", text):
            with suppress(UserError):
                return self.replace(bitrate=float(found[1]) / (1000 if found[2] == "k" else 1))
        raise UserError(f"{typed} is not a bitrate. Give megabits a second, up to {MOST_MEGABITS}, as in 12 or 12M.")

    def frame_size(self, picture: Size) -> Size:
        """Return the size of the delivered frames, for pictures of that size."""
        if not self.height:
            return picture
        return Size(self.width or _even(self.height * picture.width / picture.height), self.height)

    def picture_size(self, picture: Size) -> Size:
        """Return the size that the picture takes. It is less than the frame's between bars, and more if it fills it."""
        frame = self.frame_size(picture)
        if picture.has_shape_of(frame):
            return frame
        factor = (max if self.fill else min)(frame.width / picture.width, frame.height / picture.height)
        return Size(_even(picture.width * factor), _even(picture.height * factor))

    def least_scale(self, source: Size) -> int:
        """Return the least scale at which a source reaches the size, or the most that there is."""
        wanted = self.picture_size(source).height
        return min((scale for scale in SCALES if scale * source.height + 1 >= wanted), default=max(SCALES))


def _even(length: float) -> int:
    return max(2 * round(length / 2), 2)
