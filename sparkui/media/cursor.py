"""Random access to a source that keeps its decoder open, so that stepping and playing never seek."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from threading import Lock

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
