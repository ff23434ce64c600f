"""A keyframe: the versions of its picture, and the layer of strokes over whichever is chosen.

Files are named relative to the project's folder, and never change once written.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from engines.imaging.pixels import Box
from engines.registry import RETOUCHERS
from sparkui.project.records import Record

Share = Annotated[float, Field(ge=0, le=1)]
Position = Annotated[float, Field(ge=-2, le=3)]  # a stroke may run off the picture
State = Literal["picked", "restored", "imported", "painted"]


class UpscaleSpec(Record):
    """How an upscaler made a picture."""

    upscaler: str
    options: dict[str, Any]
    strength: float
    scale: int
    retouchers: dict[str, Share] = Field(default_factory=dict)  # that went over it afterwards, with their strengths

    @property
    def adds_color(self) -> bool:
        return any(each.adds_color for name, each in RETOUCHERS.items() if name in self.retouchers)


class PromptSpec(Record):
    """What a paid service was asked. Its picture counts as the user's own, and is never made again unasked."""

    service: str
    options: dict[str, Any]


Origin = UpscaleSpec | PromptSpec | Literal["imported", "result", "painted"]


class Framing(Record):
    """How the source was cropped and steadied when a picture was made of it."""

    crop: Box | None = None
    steady: Share = 0
    weave: tuple[float, float] = (0, 0)  # that was taken out of the frame, across and down, as shares of all of it
    roll: float | None = None  # the same in radians; None in format 1, whose steadying turned nothing


class Version(Record):
    """One picture of a keyframe, and where it came from."""

    picture: str  # a PNG file
    origin: Origin
    framing: Framing = Framing()


class Stroke(Record):
    """A brush stroke. Lengths are shares of the unprepared frame, so that it holds at any scale and crop."""

    brush: Literal["paint", "color", "heal", "restore", "erase"]
    points: tuple[tuple[Position, Position], ...] = Field(min_length=1)  # across and down
    size: float = Field(gt=0, le=2)  # the diameter, by the frame's width
    softness: Share = 0
    opacity: Share = 1
    color: tuple[Share, Share, Share] = (0, 0, 0)
    masked: bool = False  # it takes only to the tones that its middle runs over
    origin: str | None = None  # the picture that the restore brush takes from; None for the source
    within: str | None = None  # a mask of the whole unprepared frame, to which it is confined


class Keyframe(Record):
    versions: tuple[Version, ...] = ()
    picture: str | None = None  # of the chosen version
    strokes: tuple[str, ...] = ()  # JSON files of one Stroke each, which keeps the document small
    # Its strokes are carried through the shot alone. Those of format 1 take the picture beneath them along.
    layered: bool = False

    @property
    def chosen(self) -> Version | None:
        return next((version for version in self.versions if version.picture == self.picture), None)

    @property
    def spec(self) -> UpscaleSpec | None:
        return chosen.origin if (chosen := self.chosen) and isinstance(chosen.origin, UpscaleSpec) else None

    @property
    def is_upscaled(self) -> bool:
        """Whether its picture is only the upscaler's, to be made again whenever that would give another."""
        return bool(self.spec and not self.spec.adds_color)

    @property
    def is_imported(self) -> bool:
        """Whether the picture beneath its strokes is the user's, and not the upscaler's."""
        return bool(self.picture and not self.spec)

    @property
    def is_user_made(self) -> bool:
        """Whether it is painted, imported, prompted or colorized, so that the rest of its shot is to follow it."""
        return bool(self.strokes) or self.is_whole_picture

    @property
    def is_whole_picture(self) -> bool:
        """Whether all of its picture is the user's, so that no other keyframe's work is carried onto it."""
        return bool((self.picture and not self.is_upscaled) or (self.strokes and not self.layered))

    @property
    def holds_users_work(self) -> bool:
        """Whether it has strokes, or any version that is not the upscaler's, chosen or not."""
        origins = (version.origin for version in self.versions)
        return bool(self.strokes) or any(not isinstance(each, UpscaleSpec) or each.adds_color for each in origins)

    def with_stroke(self, stroke: str) -> Self:
        return self.replace(strokes=(*self.strokes, stroke), layered=self.layered or not self.strokes)

    def needs_upscale(self, scale: int) -> bool:
        """Return whether it has no picture yet, or one that was upscaled for another scale."""
        return not self.picture or bool((spec := self.spec) and spec.scale != scale)

    def state(self, scale: int) -> State:
        if self.is_user_made:
            return "painted" if self.strokes else "imported"
        return "picked" if self.needs_upscale(scale) else "restored"

    def with_version(self, version: Version) -> Self:
        """Return a copy with `version` added and chosen."""
        known = any(each.picture == version.picture for each in self.versions)
        return self.replace(versions=self.versions if known else (*self.versions, version), picture=version.picture)
