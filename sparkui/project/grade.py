"""A grade: the levels and color of a shot or of the whole film. Each field is a control and a word of `--grade`."""

from typing import Annotated

from pydantic import StringConstraints
from pydantic.json_schema import SkipJsonSchema

from engines.contract import setting
from sparkui.project.keyframes import Share
from sparkui.project.records import Color, Record


class Lut(Record):
    file: Annotated[str, StringConstraints(pattern=r"^(cache/)?luts/[0-9a-f]{24}\.cube$")]  # the project's own copy
    name: Annotated[str, StringConstraints(max_length=255)]  # of the user's file


class Grade(Record):
    """Its fields are applied in this order."""

    auto: Share = setting(0.0, "Auto", "Recovers faded color and flat contrast, by one measure for each shot.")
    warmth: float = setting(0.0, "Warmth", "White balance, from blue to amber.", ge=-1, le=1)
    green: float = setting(0.0, "Green", "White balance, from magenta to green.", ge=-1, le=1)
    black: float = setting(0.0, "Black", "The level that becomes black.", ge=-0.2, le=0.45)
    white: float = setting(1.0, "White", "The level that becomes white.", ge=0.5, le=1.5)
    gamma: float = setting(1.0, "Gamma", "Above 1, the mid-tones are lighter.", ge=0.4, le=2.5)
    saturation: float = setting(1.0, "Saturation", "0 is gray, and 1 leaves color as it is.", ge=0, le=3)
    monochrome: SkipJsonSchema[bool] = False
    tint: SkipJsonSchema[Color | None] = None  # that the mid-tones lean to, as in a toned print
    lut: SkipJsonSchema[Lut | None] = None
