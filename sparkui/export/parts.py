"""An export is encoded in parts as their segments are rendered, and the parts are joined at the end.

So its segments need not all be kept at once, and one that is interrupted or made again encodes only what it lacks.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from itertools import groupby
from math import prod
from pathlib import Path
from threading import Event

from engines.imaging.pixels import Picture
from sparkui.common.files import atomic_folder, discard, is_complete
from sparkui.export.encoding import Encoding
from sparkui.export.pictures import delivered_pictures
from sparkui.export.timing import Moment, delivered_count, delivered_timing, list_moments
from sparkui.film.storage import UNFINISHED, claim
from sparkui.media.writing import write_frames, write_video
from sparkui.render.estimate import BYTES_A_PIXEL
from sparkui.render.plan import Plan
from sparkui.render.segment import Segment

PART_FRAMES = 240
MOST_BEHIND = 66  # frames


@dataclass(frozen=True)
class Part:
    """A run of delivered frames that is encoded by itself, with the segments that they are made from."""

    path: Path  # a folder, which exists only once it is complete
    frames: range  # among those that are delivered
    moments: list[Moment]
    segments: list[Segment]

    def video(self, encoding: Encoding) -> Path:
        return self.path / f"video{encoding.suffix}"


def lay_out_parts(plan: Plan, encoding: Encoding) -> list[Part]:
    """Return the plan's parts. They lie on a fixed grid, so that an edit changes only those that it touches."""
    parts, delivery, first = [], encoding.delivery, 0
    written_as = replace(encoding, delivery=delivery.replace(timecode=None)), plan.film.source.rate
    for _, group in groupby(list_moments(plan, delivery), key=lambda moment: moment.frame // PART_FRAMES):
        moments = list(group)
        used = range(moments[0].frame, moments[-1].frame + 1 + bool(moments[-1].share))
        segments = plan.within(used)
        pixels = [plan.finished_key(segment) for segment in segments]
        place = plan.frames if delivery.reel or delivery.rate else None  # which moves the wipe, and new frames' grain
        path = plan.film.cached("parts", pixels, used, place, written_as, frames=used)
        parts.append(Part(path, range(first, first := first + len(moments)), moments, segments))
    return parts


def export_size(plan: Plan, encoding: Encoding) -> int:
    """Estimate the bytes of disk that an export takes. Its parts and the joined film are there together."""
    source, delivery, codec = plan.film.source.timing_of(plan.frames), encoding.delivery, encoding.codec
    if codec and codec.takes_bitrate and delivery.bitrate:
        return int(2 * source.seconds * delivery.bitrate * 1e6 / 8)
    each = codec.bytes_a_pixel if codec else BYTES_A_PIXEL[source.deep]
    return int(2 * delivered_count(source, delivery) * prod(delivery.frame_size(plan.size)) * each)


def claim_parts(plan: Plan, encoding: Encoding, parts: list[Part]) -> None:
    """Protect the parts from eviction until the same export claims others, even if its take is edited meanwhile."""
    name = plan.film.cached("claims", encoding.format, plan.frames, plan.scale, frames=range(0)).name
    claim(plan.film.cache, [part.path for part in parts], f"{UNFINISHED}-{name}")


class PartWriter:
    """Encodes parts in order, on a thread of its own, each frame as soon as it is rendered."""

    def __init__(self, encoding: Encoding, plan: Plan) -> None:
        self._plan, self._encoding, self.size = plan, encoding, export_size(plan, encoding)
        timing = delivered_timing(plan.film.source.timing_of(plan.frames), encoding.delivery)
        self._timing = replace(timing, sound_source=None, timecode=None)
        for shot in plan.shots:
            plan.grading(shot.frames.start).check()
        claim_parts(plan, encoding, parts := lay_out_parts(plan, encoding))
        self._unwritten = deque(part for part in parts if not is_complete(part.path, thorough=True))
        for part in (each for each in self._unwritten if each.path.exists()):
            discard(part.path)
        self.frames, self.written = sum(len(part.frames) for part in self._unwritten), 0
        self.seconds_a_frame = encoding_seconds(plan, encoding)
        self._thread, self._stopped, self._all_rendered = ThreadPoolExecutor(1), Event(), False
        self._writing: Future[None] | None = None
        self._reading: int | None = None  # the film's frame that is being encoded, unless it is being waited for

    def needed(self) -> list[Segment]:
        return [segment for part in self._unwritten.copy() for segment in part.segments]

    def close(self) -> None:
        self._stopped.set()
        self._thread.shutdown()

    def finish(self, waiting: Callable[[], None]) -> None:
        """Wait for the remaining parts, once all segments are rendered."""
        self._all_rendered = True
        self._wait_while(lambda: True, waiting)

    def keep_up(self, next_frame: int, waiting: Callable[[], None]) -> None:
        """Wait while encoding is far behind the frame that is to be rendered next, so that segments never pile up."""
        self._wait_while(lambda: (at := self._reading) is not None and next_frame - at > MOST_BEHIND, waiting)

    def _wait_while(self, holds: Callable[[], bool], waiting: Callable[[], None]) -> None:
        self._writing = self._writing or self._thread.submit(self._write_all)
        while holds() and wait([self._writing], timeout=0.1).not_done:
            waiting()
        if self._writing.done():
            self._writing.result()

    def _write_all(self) -> None:
        encoding, size = self._encoding, self._encoding.delivery.frame_size(self._plan.size)
        while self._unwritten:
            source = self._timing.timing_of((part := self._unwritten[0]).frames)
            with atomic_folder(part.path) as folder:
                if encoding.codec:
                    write_video(folder / part.video(encoding).name, self._pictures(part), size, source, encoding.codec)
                else:
                    write_frames(folder, self._pictures(part), source.deep, encoding.suffix)
            self._unwritten.popleft()

    def _pictures(self, part: Part) -> Iterator[Picture]:
        moments = map(self._once_rendered, part.moments)
        for picture in delivered_pictures(self._plan, self._encoding.delivery, moments, part.frames.start):
            yield picture
            self.written += 1

    def _once_rendered(self, moment: Moment) -> Moment:
        segments, pause = self._plan.within(range(moment.frame, moment.frame + 1 + bool(moment.share))), 0.0
        while not self._stopped.wait(pause):
            if self._all_rendered or all(each.is_ready for each in segments):
                self._reading = moment.frame
                return moment
            self._reading, pause = None, 0.05
        raise CancelledError


def encoding_seconds(plan: Plan, encoding: Encoding) -> float:
    """Return how long a delivered frame takes to finish and encode, on the machine that paces are measured against."""
    delivery, deep = encoding.delivery, plan.film.source.deep
    extras = delivery.interpolate * 110 + delivery.reel * 25 + (not plan.grading(plan.frames.start).is_neutral) * 20
    nanoseconds = encoding.codec.nanoseconds if encoding.codec else 18 * (1 + 2 * deep)
    return 1e-9 * (prod(delivery.frame_size(plan.size)) * nanoseconds + prod(plan.size) * (10 + 8 * deep + extras))
