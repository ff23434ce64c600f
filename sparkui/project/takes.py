"""A take: everything that the user chooses about a result.

Shots and keyframes are anchored by the source's timestamps, which outlast any change in how frames are numbered.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from typing import Self

from pydantic import Field, field_validator

from engines.errors import UserError
from sparkui.project.grade import Grade
from sparkui.project.keyframes import Keyframe, UpscaleSpec, Version
from sparkui.project.records import Record
from sparkui.project.regions import Region
from sparkui.project.settings import Settings, Shot


class Take(Record):
    settings: Settings = Settings()
    grade: Grade = Grade()
    shots: dict[Fraction, Shot] = Field(default_factory=dict)  # by their starts; the first may be left out
    keyframes: dict[Fraction, Keyframe] = Field(default_factory=dict)
    regions: dict[int, Region] = Field(default_factory=dict)  # by number; a later one lies over an earlier

    @field_validator("shots", "keyframes", "regions")
    @classmethod
    def _in_order(cls, records: dict[Fraction, Record]) -> dict[Fraction, Record]:
        order = [*map(float, records)]  # fractions are slow to compare and to hash
        return records if order == sorted(order) else dict(sorted(records.items(), key=lambda item: float(item[0])))

    def with_settings(self, **changes: object) -> Self:
        """Return a copy with other settings. A new `sharpen` resets upscaled keyframes, to match other frames."""
        changed = self.replace(settings=self.settings.replace(**changes))
        return changed if changed.settings.sharpen == self.settings.sharpen else changed.reset_upscaled()

    def with_options(self, model: str, values: Mapping[str, object]) -> Self:
        options = self.settings.options
        return self.with_settings(options=options | {model: {**options.get(model, {}), **values}}) if values else self

    def with_shot(self, start: Fraction, **changes: object) -> Self:
        return self.replace(shots=self.shots | {start: self.shots.get(start, Shot()).replace(**changes)})

    def with_guidance_throughout(self, guidance: float) -> Self:
        shots = {start: shot.replace(guidance=None) for start, shot in self.shots.items()}
        return self.replace(shots=shots).with_settings(guidance=guidance)

    def with_cuts(self, times: Iterable[Fraction]) -> Self:
        """Return a copy with cuts added. Both parts of a shot keep its settings."""
        starts, shots = list(self.shots), [Shot(), *self.shots.values()]
        return self.replace(shots=self.shots | {time: shots[bisect_right(starts, time)] for time in times})

    def with_cut_moved(self, old: Collection[Fraction], new: Fraction | None) -> Self:
        """Return a copy with the cut at `old` moved to `new`. None removes it, with the later shot's settings."""
        moved = {new if start in old else start: shot for start, shot in self.shots.items()}
        return self.replace(shots={start: shot for start, shot in moved.items() if start is not None})

    def with_keyframe(self, time: Fraction, change: Callable[[Keyframe], Keyframe]) -> Self:
        """Return a copy with `change` applied to the keyframe at `time`, which is added if there is none."""
        return self.replace(keyframes=self.keyframes | {time: change(self.keyframes.get(time, Keyframe()))})

    def with_version_chosen(self, time: Fraction, picture: str) -> Self:
        versions = self.keyframes.get(time, Keyframe()).versions
        if all(version.picture != picture for version in versions):
            raise UserError("That version has been undone. Choose another.")
        return self.with_keyframe(time, lambda keyframe: keyframe.replace(picture=picture))

    def region(self, number: int) -> Region:
        if number not in self.regions:
            raise UserError("That region has been removed. Choose another.")
        return self.regions[number]

    def with_region(self, number: int, region: Region | None) -> Self:
        """Return a copy with the region added or replaced. None removes it."""
        return self.replace(regions={at: each for at, each in (self.regions | {number: region}).items() if each})

    def with_picks(self, times: Iterable[Fraction]) -> Self:
        """Return a copy with an empty keyframe at each of `times` that has none."""
        return self.replace(keyframes=dict.fromkeys(times, Keyframe()) | self.keyframes)

    def with_restored(self, versions: Mapping[Fraction, Version], before: "Take") -> Self:
        """Return a copy with the versions added, except to keyframes that have been changed since `before`."""

        def chosen(take: Take, time: Fraction) -> list[str | None]:
            return [take.keyframes[time].picture] if time in take.keyframes else []

        return self._with_versions({t: each for t, each in versions.items() if chosen(self, t) == chosen(before, t)})

    def with_awaited_versions(
        self, versions: Mapping[Fraction, Version], spec_of: Callable[[Settings, Keyframe], UpscaleSpec]
    ) -> Self:
        """Return a copy with those of the versions that a keyframe is waiting for under this take's settings."""
        awaited = {at: spec_of(self.settings, self.keyframes[at]) for at in self.waiting() if at in versions}
        return self._with_versions({time: each for time, each in versions.items() if each.origin == awaited.get(time)})

    def _with_versions(self, versions: Mapping[Fraction, Version]) -> Self:
        changed = {time: self.keyframes.get(time, Keyframe()).with_version(each) for time, each in versions.items()}
        return self.replace(keyframes=self.keyframes | changed)

    def without_keyframes(self, times: Collection[Fraction]) -> Self:
        return self.replace(keyframes={at: keyframe for at, keyframe in self.keyframes.items() if at not in times})

    def user_made_only(self) -> Self:
        return self.replace(keyframes={time: each for time, each in self.keyframes.items() if each.holds_users_work})

    def reset_upscaled(self, where: Callable[[Fraction], bool] = lambda _: True) -> Self:
        """Return a copy in which the upscaled keyframes wait for the upscaler again."""
        made = {at: each.replace(picture=None) for at, each in self.keyframes.items() if each.is_upscaled and where(at)}
        return self.replace(keyframes=self.keyframes | made)

    def waiting(self) -> list[Fraction]:
        return [time for time, keyframe in self.keyframes.items() if keyframe.needs_upscale(self.settings.scale)]
