"""A region: an object or area that is followed through its shot, with its own color and guidance."""

from fractions import Fraction
from typing import Annotated

from pydantic import StringConstraints

from sparkui.project.records import Color, Record
from sparkui.project.settings import Guidance

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40)]

# Skin, light and dark; hair; sky; leaves; earth; and cloth.
SWATCHES = (
    "#d6a184",
    "#96603f",
    "#5c4028",
    "#8fb4dc",
    "#5d7f3c",
    "#a89070",
    "#34466e",
    "#9c3030",
    "#77703f",
    "#808080",
)
MOST_SWATCHES = 30


class Region(Record):
    name: Name
    # By time, PNG masks of the whole unprepared frame. Each holds until the next, and the first also before it.
    selections: dict[Fraction, str]
    color: Color | None = None
    guidance: Guidance | None = None
