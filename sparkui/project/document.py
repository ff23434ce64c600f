"""What a project's JSON document holds. docs/projects.md describes the format."""

from collections.abc import Callable, Collection
from fractions import Fraction
from itertools import count
from typing import Annotated, Self

from pydantic import Field

from engines.errors import UserError
from engines.imaging.pixels import Box, Size
from sparkui.media.transform import Fields, Repeats
from sparkui.project.delivery import Delivery
from sparkui.project.keyframes import Keyframe
from sparkui.project.preparation import PreparationSettings
from sparkui.project.records import Color, Record
from sparkui.project.regions import MOST_SWATCHES, SWATCHES
from sparkui.project.takes import Take

VERSION = 2
LONGEST_NAME = 40

Rate = Annotated[Fraction, Field(gt=0, le=1000)]


class SourceOptions(Record):
    """How the source is to be read. Each is None where SparkUI decides."""

    fields: Fields | None = None
    repeats: Repeats = "keep"
    fps: Rate | None = None  # this and the rest are for a folder of pictures
    anchor_fps: Rate | None = None  # at which the document's times count, where that is not `fps`
    sound: str | None = None
    sound_offset: Fraction = Fraction(0)  # seconds from the first frame to the sound's start


class SourceIdentity(Record):
    """The hashes and size of the source as it was last found."""

    name: str  # stands for it in the cache, wherever it is moved
    fingerprint: str  # of its files' names, sizes and times
    sha256: str | None = None  # once it has been analyzed
    size: Size | None = None


class Document(Record):
    """All that a project saves in project.json."""

    version: int = VERSION
    source: str  # relative to the project's folder if the film is kept there, otherwise absolute
    seen: SourceIdentity | None = None
    reading: SourceOptions = SourceOptions()
    preparation: PreparationSettings = PreparationSettings()
    truth: str | None = None  # like `source`: a film to score results against
    analyzed: bool = False  # the cuts that were found have been added to the takes
    mark_in: Fraction | None = None
    mark_out: Fraction | None = None  # of the last frame that is included
    box: Box | None = None  # for previews, in the cropped source's pixels
    format: str = ".mp4 h264"  # that the app exports: a suffix and a codec
    delivery: Delivery = Delivery()
    swatches: tuple[Color, ...] = SWATCHES
    take: Take = Take()  # what the user is working on
    takes: dict[str, Take] = Field(default_factory=dict)  # kept, by name
    propagated: Take | None = None  # a take that has been rendered, shown where `take` is not

    def with_every_take(self, change: Callable[[Take], Take]) -> Self:
        return self.replace(take=change(self.take), takes={name: change(take) for name, take in self.takes.items()})

    def with_fields(self, fields: str | None) -> Self:
        """Return a copy with that field handling. Upscaled keyframes are reset, as they were of other frames."""
        return self.replace(reading=self.reading.replace(fields=fields)).with_every_take(Take.reset_upscaled)

    def with_preparation(self, preparation: PreparationSettings) -> Self:
        """Return a copy with that preparation. New repairs reset upscaled keyframes, and a new crop the box."""
        before = self.preparation
        changed = self.replace(
            preparation=preparation, box=self.box if before.kept_box == preparation.kept_box else None
        )
        return changed.with_every_take(
            lambda take: take.reset_upscaled(lambda time: before.effect_at(time) != preparation.effect_at(time))
        )

    def with_cut_moved(self, old: Collection[Fraction], new: Fraction) -> Self:
        """Return a copy with a cut of the present take moved, and with it the ends of any shot's own preparation."""
        moved = self.with_preparation(self.preparation.with_cut_moved(lambda time: new if time in old else time))
        return moved.replace(take=moved.take.with_cut_moved(old, new))

    def with_delivery(self, delivery: Delivery, source: Size) -> Self:
        """Return a copy with that delivery. A new size sets the scale, unless work has been done at the present one."""
        is_begun = self.propagated or any(each.holds_users_work for each in self.take.keyframes.values())
        changed = self.replace(delivery=delivery)
        if is_begun or not delivery.height or delivery.picture_size(source) == self.delivery.picture_size(source):
            return changed
        return changed.replace(take=self.take.with_settings(scale=delivery.least_scale(source)))

    def with_rate(self, old: Fraction, new: Fraction) -> Self:
        """Return a copy with a folder's new rate. Anchors go on counting at its first rate, so that no work moves."""
        return self.replace(reading=self.reading.replace(fps=new, anchor_fps=self.reading.anchor_fps or old))

    def fitted_to(self, size: Size) -> Self:
        """Return a copy with its crops scaled to a source of another size. A crop that cannot be scaled is removed."""
        old = (self.seen and self.seen.size) or size

        def fitted(crop: Box | None) -> Box | None:
            return crop.scaled(old, size) if crop and crop.is_within(old) else None

        def refitted(keyframe: Keyframe) -> Keyframe:
            versions = (v.replace(framing=v.framing.replace(crop=fitted(v.framing.crop))) for v in keyframe.versions)
            return keyframe.replace(versions=tuple(versions))

        crop = self.preparation.crop
        if old == size and (not crop or crop.is_within(size)):
            return self
        return self.replace(preparation=self.preparation.replace(crop=fitted(crop)), box=None).with_every_take(
            lambda take: take.replace(keyframes={time: refitted(each) for time, each in take.keyframes.items()})
        )

    def with_swatch(self, color: str | None) -> Self:
        """Return a copy with the color among its swatches. The oldest that the user added makes room."""
        if not color or color in self.swatches:
            return self
        added = (*self.swatches[len(SWATCHES) :], color)[len(SWATCHES) - MOST_SWATCHES :]
        return self.replace(swatches=(*self.swatches[: len(SWATCHES)], *added))

    def with_mark_in(self, time: Fraction) -> Self:
        """Return a copy with that in point. An out point before it is cleared, as in any editor."""
        is_later = self.mark_out is not None and self.mark_out >= time
        return self.replace(mark_in=time, mark_out=self.mark_out if is_later else None)

    def with_mark_out(self, time: Fraction) -> Self:
        is_earlier = self.mark_in is not None and self.mark_in <= time
        return self.replace(mark_out=time, mark_in=self.mark_in if is_earlier else None)

    def with_take_kept(self, name: str = "") -> Self:
        return self.replace(takes=self.takes | {self._unused(name): self.take})

    def with_take_restored(self, name: str) -> Self:
        """Return a copy whose present take is the kept one. A present take that differs from all is kept first."""
        wanted = self.kept(name)
        return (self if self.take in self.takes.values() else self.with_take_kept()).replace(take=wanted)

    def with_take_renamed(self, name: str, new: str) -> Self:
        self.kept(name)
        takes = {self._unused(new) if each == name else each: take for each, take in self.takes.items()}
        return self.replace(takes=takes)

    def without_take(self, name: str) -> Self:
        return self.replace(takes={each: take for each, take in self.takes.items() if each != name})

    def kept(self, name: str) -> Take:
        if name not in self.takes:
            raise UserError(f"There is no take named {name}. Choose one under Takes.")
        return self.takes[name]

    def _unused(self, name: str) -> str:
        name = " ".join(name.split())
        if name in self.takes:
            raise UserError(f"There is a take named {name} already. Choose another name.")
        if len(name) > LONGEST_NAME:
            raise UserError(f"A take's name can have {LONGEST_NAME} characters. Choose a shorter one.")
        return name or next(f"Take {n}" for n in count(len(self.takes) + 1) if f"Take {n}" not in self.takes)
