"""The source: the user's film as numbered frames with timestamps."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from engines.pixels import Picture, Size
from sparkui.media.prepare import Preparation

UNSPECIFIED = 2  # in each of FFmpeg's color tags


@dataclass(frozen=True)
class ColorTags:
    """FFmpeg's numbers for what the RGB values mean. Restoring does not change that, so they pass to the export."""

    primaries: int = UNSPECIFIED
    transfer: int = UNSPECIFIED


@dataclass(frozen=True, eq=False)
class Source:
    path: Path
    fingerprint: str
    times: tuple[Fraction, ...]  # when each frame is shown, in seconds on the file's own clock
    rate: Fraction  # nominal: `times` is the truth
    deep: bool  # more than 8 bits
    preparation: Preparation
    decode: Callable[[int], Iterator[Picture]]  # unprepared frames, from the given one to the last
    iframes: tuple[int, ...] = ()
    color: ColorTags = ColorTags()
    has_sound: bool = False

    def __len__(self) -> int:
        return len(self.times)

    @property
    def size(self) -> Size:
        return self.preparation.crop.size if self.preparation.crop else self.preparation.size

    @cached_property
    def seconds(self) -> list[float]:
        """The times, for searching: fractions are slow to compare."""
        return [float(time) for time in self.times]

    def read(self, frames: range) -> Iterator[Picture]:
        for _, picture in zip(frames, self.decode(frames.start), strict=False):
            yield self.preparation.apply(picture)

    def frame(self, index: int) -> Picture:
        return next(self.read(range(index, index + 1)))

    def frame_at(self, time: Fraction) -> int:
        """The first frame shown at or after `time`, or else the last."""
        return min(bisect_left(self.seconds, float(time)), len(self) - 1)
