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

from engines.imaging.pixels import Picture
from sparkui.common.files import atomic_folder, discard, is_complete
from sparkui.common.progress import Progress, Report
from sparkui.export.encoding import Encoding
from sparkui.export.pictures import delivered_pictures
from sparkui.export.timing import Moment, delivered_count, delivered_timing, list_moments
from sparkui.film.storage import UNFINISHED, claim
from sparkui.media.writing import write_frames, write_video
from sparkui.render.estimate import BYTES_A_PIXEL
from sparkui.render.plan import Plan
from sparkui.render.segment import Segment

PART_FRAMES = 240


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
    """Encodes parts in order, one at a time, on a thread of its own."""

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
        self._frames, self._written = sum(len(part.frames) for part in self._unwritten), 0
        self._thread, self._stopped = ThreadPoolExecutor(1), False
        self._writing: Future[None] | None = None

    def needed(self) -> list[Segment]:
        return [segment for part in self._unwritten for segment in part.segments]

    def close(self) -> None:
        self._stopped = True
        self._thread.shutdown()

    def finish(self, report: Report) -> None:
        """Encode the remaining parts, once all segments are rendered."""
        before = self._written
        left = self._frames - before
        self.keep_up(
            lambda: report(Progress("Encoding", self._written - before, left, resumable=True)), to_the_end=True
        )

    def keep_up(self, waiting: Callable[[], None], to_the_end: bool = False) -> None:
        """Start the parts that can be made. It waits for all but the last, so that segments never pile up."""
        while self._unwritten:
            if not self._writing:
                if not (to_the_end or self._is_ready(0)):
                    return
                self._writing = self._thread.submit(self._write, self._unwritten[0])
            if not (to_the_end or self._writing.done() or self._is_ready(1)):
                return
            while wait([self._writing], timeout=0.2).not_done:
                waiting()
            self._writing.result()
            self._writing = None
            self._unwritten.popleft()

    def _is_ready(self, place: int) -> bool:
        return place < len(self._unwritten) and all(each.is_ready for each in self._unwritten[place].segments)

    def _write(self, part: Part) -> None:
        encoding, source = self._encoding, self._timing.timing_of(part.frames)
        size = encoding.delivery.frame_size(self._plan.size)
        with atomic_folder(part.path) as folder:
            if encoding.codec:
                write_video(folder / part.video(encoding).name, self._pictures(part), size, source, encoding.codec)
            else:
                write_frames(folder, self._pictures(part), source.deep, encoding.suffix)

    def _pictures(self, part: Part) -> Iterator[Picture]:
        for picture in delivered_pictures(self._plan, self._encoding.delivery, part.moments, part.frames.start):
            if self._stopped:
                raise CancelledError
            yield picture
            self._written += 1
