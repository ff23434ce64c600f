"""The source: the user's film as numbered frames with timestamps."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path

from engines.imaging.pixels import Box, Picture, Size
from sparkui.media.clock import Clock
from sparkui.media.timecode import Timecode
from sparkui.media.transform import Fields, FrameTransform
from sparkui.media.watched_file import WatchedFile

UNSPECIFIED = 2  # in each of FFmpeg's color tags
BT709, BT2020 = 1, 9  # among its primaries; the first is a transfer curve too
PQ, HLG = 16, 18  # its transfer curves for HDR


@dataclass(frozen=True)
class ColorTags:
    """FFmpeg's numbers for what the RGB values mean. Restoring does not change that, so they pass to the export."""

    primaries: int = UNSPECIFIED
    transfer: int = UNSPECIFIED

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    def in_full(self) -> "ColorTags":
        """Return the tags with what players assume in place of any that is missing, so that none need guess."""
        assumed = BT2020 if self.is_hdr else BT709
        primaries = assumed if self.primaries in (0, UNSPECIFIED) else self.primaries
        return ColorTags(primaries, BT709 if self.transfer in (0, UNSPECIFIED) else self.transfer)


@dataclass(frozen=True)
class SoundSource:
    """The file with a source's sound, subtitles and chapters."""

    file: WatchedFile
    origin: Fraction  # the time of the first frame, on that file's clock
    has_sound: bool
    seconds: Fraction | None = None  # that are wanted from there, if not all
    clock: Clock = field(default_factory=Clock)


@dataclass(frozen=True, eq=False)
class Source:
    """A film as numbered frames, with their times and a way to decode them."""

    path: Path
    files: tuple[WatchedFile, ...]  # that hold its frames
    fingerprint: str
    times: tuple[Fraction, ...]  # when each frame is shown, in seconds
    # The times by which the user's work names each frame. They are `times`, except that they stay as they were when
    # a folder is given another rate, or a clock that jumps is mended.
    anchors: tuple[Fraction, ...]
    rate: Fraction  # nominal: `times` is the truth
    deep: bool  # more than 8 bits
    transform: FrameTransform
    decode: Callable[[int], Iterator[Picture]]  # prepared frames, from the given one to the last
    find_frame: Callable[[Fraction], int] | None = None  # of an anchor, where that is not the nearest frame
    iframes: tuple[int, ...] = ()
    color: ColorTags = ColorTags()
    sound_source: SoundSource | None = None
    timecode: Timecode | None = None
    pixel_shape: Fraction = Fraction(1)  # as stored: width over height
    found_fields: Fields = "progressive"  # whatever the user has chosen instead
    notes: tuple[str, ...] = ()  # what the user should know of it
    damaged: set[Fraction] = field(default_factory=set)  # the times of bad frames, added to as they are read
    inspect: Callable[[], list[str]] = list  # more notes, once all frames have been read; it may take a while
    changed: set[Path] = field(default_factory=set)  # pictures that were found changed, so it must be opened again

    def __len__(self) -> int:
        return len(self.times)

    @property
    def size(self) -> Size:
        part = self.transform.box or self.transform.repairs.crop
        return part.size if part else self.transform.size

    @property
    def seconds(self) -> Fraction:
        return self.times[-1] - self.times[0] + 1 / self.rate

    @property
    def has_sound(self) -> bool:
        return bool(self.sound_source and self.sound_source.has_sound)

    @cached_property
    def _anchor_seconds(self) -> list[float]:
        """The anchors as floats, because fractions are slow to compare."""
        return [float(anchor) for anchor in self.anchors]

    def read(self, frames: range) -> Iterator[Picture]:
        yield from islice(self.decode(frames.start), len(frames))

    def frame(self, index: int) -> Picture:
        return next(self.read(range(index, index + 1)))

    def boxed(self, box: Box) -> "Source":
        transform = replace(self.transform, box=box)
        return replace(self, transform=transform, decode=lambda start: map(box.crop, self.decode(start)))

    def timing_of(self, frames: range) -> "Source":
        """Return a source with the times, sound and timecode of only those frames, for writing them."""
        if len(frames) == len(self):
            return self
        times, sound_source = self.times[frames.start : frames.stop], self.sound_source
        end = self.times[frames.stop] if frames.stop < len(self) else times[-1] + 1 / self.rate
        if sound_source:
            origin = sound_source.origin + times[0] - self.times[0]
            sound_source = replace(sound_source, origin=origin, seconds=end - times[0])
        timecode = self.timecode and self.timecode.later(round((times[0] - self.times[0]) * self.rate))
        return replace(self, times=times, sound_source=sound_source, timecode=timecode)

    def frame_at(self, anchor: Fraction) -> int:
        """Return the frame nearest to an anchor, so that work stays on its picture when fields are handled otherwise.

        A second field lies midway between two frames, and belongs to the earlier.
        """
        if self.find_frame:
            return self.find_frame(anchor)
        seconds, wanted = self._anchor_seconds, float(anchor)
        after = min(bisect_left(seconds, wanted), len(self) - 1)
        return after - 1 if after and wanted - seconds[after - 1] < 1.001 * (seconds[after] - wanted) else after


def spread(frames: range, count: int) -> list[int]:
    """Return the middles of `count` equal parts of the frames, or fewer if there are not so many."""
    return sorted({frames[(2 * each + 1) * len(frames) // (2 * count)] for each in range(count)})
