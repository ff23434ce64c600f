"""Put one segment through an engine, finish its frames, and store them."""

from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from dataclasses import dataclass, replace
from pathlib import Path
from queue import SimpleQueue

from engines.contract import Request, Restore
from engines.matching import expected_colors, match_color
from engines.pixels import Picture, keep_gray, resize, with_color_of
from sparkui.files import remembering, scratch_beside
from sparkui.media.pictures import read_picture
from sparkui.media.writing import write_frames
from sparkui.render.plan import Plan, Segment


def restore_segment(plan: Plan, segment: Segment, restore: Restore) -> tuple[Request, Iterator[Picture]]:
    settings, box, whole = plan.settings, plan.box, plan.film.source.size.times(plan.settings.scale)
    frames = [box.crop(frame) for frame in plan.film.source.read(segment.frames)]
    keyframes = {
        frame - segment.frames.start: box.crop(resize(read_picture(file), whole), settings.scale)
        for frame, file in segment.keyframes.items()
    }
    request = Request(frames, keyframes, settings.scale, settings.guidance, remembering(segment.workings))
    pictures = restore(request)
    if keyframes and settings.color_only:
        pictures = map(with_color_of, restore(replace(request, keyframes={})), pictures)
    return request, pictures


@dataclass
class SegmentWriter:
    """Finishes and writes frames on another thread, so that the engine can go on to the next segment meanwhile."""

    plan: Plan
    thread: Executor
    writing: Future[None] | None = None

    def write(self, segment: Segment, request: Request, pictures: Iterable[Picture]) -> None:
        queue: SimpleQueue[Picture | None] = SimpleQueue()
        try:
            storing = self.thread.submit(_store, self.plan, segment, request, queue)
            for picture in pictures:
                queue.put(picture)
        finally:
            queue.put(None)
        self.wait()  # for the segment before, so that no more than two are ever in memory
        self.writing = storing

    def wait(self) -> None:
        if self.writing:
            self.writing.result()


def _store(plan: Plan, segment: Segment, request: Request, queue: SimpleQueue[Picture | None]) -> None:
    def arriving() -> Iterator[Picture]:
        for _ in segment.frames:
            if (picture := queue.get()) is None:
                raise CancelledError  # the engine stopped, and its own error says why
            yield picture

    with scratch_beside(segment.path) as scratch:
        write_frames(scratch, _finish(plan, segment, request, arriving()), plan.film.source.deep)
        _publish(scratch, segment.path)


def _finish(plan: Plan, segment: Segment, request: Request, pictures: Iterator[Picture]) -> Iterator[Picture]:
    settings = plan.settings
    if settings.raw:
        return pictures
    if settings.match_color:
        expected = expected_colors(request)
        if settings.color_only:
            expected = map(with_color_of, request.frames, expected)
        pictures = map(match_color, pictures, expected)
    return pictures if segment.painted else map(keep_gray, pictures, request.frames)


def _publish(scratch: Path, folder: Path) -> None:
    try:
        scratch.rename(folder)
    except OSError:
        if not folder.is_dir():  # if it is, another run has just rendered the same segment
            raise
