"""A take: everything that the user chooses about a result.

Shots and keyframes are anchored by the source's timestamps, which outlast any change in how frames are numbered.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from typing import Annotated, Any, Self

from pydantic import Field, field_validator

from engines.contract import SCALES, Tunable
from engines.devices import Dtype
from engines.errors import UserError
from sparkui.project.keyframes import Keyframe, Made, Share, Version
from sparkui.project.records import Record

Guidance = Annotated[float, Field(ge=0, le=4)]


class Shot(Record):
    """Where a shot departs from the take's settings."""

    engine: str | None = None
    guidance: Guidance | None = None


class Settings(Record):
    engine: str = "auto"
    model: str | None = None  # where the engine's weights are, if not in the models folder
    options: dict[str, dict[str, Any]] = Field(default_factory=dict)  # by engine or upscaler, so that none is lost
    upscaler: str = "auto"
    strength: Share = 1.0  # of the upscaler's picture, mixed with the source's
    scale: int = Field(default=max(SCALES), ge=min(SCALES), le=max(SCALES))
    guidance: Guidance = 1.0
    sharpen: Share = 0.0  # for the engine and the upscaler alike, where they have that option
    color_only: bool = False
    match_color: bool = False
    mix: Share = 0.0  # these two finish the result as it is read, and so cost no render
    grain: Share = 0.0
    dtype: Dtype | None = None
    raw: bool = False

    def options_of(self, model: Tunable) -> dict[str, Any]:
        shared = {"sharpen": self.sharpen} if self.sharpen and "sharpen" in model.options.model_fields else {}
        return self.options.get(model.name, {}) | shared

    def for_shot(self, shot: Shot) -> Self:
        own = shot.model_dump(exclude_none=True)
        if shot.engine not in (None, self.engine):
            own |= {"model": None, "dtype": None}  # they were chosen for the other engine
        return self.but(**own)


class Take(Record):
    settings: Settings = Settings()
    shots: dict[Fraction, Shot] = Field(default_factory=dict)  # by their starts; the first may be left out
    keyframes: dict[Fraction, Keyframe] = Field(default_factory=dict)

    @field_validator("shots", "keyframes")
    @classmethod
    def _in_order(cls, by_time: dict[Fraction, Record]) -> dict[Fraction, Record]:
        return {time: by_time[time] for time in sorted(by_time)}

    def with_settings(self, **changes: object) -> Self:
        """The upscaler's pictures must be as sharp as the frames around them, so `sharpen` has them made again."""
        changed = self.but(settings=self.settings.but(**changes))
        return changed if changed.settings.sharpen == self.settings.sharpen else changed.remade()

    def with_options(self, model: str, values: Mapping[str, object]) -> Self:
        options = self.settings.options
        return self.with_settings(options=options | {model: {**options.get(model, {}), **values}}) if values else self

    def with_shot(self, start: Fraction, **changes: object) -> Self:
        return self.but(shots=self.shots | {start: self.shots.get(start, Shot()).but(**changes)})

    def with_guidance_throughout(self, guidance: float) -> Self:
        shots = {start: shot.but(guidance=None) for start, shot in self.shots.items()}
        return self.but(shots=shots).with_settings(guidance=guidance)

    def with_cuts(self, times: Iterable[Fraction]) -> Self:
        """Both parts of a shot keep its settings."""
        starts, shots = list(self.shots), [Shot(), *self.shots.values()]
        return self.but(shots=self.shots | {time: shots[bisect_right(starts, time)] for time in times})

    def with_cut_moved(self, old: Collection[Fraction], new: Fraction | None) -> Self:
        """`old` are all the times at its frame. To None removes it, and the joined shot has the earlier's settings."""
        moved = {new if start in old else start: shot for start, shot in self.shots.items()}
        return self.but(shots={start: shot for start, shot in moved.items() if start is not None})

    def with_keyframe(self, time: Fraction, change: Callable[[Keyframe], Keyframe]) -> Self:
        """A frame that has none gets one first."""
        return self.but(keyframes=self.keyframes | {time: change(self.keyframes.get(time, Keyframe()))})

    def with_version_chosen(self, time: Fraction, picture: str) -> Self:
        versions = self.keyframes.get(time, Keyframe()).versions
        if all(version.picture != picture for version in versions):
            raise UserError("That version has been undone. Choose another.")
        return self.with_keyframe(time, lambda keyframe: keyframe.but(picture=picture))

    def with_picks(self, times: Iterable[Fraction]) -> Self:
        """Frames that have a keyframe keep it."""
        return self.but(keyframes=dict.fromkeys(times, Keyframe()) | self.keyframes)

    def with_restored(self, versions: Mapping[Fraction, Version], before: "Take") -> Self:
        """Leaves alone any keyframe that has been added, removed or given another picture since `before`."""

        def chosen(take: Take, time: Fraction) -> list[str | None]:
            return [take.keyframes[time].picture] if time in take.keyframes else []

        return self._with_versions({t: each for t, each in versions.items() if chosen(self, t) == chosen(before, t)})

    def with_awaited(self, versions: Mapping[Fraction, Version], making: Callable[[Settings, Keyframe], Made]) -> Self:
        """Only those that a keyframe is waiting for, made as this take would make them."""
        awaited = {time: making(self.settings, self.keyframes[time]) for time in self.waiting() if time in versions}
        return self._with_versions({time: each for time, each in versions.items() if each.origin == awaited.get(time)})

    def _with_versions(self, versions: Mapping[Fraction, Version]) -> Self:
        changed = {time: self.keyframes.get(time, Keyframe()).with_version(each) for time, each in versions.items()}
        return self.but(keyframes=self.keyframes | changed)

    def without_keyframes(self, times: Collection[Fraction]) -> Self:
        return self.but(keyframes={at: keyframe for at, keyframe in self.keyframes.items() if at not in times})

    def only_own(self) -> Self:
        return self.but(keyframes={time: each for time, each in self.keyframes.items() if each.holds_users_work})

    def remade(self) -> Self:
        """With all that the upscaler made waiting for it again, under the present settings."""
        made = {time: keyframe.but(picture=None) for time, keyframe in self.keyframes.items() if keyframe.made}
        return self.but(keyframes=self.keyframes | made)

    def waiting(self) -> list[Fraction]:
        return [time for time, keyframe in self.keyframes.items() if keyframe.waits(self.settings.scale)]
