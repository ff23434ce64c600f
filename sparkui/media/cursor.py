"""Random access to a source that keeps its decoder open, so that stepping and playing never seek."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from threading import Lock
from typing import Any

from engines.imaging.pixels import Picture
from sparkui.media.source import Source

FARTHEST_WALK = 12  # frames; beyond this, seeking is likely to be quicker


class Cursor:
    def __init__(self, source: Source, held: int = 1) -> None:
        """`held` is the number of recent frames that can be read again without seeking."""
        self.source = source
        self._lock = Lock()
        self._recent: deque[Picture] = deque(maxlen=held)
        self._last: int | None = None
        self._onward: Iterator[Picture] = iter(())

    def frame(self, index: int) -> Picture:
        with self._lock:
            last, self._last = self._last, None  # stays None if decoding fails, which ends the decoder
            if last is None or not -len(self._recent) < index - last <= FARTHEST_WALK:
                self._recent.clear()
                last, self._onward = index - 1, self.source.read(range(index, len(self.source)))
            self._recent.extend(islice(self._onward, max(index - last, 0)))
            self._last = max(last, index)
            return self._recent[index - self._last - 1]


class Rereading(Sequence[Picture]):
    """A run of a source's frames that is decoded anew on each pass through it, and so takes no memory."""

    def __init__(self, source: Source, frames: range) -> None:
        self._source, self._frames = source, frames

    def __len__(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Iterator[Picture]:
        return self._source.read(self._frames)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._frames[index]
        return [*map(self._source.frame, chosen)] if isinstance(chosen, range) else self._source.frame(chosen)
