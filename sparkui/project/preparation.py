"""The preparation that the user has chosen. A part that is switched off keeps its setting."""

from fractions import Fraction
from typing import Annotated, Literal, Self, get_args

from pydantic import Field

from engines.imaging.pixels import Box
from sparkui.project.records import Record

PartName = Literal["trim", "crop", "deflicker", "dust", "steady"]
PARTS: tuple[PartName, ...] = get_args(PartName)
Strength = Annotated[float, Field(gt=0, le=1)]


class PreparationSettings(Record):
    on: tuple[PartName, ...] = ()
    trim: tuple[Fraction, Fraction] | None = None  # the times of the first and last frames to keep
    crop: Box | None = None  # in the pixels of the upright source
    deflicker: Strength = 0.5
    dust: Strength = 0.5
    steady: Strength = 0.5

    def with_enabled(self, part: PartName, on: bool) -> Self:
        return self.replace(on=[each for each in PARTS if (on if each == part else each in self.on)])

    def with_value(self, part: PartName, value: object) -> Self:
        """Return a copy with that part set to `value` and switched on."""
        return self.with_enabled(part, True).replace(**{part: value})

    @property
    def repairs(self) -> dict[str, object]:
        """The settings in force that change the picture."""
        return {part: getattr(self, part) for part in self.on if part != "trim"}
