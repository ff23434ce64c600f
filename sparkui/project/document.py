"""What a project's JSON document holds. docs/projects.md describes the format.

Cuts and keyframes are anchored by the source's timestamps, which outlast any change in how frames are numbered.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from engines.contract import SCALES
from engines.errors import UserError
from engines.hardware import Dtype

VERSION = 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def but(self, **changes: object) -> Self:
        """A copy with other values, checked like the original."""
        try:
            return self.model_validate(dict(self) | changes)
        except ValidationError as error:
            raise explain(error) from error


def explain(error: ValidationError) -> UserError:
    fault = error.errors()[0]
    return UserError(f"{fault['loc'][0]} cannot be {fault['input']}. {fault['msg'].replace('Input', 'It')}.")


class Settings(Record):
    engine: str = "auto"
    model: str | None = None  # where the engine's weights are, if not in the models folder
    options: dict[str, dict[str, Any]] = {}  # by engine, so that trying another engine loses none
    upscaler: str = "bundled"
    scale: int = Field(default=max(SCALES), ge=min(SCALES), le=max(SCALES))
    guidance: float = Field(default=1.0, ge=0, le=4)
    color_only: bool = False
    match_color: bool = False
    dtype: Dtype | None = None
    raw: bool = False


class Made(Record):
    """How an upscaler made a keyframe's picture."""

    upscaler: str
    scale: int

    @staticmethod
    def under(settings: Settings) -> "Made":
        return Made(upscaler=settings.upscaler, scale=settings.scale)


class Keyframe(Record):
    time: Fraction
    picture: str | None = None  # a PNG file, relative to the project's folder
    made: Made | None = None  # None if the picture is the user's own

    @property
    def imported(self) -> bool:
        return self.picture is not None and self.made is None

    def state(self, settings: Settings) -> Literal["picked", "restored", "imported"]:
        """A picked keyframe is waiting for the upscaler, as is one that was restored under other settings."""
        if self.imported:
            return "imported"
        return "restored" if self.made == Made.under(settings) else "picked"


class Take(Record):
    """Everything that the user chooses about a result."""

    settings: Settings = Settings()
    keyframes: tuple[Keyframe, ...] = ()  # in order of time, one to a frame

    def keyframe_at(self, time: Fraction) -> Keyframe | None:
        return next((keyframe for keyframe in self.keyframes if keyframe.time == time), None)

    def picked(self) -> tuple[Fraction, ...]:
        """The times of the keyframes that are waiting for the upscaler."""
        return tuple(keyframe.time for keyframe in self.keyframes if keyframe.state(self.settings) == "picked")

    def with_settings(self, **changes: object) -> Self:
        return self.but(settings=self.settings.but(**changes))

    def with_options(self, engine: str, values: Mapping[str, object]) -> Self:
        options = self.settings.options
        return self.with_settings(options=options | {engine: {**options.get(engine, {}), **values}})

    def with_keyframes(self, added: Iterable[Keyframe]) -> Self:
        """Each replaces any keyframe that its frame has."""
        by_time = {keyframe.time: keyframe for keyframe in (*self.keyframes, *added)}
        return self.but(keyframes=[by_time[time] for time in sorted(by_time)])

    def with_picks(self, times: Iterable[Fraction]) -> Self:
        """Frames that have a keyframe keep it."""
        taken = {keyframe.time for keyframe in self.keyframes}
        return self.with_keyframes(Keyframe(time=time) for time in times if time not in taken)

    def with_restored(self, restored: Keyframe) -> Self:
        """Unless the user removed that keyframe, or imported a picture for it, while the upscaler ran."""
        present = self.keyframe_at(restored.time)
        return self.with_keyframes([restored]) if present and not present.imported else self

    def without_keyframe(self, time: Fraction) -> Self:
        return self.but(keyframes=[keyframe for keyframe in self.keyframes if keyframe.time != time])

    def only_imported(self) -> Self:
        return self.but(keyframes=[keyframe for keyframe in self.keyframes if keyframe.imported])


class Document(Record):
    version: int = VERSION
    source: str  # relative to the project's folder if the film is kept there, otherwise absolute
    cuts: tuple[Fraction, ...] | None = None  # None until the film has been analyzed
    take: Take = Take()  # what the user is working on
    propagated: Take | None = None  # the last take to be rendered whole, shown while `take` is not
