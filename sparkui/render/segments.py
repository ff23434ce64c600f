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
from sparkui.media.pictures import encode, encode_proxy, read_picture, to_levels
from sparkui.media.writing import frame_name
from sparkui.render.plan import Plan, Segment

RESULT_PROXY_SIDE = 1920  # each frame is also kept as a JPEG, which plays in real time as a PNG does not


def restore_segment(plan: Plan, segment: Segment, restore: Restore) -> tuple[Request, Iterator[Picture]]:
    settings, start = segment.treatment.settings, segment.frames.start
    frames = list(plan.film.source.read(segment.frames))
    keyframes = {frame - start: resize(read_picture(file), plan.size) for frame, file in segment.keyframes.items()}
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
        scratch.mkdir()
        for index, picture in enumerate(_finish(segment, request, arriving())):
            levels = to_levels(picture, plan.film.source.deep)
            (file := scratch / frame_name(index)).write_bytes(encode(levels))
            file.with_suffix(".jpeg").write_bytes(encode_proxy(levels, RESULT_PROXY_SIDE))
        _publish(scratch, segment.path)


def _finish(segment: Segment, request: Request, pictures: Iterator[Picture]) -> Iterator[Picture]:
    settings = segment.treatment.settings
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
