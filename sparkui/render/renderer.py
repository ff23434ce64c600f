"""What runs engines on segments: this process, or a cluster that answers to the same calls."""

import gc
import math
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from queue import SimpleQueue
from typing import Protocol

from engines.contract import Dtype, Hardware, Restore
from engines.runtime import hardware
from sparkui.media.pictures import Levels
from sparkui.render.config import ShotConfig
from sparkui.render.plan import Plan
from sparkui.render.restoring import (
    encode_frame,
    finished_levels,
    make_request,
    restore_segment,
    storage_of,
    store_segment,
)
from sparkui.render.segment import Segment


class Advance(Protocol):
    def __call__(self, frames: int = 0, /, detail: str = "") -> None:
        """Report that so many more frames are done. It may raise, to stop the render."""


class Renderer(Protocol):
    """Runs engines, and keeps them loaded. A caller that keeps it between renders saves loading their weights."""

    def holds(self, config: ShotConfig) -> bool: ...

    def release(self) -> None: ...

    def measure(self, dtype: Dtype | None) -> Hardware: ...

    def render(self, plan: Plan, segments: Iterable[Segment], advance: Advance) -> None:
        """Put them in the cache. They are taken no sooner than there is a place to work on them."""


class Local:
    """A renderer in this process. It holds one large engine and one small, so that a title costs no reloading."""

    def __init__(self) -> None:
        self._loaded: dict[bool, tuple[object, Restore]] = {}
        self._is_capped = False

    def holds(self, config: ShotConfig) -> bool:
        return config.is_large in self._loaded and self._loaded[config.is_large][0] == config.load_key

    def release(self) -> None:
        if self._loaded:
            self._loaded.clear()
            gc.collect()
        if self._is_capped:
            self._cap(False)

    def measure(self, dtype: Dtype | None) -> Hardware:
        return hardware.measure(dtype)

    def load(self, config: ShotConfig) -> Restore:
        if not self.holds(config):
            if config.is_large:
                self.release()  # one's networks must be gone before another's load
                if (planned := config.resolved.engine_config.hardware) and planned.device == "cuda":
                    self._cap(True)
            self._loaded[config.is_large] = config.load_key, config.resolved.engine.load(config.resolved.engine_config)
        return self._loaded[config.is_large][1]

    def _cap(self, capped: bool) -> None:
        hardware.cap_cuda_memory(capped)
        self._is_capped = capped

    def render(self, plan: Plan, segments: Iterable[Segment], advance: Advance) -> None:
        """Render the segments. Frames are written on another thread, while the engine goes on to the next segment."""
        before: Future[None] | None = None
        with ThreadPoolExecutor(1) as thread:
            for segment in segments:
                storing = self._restore(plan, segment, advance, thread)
                if before:
                    before.result()  # so that no more than two segments are ever in memory
                before = storing
            if before:
                before.result()

    def _restore(self, plan: Plan, segment: Segment, advance: Advance, thread: Executor) -> Future[None]:
        counter, queue = _FrameCounter(len(segment.frames), advance), SimpleQueue[Levels | None]()
        request, storage = replace(make_request(plan, segment), stepped=counter.stepped), storage_of(plan.film)
        encoded = (encode_frame(levels, storage) for levels in _from_queue(queue, segment))
        storing = thread.submit(store_segment, segment, encoded)
        try:
            pictures = restore_segment(segment, request, self.load(segment.config))
            for done, levels in enumerate(finished_levels(segment, request, pictures, storage), 1):
                # A large engine gives all its frames at once, and must be free to go on. Others wait for the disk.
                while not (queue.empty() or segment.config.is_large or storing.done()):
                    time.sleep(0.005)
                queue.put(levels)
                counter.reach(done)
        finally:
            queue.put(None)
        return storing


@dataclass
class _FrameCounter:
    """Counts a segment's frames as they come, or as sampling steps promise them."""

    frames: int
    advance: Advance
    done: int = 0

    def stepped(self, done: float, steps: int) -> None:
        self.reach(int(self.frames * done / steps), f"step {math.ceil(done)} of {steps}")

    def reach(self, done: int, detail: str = "") -> None:
        before, self.done = self.done, max(self.done, done)
        self.advance(self.done - before, detail)


def _from_queue(queue: SimpleQueue[Levels | None], segment: Segment) -> Iterator[Levels]:
    for _ in segment.frames:
        if (levels := queue.get()) is None:
            raise CancelledError  # the engine stopped, and its own error says why
        yield levels
