"""An export is encoded in parts as their segments are rendered, and the parts are joined at the end.

So its segments need not all be kept at once, and one that is interrupted or made again encodes only what it lacks.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from engines.pixels import Picture
from sparkui.files import publishing
from sparkui.media.formats import Codec
from sparkui.media.writing import write_frames, write_video
from sparkui.render.plan import Plan, Segment, overlap
from sparkui.render.progress import Progress, Report
from sparkui.render.result import finishing, result_frame
from sparkui.render.storage import UNFINISHED, claim

PART_FRAMES = 240


@dataclass(frozen=True)
class Encoding:
    suffix: str  # of the video, or of each picture
    codec: Codec | None  # None for pictures


@dataclass(frozen=True)
class Part:
    path: Path  # a folder, which exists only once it is complete
    frames: range
    segments: list[Segment]

    def video(self, encoding: Encoding) -> Path:
        return self.path / f"video{encoding.suffix}"


def lay_out_parts(plan: Plan, encoding: Encoding) -> list[Part]:
    """On a fixed grid, so that an edit or a trim changes only the parts that it touches."""
    parts, source = [], plan.film.source
    for start in range(plan.frames.start // PART_FRAMES * PART_FRAMES, plan.frames.stop, PART_FRAMES):
        frames = overlap(range(start, start + PART_FRAMES), plan.frames)
        segments = plan.within(frames)
        pixels = [(segment.path.name, finishing(segment)) for segment in segments]
        parts.append(Part(plan.film.cached("parts", pixels, frames, source.rate, encoding), frames, segments))
    return parts


def claim_parts(plan: Plan, encoding: Encoding, parts: list[Part]) -> None:
    """Until the same export claims others, though its take may have been edited meanwhile."""
    name = plan.film.cached("claims", encoding, plan.frames, plan.scale).name
    claim(plan.film.cache, [part.path for part in parts], f"{UNFINISHED}-{name}")


class PartWriter:
    """Encodes parts in order, one at a time, on a thread of its own."""

    def __init__(self, plan: Plan, encoding: Encoding | None, parts: list[Part]) -> None:
        self._plan, self._encoding = plan, encoding
        self.unwritten = deque(parts)  # the first may be under way
        self._frames, self._written = sum(len(part.frames) for part in parts), 0
        self._thread, self._stopped = ThreadPoolExecutor(1), False
        self._writing: Future[None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped = True
        self._thread.shutdown()

    def finish(self, report: Report) -> None:
        """Once all segments are rendered."""
        before = self._written
        left = self._frames - before
        self.keep_up(lambda: report(Progress("Encoding", self._written - before, left)), to_the_end=True)

    def keep_up(self, waiting: Callable[[], None], to_the_end: bool = False) -> None:
        """Start the parts that can be made. It waits for all but the last, so that segments never pile up."""
        while self.unwritten:
            if not self._writing:
                if not (to_the_end or self._is_ready(0)):
                    return
                self._writing = self._thread.submit(self._write, self.unwritten[0])
            if not (to_the_end or self._writing.done() or self._is_ready(1)):
                return
            while wait([self._writing], timeout=0.2).not_done:
                waiting()
            self._writing.result()
            self._writing = None
            self.unwritten.popleft()

    def _is_ready(self, place: int) -> bool:
        return place < len(self.unwritten) and all(each.path.exists() for each in self.unwritten[place].segments)

    def _write(self, part: Part) -> None:
        plan, encoding = self._plan, self._encoding
        assert encoding
        source = replace(plan.film.source, companion=None, timecode=None).timing_of(part.frames)
        with publishing(part.path) as folder:
            if encoding.codec:
                write_video(folder / part.video(encoding).name, self._pictures(part), plan.size, source, encoding.codec)
            else:
                write_frames(folder, self._pictures(part), source.deep, encoding.suffix)

    def _pictures(self, part: Part) -> Iterator[Picture]:
        for frame in part.frames:
            if self._stopped:
                raise CancelledError
            yield result_frame(self._plan, frame)
            self._written += 1
