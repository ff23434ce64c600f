"""How each frame differs from the one before: in place, in exposure, or not at all.

Every repair of a frame follows from the survey around it. So frames can be prepared in any order, with one result.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from engines.imaging.motion import normalize_exposure
from engines.imaging.pixels import Picture, Plane, Size, luma, resize
from sparkui.common.files import read_array, write_array
from sparkui.media.analysis import continues
from sparkui.media.repeats import MOST_SHOWINGS, REPEATED
from sparkui.media.source import Source

Changes = NDArray[Any]
"""A record of type CHANGE for each frame."""

SMALL = Size(384, 288)  # frames of any shape are compared at this size
PATCH = 25
POINTS = np.dstack(np.meshgrid(np.linspace(0.08, 0.92, 12), np.linspace(0.1, 0.9, 9))).reshape(-1, 2)
CHANGE = np.dtype(
    [
        ("continues", bool),  # the same shot
        ("amount", np.float32),
        ("motion", np.float16, (len(POINTS), 2)),  # in the pixels of SMALL
        ("certainty", np.float16, len(POINTS)),  # of the motion
        ("exposure", np.float32, (3, 4)),  # for each channel: offset, gain, and the gain's slopes across and down
    ]
)
BLOCK = 48  # frames to a file
REACH = 16  # different pictures on each side of a frame that bear on its repair
STILL = 0.35  # a repeat moves by less than this


@dataclass(frozen=True)
class Neighborhood:
    """The different pictures around a frame, within its shot. A picture that is repeated counts once."""

    frames: list[int]  # where each is first shown
    changes: Changes  # from each to the next
    index: int  # the frame's place among them


@dataclass(frozen=True)
class Survey:
    """The changes from frame to frame in a film, measured in blocks as they are needed, and cached in `folder`."""

    source: Source
    folder: Path

    def around(self, frame: int) -> Neighborhood:
        start, stop = max(frame - MOST_SHOWINGS * REACH, 0), min(frame + MOST_SHOWINGS * REACH + 1, len(self.source))
        blocks = [_block(self, number) for number in range(start // BLOCK, (stop - 1) // BLOCK + 1)]
        changes = np.concatenate(blocks)[start % BLOCK :][: stop - start]
        shots, new = np.cumsum(~changes["continues"]), ~_repeats(changes)
        new[0] = True
        places = np.flatnonzero(new & (shots == shots[frame - start]))
        own = int(np.searchsorted(places, frame - start, "right")) - 1
        places = places[max(own - REACH, 0) : own + REACH + 1]
        return Neighborhood((start + places).tolist(), changes[places[1:]], min(own, REACH))

    def measure_passing(self, pictures: Iterable[Picture], start: int = 0) -> Iterator[Picture]:
        """Survey the source's frames as they pass. They begin with its first, or with the last of a block."""
        changes, before = [], None
        for frame, picture in enumerate(pictures, start):
            small = cv2.resize(picture, SMALL, interpolation=cv2.INTER_AREA)
            changes.append(np.zeros((), CHANGE) if before is None else _change(before, small))
            before = small
            if (frame + 1) % BLOCK == 0 or frame + 1 == len(self.source):
                if len(changes) > 1 or frame % BLOCK == 0:
                    write_array(self.file(frame // BLOCK), np.array(changes[-1 - frame % BLOCK :]))
                changes = []
            yield picture

    def file(self, block: int) -> Path:
        return self.folder / f"{block:05}.npy"


@lru_cache(maxsize=32)
def _block(survey: Survey, number: int) -> Changes:
    while (changes := read_array(survey.file(number))) is None:
        frames = range(max(number * BLOCK - 1, 0), min((number + 1) * BLOCK, len(survey.source)))
        for _ in survey.measure_passing(survey.source.read(frames), frames.start):
            pass
    return changes


def _repeats(changes: Changes) -> NDArray[np.bool_]:
    nearby = sliding_window_view(np.pad(changes["amount"], MOST_SHOWINGS + 1, "reflect"), 2 * MOST_SHOWINGS + 3)
    usual = np.sort(nearby)[:, -2]  # the largest may be a cut
    certainty, speeds = changes["certainty"].astype(float), np.abs(changes["motion"]).max(axis=2)
    still = (certainty * (speeds > STILL)).sum(axis=1) <= certainty.sum(axis=1) / 4
    return changes["continues"] & still & (changes["amount"] < REPEATED * usual)


def _change(before: Picture, after: Picture) -> Changes:
    earlier, later = luma(before), luma(after)
    points = (POINTS * SMALL).astype(np.float32)
    tracker: Any = cv2.calcOpticalFlowPyrLK  # the stubs demand a first guess
    origins, found, corners = tracker(
        normalize_exposure(later),
        normalize_exposure(earlier),
        points,
        None,
        winSize=(PATCH, PATCH),
        flags=cv2.OPTFLOW_LK_GET_MIN_EIGENVALS,
    )
    found = found[:, 0].astype(bool)
    origins = np.where(found[:, None], origins, points)
    old, new = (
        cv2.remap(cv2.blur(picture, (PATCH, PATCH)), places[None], None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        for picture, places in ((before, origins), (after, points))
    )
    amount = cv2.absdiff(*(resize(plane, SMALL.within(128)) for plane in (earlier, later))).mean()  # less the grain
    certainty = np.sqrt(np.abs(corners[:, 0])) * found
    return np.array((continues(earlier, later), amount, points - origins, certainty, _exposure(old[0], new[0])), CHANGE)


def _exposure(old: Plane, new: Plane) -> Plane:
    """Fit the change in the patches' levels, by their mean. Those where something else has happened lose their say."""
    level, rise = (old + new).T / 2, (new - old).T
    terms = np.stack([np.ones_like(level), level, *(level * (place - 0.5) for place in POINTS.T)], axis=-1)
    usable = (np.minimum(old, new).max(axis=1) > 0.02) & (np.maximum(old, new).max(axis=1) < 0.98)  # not bars or glare
    weights = usable * 1.0
    for _ in range(6):
        weighted = terms.mT * weights
        # Held back a little where the patches are too much alike to tell offset and slopes from gain.
        fit = np.linalg.solve(weighted @ terms + np.diag([0.01, 1e-4, 0.01, 0.01]), weighted @ rise[..., None])
        misses = np.abs((terms @ fit)[..., 0] - rise).mean(axis=0)
        weights = usable / (1 + (misses / (np.median(misses[usable] if usable.any() else 0) + 1e-4)) ** 2) ** 2
    return fit[..., 0]
