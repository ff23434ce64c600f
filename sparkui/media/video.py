"""A video file as a source."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from statistics import median_low

import av

from engines.errors import UserError, listed, listed_runs
from engines.imaging.pixels import Picture, Size
from sparkui.common.hashing import fingerprint
from sparkui.media.clock import Clock
from sparkui.media.color import is_deep, to_picture
from sparkui.media.containers import open_stream
from sparkui.media.display import Display, hidden_margins
from sparkui.media.fields import Finding, cadence_changes, find_fields, frame_times, rate_after, whole_frames
from sparkui.media.limits import check_size
from sparkui.media.seeking import RANKS, Decoded, frames_by_count, frames_by_time, make_index
from sparkui.media.source import ColorTags, SoundSource, Source
from sparkui.media.timecode import find_timecode
from sparkui.media.transform import Fields, FrameTransform
from sparkui.media.watched_file import WatchedFile

BOTTOM_FIRST = (3, 5)  # among FFmpeg's field orders
SHORTFALL = 1  # seconds by which a file may end before it says it does
LONGEST_HOLD = 1  # seconds for which a frame may be held beyond its own length without a remark
TRANSPORT_PACKETS = (188, 192, 204)  # in bytes


class _Video:
    """A video file's frames as they are stored, with what has been noticed while reading them."""

    def __init__(self, path: Path) -> None:
        self.file = WatchedFile.of(path)
        with open_stream(path) as (container, stream):
            check_size(path, Size(stream.width, stream.height))
            self.declared_rate = stream.guessed_rate or Fraction(25)
            self.has_sound, self.format = bool(container.streams.audio), container.format.name
            self.bottom_first = stream.codec_context.field_order in BOTTOM_FIRST or stream.name == "dvvideo"
            self.promised_seconds, margins = _promised_seconds(stream), hidden_margins(stream)
            shape = stream.sample_aspect_ratio
            self._container_shape = None if shape == stream.codec_context.sample_aspect_ratio else shape
        self.index = make_index(path, self.declared_rate)
        first = next(frames_by_count(path, self.index, 0))
        self.first, self.display = first.frame, Display.of(first.frame, self._pixel_shape(first), margins)
        self.times = self.index.times(self.declared_rate) if self.index.is_timed else self._counted()
        self.damaged: set[Fraction] = set()
        self.widenings: dict[int, float] = {}  # of the frames whose shape is not the first's

    def frames(self, start: int) -> Iterator[av.VideoFrame]:
        path, index = self.file.path, self.index
        by_time = frames_by_time(path, index, self._note_damage, start)
        decoded = by_time if index.is_timed else frames_by_count(path, index, start)
        try:
            for number, each in enumerate(decoded, start):
                self.file.check()
                stored = Size(each.frame.width, each.frame.height)
                if (widening := self.display.widening(stored, self._pixel_shape(each))) != 1:
                    self.widenings[number] = widening
                yield each.frame
        except (av.FFmpegError, UserError, OSError):
            self.file.check()  # which is the better explanation
            raise

    def anchors(self) -> list[Fraction]:
        """Return the file's own timestamps if they rise, or else counted ones. No repair of the clock moves them."""
        if not (self.index.is_timed and (self.index.clock.recordings or self.index.ranks)):
            return self.times
        own = [self.index.clock.own_time((key or 0) // RANKS * self.index.time_base) for key in self.index.keys]
        return own if all(earlier < later for earlier, later in pairwise(own)) else self._counted()

    def _counted(self) -> list[Fraction]:
        return [number / self.declared_rate for number in range(len(self.index.keys))]

    def _note_damage(self, number: int) -> None:
        self.file.check()
        self.damaged.add(self.times[number])

    def _pixel_shape(self, decoded: Decoded) -> Fraction:
        return self._container_shape or decoded.pixel_shape or Fraction(1)


def open_video(path: Path, fields: Fields | None = None) -> Source:
    if path.stat().st_size == 0:
        raise UserError(f"{path} is empty. Copy or export the film again.")
    try:
        video = _Video(path)
    except (av.FFmpegError, StopIteration) as error:
        raise UserError(f"{path} is not a video, or is damaged or cut short. Copy or export the film again.") from error

    index, first, stored = video.index, video.first, video.times
    rate = _true_rate(video.declared_rate, stored)
    order: Fields = "bottom" if video.bottom_first else "top"
    flagged = Finding(order if first.interlaced_frame else "progressive", order)
    found, order = find_fields(video.frames, len(stored), rate, flagged) if index.is_timed else flagged
    handled = fields or found
    times, anchors = frame_times(stored, rate, handled), video.anchors()

    def shown_at(number: int) -> int:
        return min(bisect_left(times, stored[number]), len(times) - 1)

    def decode(start: int) -> Iterator[Picture]:
        for frame, each in enumerate(whole_frames(video.frames, rate, handled, order, start), start):
            number = bisect_right(stored, times[min(frame, len(times) - 1)]) - 1 if video.widenings else 0
            yield video.display.show(to_picture(each), video.widenings.get(number, 1))

    def inspect() -> list[str]:
        changes = cadence_changes(video.frames, len(stored), rate, flagged, handled) if index.is_timed else {}
        cadences = {shown_at(at): kind for at, kind in changes.items()}
        return list(_changes(path, cadences, map(shown_at, video.widenings)))

    with open_stream(path) as (_, stream):
        timecode = find_timecode(stream, rate, rate_after(rate, handled))
    name = fingerprint([path])
    video.file.check()
    return Source(
        path=path,
        files=(video.file,),
        fingerprint=name,
        times=times,
        anchors=times if anchors is stored else frame_times(anchors, rate, handled),
        rate=rate_after(rate, handled),
        deep=is_deep(first),
        transform=FrameTransform(video.display.size, video.display.quarter_turns, handled),
        decode=decode,
        iframes=tuple(map(shown_at, index.iframes)),
        color=ColorTags(first.color_primaries, first.color_trc),
        sound_source=SoundSource(
            video.file, times[0], video.has_sound, clock=index.clock if index.is_timed else Clock()
        ),
        timecode=timecode,
        pixel_shape=video.display.pixel_shape,
        found_fields=found,
        notes=tuple(_timing_notes(video, rate, times)),
        inspect=inspect,
        damaged=video.damaged,
    )


def _timing_notes(video: _Video, rate: Fraction, times: Sequence[Fraction]) -> Iterator[str]:
    name, recordings = video.file.path.name, video.index.clock.recordings if video.index.is_timed else ()
    seconds = float(video.times[-1] - video.times[0] + 1 / rate)
    is_torn = video.format == "mpegts" and all(video.file.size % size for size in TRANSPORT_PACKETS)
    if not recordings and video.promised_seconds - seconds > SHORTFALL + float(video.times[0]):
        yield f"{name} is cut short: it ends after {seconds:.1f} of its {video.promised_seconds:.1f} seconds."
    elif is_torn or video.index.is_cut_short:
        yield f"{name} is cut short: it breaks off after {seconds:.1f} seconds."
    if joins := [bisect_left(times, recording.start) for recording in recordings[1:]]:
        yield f"The clock of {name} jumps at frames {listed(joins)}. Each recording follows the last, with its sound."
    longest = float(LONGEST_HOLD + 1 / rate)
    if holds := [frame for frame, (one, other) in enumerate(pairwise(map(float, times))) if other - one > longest]:
        yield f"{name} has no picture for over a second after frames {listed(holds)}. Each is held until the next."


def _changes(path: Path, cadences: dict[int, str], reshaped: Iterator[int]) -> Iterator[str]:
    if cadences:
        kinds = listed([f"{kind} near frame {frame}" for frame, kind in cadences.items()])
        yield (
            f"The cadence of {path.name} changes: it is {kinds}. One choice of fields holds for the whole film, "
            "so trim to each part and restore it with its own."
        )
    if frames := sorted(set(reshaped)):
        yield f"{path.name} has another shape at frames {listed_runs(frames, gap=2)}. They are shown between bars."


def _promised_seconds(stream: av.VideoStream) -> float:
    """Return the duration in the header. FFmpeg corrects an AVI's to the file's size, and Matroska's is a tag."""
    if stream.container.format.name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    parts = stream.metadata.get("DURATION", "0").split(":")
    numbers = [float(part) if part.replace(".", "", 1).isdigit() else 0 for part in reversed(parts)]
    return sum(number * 60**place for place, number in enumerate(numbers))


def _true_rate(declared: Fraction, times: Sequence[Fraction]) -> Fraction:
    """Return the frame rate that the timestamps show, since some headers give the field rate or the clock's."""
    if len(times) < 3 or abs(declared * median_low(b - a for a, b in pairwise(times[:500])) - 1) < 0.3:
        return declared
    mean = (len(times) - 1) / (times[-1] - times[0])
    usual = min((round(mean) * pull for pull in (Fraction(1), Fraction(1000, 1001))), key=lambda rate: abs(rate - mean))
    return usual if abs(usual / mean - 1) < 0.002 else mean.limit_denominator(1001)
