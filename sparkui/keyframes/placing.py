"""Choose the sharp frames that raise coverage most."""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engines.propagation.coverage import Agreement, explained

FRAMES_A_KEYFRAME = 20
MOST_CANDIDATES = 48  # in one gap
FARTHEST_GAIN = 96  # frames; beyond this a new keyframe's effect is not counted
SWEEPS = 2

Gap = tuple[int | None, int | None]
"""The keyframes on either side, or None at an end of the shot."""


@dataclass(frozen=True)
class KeyframePlacer:
    agreement: Agreement
    sharpness: Sequence[float]
    shot: range

    def suggest(self, keyframes: Iterable[int], within: range) -> int | None:
        found = [best for gap in _gaps(sorted(keyframes)) if (best := self._best(gap, within))]
        return max(found)[1] if found else None

    def fill(self, keyframes: Iterable[int]) -> list[int]:
        """Return the frames to add to `keyframes`, so that the shot has one in every FRAMES_A_KEYFRAME."""
        given = set(keyframes)
        return self.place(given, math.ceil(len(self.shot) / FRAMES_A_KEYFRAME) - len(given))

    def place(self, given: set[int], count: int) -> list[int]:
        """Return `count` new frames, added one by one where they gain most, and then moved between their neighbors."""
        placed, queue = set(given), list[tuple[float, int, Gap]]()

        def offer(gap: Gap) -> None:
            if best := self._best(gap, self.shot):
                heapq.heappush(queue, (-best[0], best[1], gap))

        # Halving a long shot again and again would cost far more, and end no better.
        sparse = self.shot[2 * FRAMES_A_KEYFRAME :: 4 * FRAMES_A_KEYFRAME] if len(self.shot) > 4 * FARTHEST_GAIN else ()
        placed.update([frame for frame in sparse if frame not in given][: max(count, 0)])
        for gap in _gaps(sorted(placed)):
            offer(gap)
        while queue and len(placed) < len(given) + count:
            _, frame, (before, after) = heapq.heappop(queue)
            placed.add(frame)
            offer((before, frame))
            offer((frame, after))
        order: list[int | None] = [None, *sorted(placed), None]
        for index in [*range(1, len(order) - 1)] * SWEEPS:
            if order[index] not in given and (best := self._best((order[index - 1], order[index + 1]), self.shot)):
                order[index] = best[1]
        return [frame for frame in order if frame is not None and frame not in given]

    def _best(self, gap: Gap, within: range) -> tuple[float, int] | None:
        """Return the best gain in a gap and its frame. A frame that is soft for its gap counts for less."""
        before, after = gap
        start, stop = self.shot.start if before is None else before + 1, self.shot.stop if after is None else after
        free = range(max(start, within.start), min(stop, within.stop))
        if not free:
            return None
        candidates, agreement = free[:: math.ceil(len(free) / MOST_CANDIDATES)], self.agreement[..., ::2, ::2]
        sharp = np.percentile([self.sharpness[frame] for frame in candidates], 75)

        def gain(frame: int) -> float:
            first, end = max(start, frame - FARTHEST_GAIN), min(stop, frame + FARTHEST_GAIN)
            with_it = explained(agreement, self.shot, range(first, frame), before, frame).sum()
            with_it += explained(agreement, self.shot, range(frame, end), frame, after).sum()
            gained = with_it - explained(agreement, self.shot, range(first, end), before, after).sum()
            return float(gained) * min(self.sharpness[frame] / sharp if sharp else 1, 1) ** 2

        return max((gain(frame), frame) for frame in candidates)


def _gaps(keyframes: Sequence[int]) -> Iterable[Gap]:
    return pairwise([None, *keyframes, None])
