"""What a project's JSON document holds. docs/projects.md describes the format."""

from collections.abc import Callable
from fractions import Fraction
from itertools import count
from typing import Annotated, Literal, Self

from pydantic import Field

from engines.errors import UserError
from engines.pixels import Box, Size
from sparkui.project.preparing import Preparing
from sparkui.project.records import Record
from sparkui.project.takes import Take

VERSION = 2
LONGEST_NAME = 40

Rate = Annotated[Fraction, Field(gt=0, le=1000)]


class Reading(Record):
    """How the source is to be read. Each is None where SparkUI decides."""

    fields: Literal["progressive", "top", "bottom", "telecine"] | None = None
    fps: Rate | None = None  # this and the rest are for a folder of pictures
    anchor_fps: Rate | None = None  # at which the document's times count, where that is not `fps`
    sound: str | None = None
    sound_offset: Fraction = Fraction(0)  # seconds from the first frame to the sound's start


class Seen(Record):
    """The source as it was last found."""

    name: str  # stands for it in the cache, wherever it is moved
    fingerprint: str  # of its files' names, sizes and times
    sha256: str | None = None  # once it has been analyzed
    size: Size | None = None


class Document(Record):
    version: int = VERSION
    source: str  # relative to the project's folder if the film is kept there, otherwise absolute
    seen: Seen | None = None
    reading: Reading = Reading()
    preparation: Preparing = Preparing()
    truth: str | None = None  # like `source`: a film to score results against
    analyzed: bool = False  # the cuts that were found have been added to the takes
    mark_in: Fraction | None = None
    mark_out: Fraction | None = None  # of the last frame that is included
    box: Box | None = None  # for previews, in the cropped source's pixels
    format: str = ".mp4 h264"  # that the app exports: a suffix and a codec
    take: Take = Take()  # what the user is working on
    takes: dict[str, Take] = Field(default_factory=dict)  # kept, by name
    propagated: Take | None = None  # a take that has been rendered, shown where `take` is not

    def with_every_take(self, change: Callable[[Take], Take]) -> Self:
        return self.but(take=change(self.take), takes={name: change(take) for name, take in self.takes.items()})

    def with_fields(self, fields: str | None) -> Self:
        """The upscaler's pictures were made from other frames, and so wait for it again."""
        return self.but(reading=self.reading.but(fields=fields)).with_every_take(Take.remade)

    def with_preparation(self, preparation: Preparing) -> Self:
        """If it changes the picture, the upscaler's wait for it again. The preview's box lay in the old crop."""
        before, after = self.preparation.repairs, preparation.repairs
        changed = self.but(preparation=preparation, box=self.box if before.get("crop") == after.get("crop") else None)
        return changed if before == after else changed.with_every_take(Take.remade)

    def with_rate(self, old: Fraction, new: Fraction) -> Self:
        """Of a folder of pictures. Times go on counting at its first rate, so no work moves, nor a running job's."""
        return self.but(reading=self.reading.but(fps=new, anchor_fps=self.reading.anchor_fps or old))

    def fitted_to(self, size: Size) -> Self:
        """For a source that has been replaced by one of another size. A crop that cannot be scaled to it is removed."""
        old = (self.seen and self.seen.size) or size

        def fitted(crop: Box | None) -> Box | None:
            return crop.scaled(old, size) if crop and crop.is_within(old) else None

        def refitted(take: Take) -> Take:
            keyframes = {
                time: each.but(
                    versions=[v.but(framing=v.framing.but(crop=fitted(v.framing.crop))) for v in each.versions]
                )
                for time, each in take.keyframes.items()
            }
            return take.but(keyframes=keyframes)

        crop = self.preparation.crop
        if old == size and (not crop or crop.is_within(size)):
            return self
        return self.but(preparation=self.preparation.but(crop=fitted(crop)), box=None).with_every_take(refitted)

    def with_mark_in(self, time: Fraction) -> Self:
        """An out point before it is cleared, as in any editor."""
        return self.but(mark_in=time, mark_out=None if self.mark_out is None or self.mark_out < time else self.mark_out)

    def with_mark_out(self, time: Fraction) -> Self:
        return self.but(mark_out=time, mark_in=None if self.mark_in is None or self.mark_in > time else self.mark_in)

    def keeping_take(self, name: str = "") -> Self:
        return self.but(takes=self.takes | {self._unused(name): self.take})

    def returning_to(self, name: str) -> Self:
        """Work that is in no kept take is kept first."""
        wanted = self.kept(name)
        return (self if self.take in self.takes.values() else self.keeping_take()).but(take=wanted)

    def renaming_take(self, name: str, new: str) -> Self:
        self.kept(name)
        return self.but(takes={self._unused(new) if each == name else each: take for each, take in self.takes.items()})

    def without_take(self, name: str) -> Self:
        return self.but(takes={each: take for each, take in self.takes.items() if each != name})

    def kept(self, name: str) -> Take:
        if name not in self.takes:
            raise UserError(f"There is no take named {name}. Choose one from the Takes tab.")
        return self.takes[name]

    def _unused(self, name: str) -> str:
        name = " ".join(name.split())
        if name in self.takes:
            raise UserError(f"There is a take named {name} already. Choose another name.")
        if len(name) > LONGEST_NAME:
            raise UserError(f"A take's name can have {LONGEST_NAME} characters. Choose a shorter one.")
        return name or next(f"Take {n}" for n in count(len(self.takes) + 1) if f"Take {n}" not in self.takes)
