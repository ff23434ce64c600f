"""What runs engines on segments: this process, or a cluster that answers to the same calls."""

import gc
import math
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from queue import SimpleQueue
from typing import Protocol

from engines import hardware
from engines.contract import Restore
from engines.devices import Dtype
from engines.hardware import Hardware
from engines.pixels import Picture
from sparkui.render.plan import Plan, Segment, Treatment
from sparkui.render.segments import encode_segment, make_request, restore_segment, store_segment


class Advance(Protocol):
    def __call__(self, frames: int = 0, /, detail: str = "") -> None:
        """That many more are done. It may raise, to stop the render."""


class Renderer(Protocol):
    """It keeps engines loaded. A caller that keeps it from one render to the next saves loading their weights."""

    def holds(self, treatment: Treatment) -> bool: ...

    def release(self) -> None: ...

    def measure(self, dtype: Dtype | None) -> Hardware: ...

    def render(self, plan: Plan, segments: Iterable[Segment], advance: Advance) -> None:
        """Put them in the cache. They are taken no sooner than there is a place to work on them."""


class Local:
    """Holds one large engine and one small, so that a title between two shots costs no reloading."""

    def __init__(self) -> None:
        self._loaded: dict[bool, tuple[object, Restore]] = {}
        self._is_capped = False

    def holds(self, treatment: Treatment) -> bool:
        return treatment.is_large in self._loaded and self._loaded[treatment.is_large][0] == treatment.loading

    def release(self) -> None:
        if self._loaded:
            self._loaded.clear()
            gc.collect()
        if self._is_capped:
            self._cap(False)

    def measure(self, dtype: Dtype | None) -> Hardware:
        return hardware.measure(dtype)

    def load(self, treatment: Treatment) -> Restore:
        if not self.holds(treatment):
            if treatment.is_large:
                self.release()  # one's networks must be gone before another's load
                if (planned := treatment.choice.setup.hardware) and planned.device == "cuda":
                    self._cap(True)
            self._loaded[treatment.is_large] = treatment.loading, treatment.choice.engine.load(treatment.choice.setup)
        return self._loaded[treatment.is_large][1]

    def _cap(self, capped: bool) -> None:
        hardware.cap_cuda_memory(capped)
        self._is_capped = capped

    def render(self, plan: Plan, segments: Iterable[Segment], advance: Advance) -> None:
        """Frames are finished and written on another thread, while the engine goes on to the next segment."""
        before: Future[None] | None = None
        with ThreadPoolExecutor(1) as thread:
            for segment in segments:
                tally, queue = _Tally(len(segment.frames), advance), SimpleQueue[Picture | None]()
                request = replace(make_request(plan, segment), stepped=tally.stepped)
                try:
                    encoded = encode_segment(segment, request, _arriving(queue, segment), plan.film.source.deep)
                    storing = thread.submit(store_segment, segment, encoded)
                    for done, picture in enumerate(restore_segment(segment, request, self.load(segment.treatment)), 1):
                        queue.put(picture)
                        tally.reach(done)
                finally:
                    queue.put(None)
                if before:
                    before.result()  # so that no more than two segments are ever in memory
                before = storing
            if before:
                before.result()


@dataclass
class _Tally:
    """Counts a segment's frames as they come, or as sampling steps promise them."""

    frames: int
    advance: Advance
    done: int = 0

    def stepped(self, done: float, steps: int) -> None:
        self.reach(int(self.frames * done / steps), f"step {math.ceil(done)} of {steps}")

    def reach(self, done: int, detail: str = "") -> None:
        before, self.done = self.done, max(self.done, done)
        self.advance(self.done - before, detail)


def _arriving(queue: SimpleQueue[Picture | None], segment: Segment) -> Iterator[Picture]:
    for _ in segment.frames:
        if (picture := queue.get()) is None:
            raise CancelledError  # the engine stopped, and its own error says why
        yield picture
