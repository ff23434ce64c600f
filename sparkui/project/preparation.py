"""The preparation that the user has chosen. A part that is switched off keeps its setting."""

from collections.abc import Callable
from fractions import Fraction
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field

from engines.imaging.pixels import Box
from sparkui.media.transform import REPAIRS, RepairName
from sparkui.project.records import Record

PartName = Literal["trim", "crop", RepairName]
PARTS: tuple[PartName, ...] = get_args(PartName)
Strength = Annotated[float, Field(gt=0, le=1)]


class RepairSettings(Record):
    on: tuple[PartName, ...] = ()
    deflicker: Strength = 0.5
    dust: Strength = 0.5
    steady: Strength = 0.5
    scratches: Strength = 0.5
    denoise: Strength = 0.5
    deblock: Strength = 0.5

    def with_enabled(self, part: PartName, on: bool) -> Self:
        return self.replace(on=[each for each in PARTS if (on if each == part else each in self.on)])

    def with_value(self, part: PartName, value: object) -> Self:
        """Return a copy with that part set to `value` and switched on."""
        return self.with_enabled(part, True).replace(**{part: value})

    @property
    def strengths(self) -> dict[str, Any]:
        """Those of the repairs that are on."""
        return {part: getattr(self, part) for part in REPAIRS if part in self.on}


class ShotPreparation(Record):
    """What is set apart for one shot. It has its own ends, since cuts belong to a take and preparation does not."""

    end: Fraction | None = None  # the time of the next shot's first frame, or None at the film's end
    own: RepairSettings | None = None  # in place of the film's
    protected: str | None = None  # a PNG mask of the whole unprepared frame, where nothing is cleaned


class PreparationSettings(RepairSettings):
    trim: tuple[Fraction, Fraction] | None = None  # the times of the first and last frames to keep
    crop: Box | None = None  # in the pixels of the upright source
    shots: dict[Fraction, ShotPreparation] = Field(default_factory=dict)  # by their starts; none overlap

    @property
    def kept_box(self) -> Box | None:
        return self.crop if "crop" in self.on else None

    @property
    def is_repaired(self) -> bool:
        return bool(self.strengths) or any(shot.own and shot.own.strengths for shot in self.shots.values())

    def shot_at(self, time: Fraction) -> ShotPreparation:
        found = (shot for start, shot in self.shots.items() if start <= time and (shot.end is None or time < shot.end))
        return next(found, ShotPreparation())

    def repairs_at(self, time: Fraction) -> RepairSettings:
        """Return the repairs of the shot at that time: its own, or else the film's."""
        film = {part: getattr(self, part) for part in REPAIRS}
        return self.shot_at(time).own or RepairSettings(on=tuple(part for part in REPAIRS if part in self.on), **film)

    def effect_at(self, time: Fraction) -> object:
        """Return a value that changes whenever the picture at that time does."""
        return self.kept_box, self.repairs_at(time).strengths, self.shot_at(time).protected

    def with_shot(self, start: Fraction, end: Fraction | None, changed: ShotPreparation) -> Self:
        """Return a copy in which the frames from `start` to `end` have those settings, and the others keep theirs."""
        shots = {start: changed.replace(end=end)} if changed.own or changed.protected else {}
        for first, shot in self.shots.items():
            if first < start:
                shots[first] = shot.replace(end=start if shot.end is None else min(shot.end, start))
            if end is not None and (shot.end is None or shot.end > end):
                shots[max(first, end)] = shot
        return self.replace(shots=dict(sorted(shots.items())))

    def with_cut_moved(self, moved: Callable[[Fraction], Fraction]) -> Self:
        ends = ((moved(start), shot.end and moved(shot.end), shot) for start, shot in self.shots.items())
        return self.replace(shots={at: shot.replace(end=end) for at, end, shot in ends if end is None or at < end})
