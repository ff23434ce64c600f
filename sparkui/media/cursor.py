"""Random access to a source that keeps its decoder open, so that stepping and playing never seek."""

from collections.abc import Iterator
from itertools import islice
from threading import Lock

from engines.pixels import Picture
from sparkui.media.source import Source

FARTHEST_WALK = 12  # frames; beyond this, seeking is likely to be quicker


class Cursor:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._lock = Lock()
        self._last: tuple[int, Picture] | None = None
        self._onward: Iterator[Picture] = iter(())

    def frame(self, index: int) -> Picture:
        with self._lock:
            last, self._last = self._last, None  # stays None if decoding fails, which ends the decoder
            if last and index == last[0]:
                picture = last[1]
            elif last and 0 < index - last[0] <= FARTHEST_WALK:
                picture = next(islice(self._onward, index - last[0] - 1, None))
            else:
                self._onward = self.source.read(range(index, len(self.source)))
                picture = next(self._onward)
            self._last = index, picture
            return picture
