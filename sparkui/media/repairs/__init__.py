"""The parts of preparation that change the picture: crop, deflicker, cleaning and steadying.

FFmpeg's own deflicker and deshake know nothing of cuts, and give other pixels when they start elsewhere.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import cv2
import numpy as np

from engines.imaging.affine import fetch, scaling, shifting
from engines.imaging.pixels import Box, Picture, Size
from sparkui.media.cursor import Cursor
from sparkui.media.pictures import read_picture
from sparkui.media.repairs.dust import remove_dust
from sparkui.media.repairs.flicker import deflicker
from sparkui.media.repairs.neighbors import Neighbors, neighbor_frames
from sparkui.media.repairs.noise import deblock, denoise
from sparkui.media.repairs.scratches import remove_scratches
from sparkui.media.repairs.survey import Survey
from sparkui.media.repairs.weave import find_weave
from sparkui.media.repeats import MOST_SHOWINGS
from sparkui.media.source import Source
from sparkui.media.transform import CLEANING, RepairName, Repairs

Frames = Callable[[int], Picture]

BY_NEIGHBORS: dict[RepairName, Callable[[Picture, Neighbors, float], Picture]] = {
    "scratches": remove_scratches,
    "dust": remove_dust,
    "denoise": denoise,
}
HELD = 4  # pictures at each stage: a frame, its two neighbors, and another showing of one


def repaired_source(survey: Survey, repairs: Repairs, folder: Path = Path()) -> Source:
    """Return the survey's source, repaired. The names of masks are relative to `folder`."""
    source, every = survey.source, (repairs, *(shot.repairs for shot in repairs.shots))
    # Repeated frames are passed over on the way to a neighbor, and wanted later.
    held = 1 + MOST_SHOWINGS * max(sum(bool(getattr(each, name)) for name in BY_NEIGHBORS) for each in every)

    def decode(start: int) -> Iterator[Picture]:
        return map(repairer(survey, repairs, Cursor(source, held).frame, folder), range(start, len(source)))

    return replace(source, transform=replace(source.transform, repairs=repairs), decode=decode)


def repairer(survey: Survey, repairs: Repairs, read: Frames, folder: Path) -> Frames:
    """Return a function from a frame's number to its repaired picture. `read` gives unrepaired ones, of any size."""
    whole, around = survey.source.size, lru_cache(16)(survey.around)
    crop = repairs.crop or Box(0, 0, *whole)

    @lru_cache(2 * HELD)
    def even(frame: int) -> Picture:
        picture, strength = read(frame), repairs.at(frame).deflicker
        picture = deflicker(picture, around(frame), strength) if strength else picture
        return crop.scaled(whole, Size.of(picture)).crop(picture)

    def clean(name: RepairName, before: Frames, frame: int) -> Picture:
        if not (strength := getattr(repairs.at(frame), name)):
            return before(frame)
        if name not in BY_NEIGHBORS:
            return deblock(before(frame), strength)
        others = neighbor_frames(around(frame))
        pictures = {at: before(at) for at in sorted({frame, *others.values()})}  # in order, as decoding is
        return BY_NEIGHBORS[name](pictures[frame], {time: pictures[at] for time, at in others.items()}, strength)

    cleaned: Frames = even
    for name in CLEANING:
        cleaned = lru_cache(HELD)(partial(clean, name, cleaned))

    def repair(frame: int) -> Picture:
        picture, own = cleaned(frame), repairs.at(frame)
        if own.protected:
            mask = _read_mask(folder / own.protected)
            mask = cv2.resize(crop.scaled(whole, Size.of(mask)).crop(mask), Size.of(picture))
            picture = mask * even(frame) + (1 - mask) * picture
        if not own.steady:
            return picture
        # The bared edge is mirrored from within the crop, so that no sliver of a bar shows.
        to_whole = shifting(crop[:2]) @ scaling(np.divide(crop.size, Size.of(picture)))
        placing = find_weave(around(frame), own.steady, whole).placing(whole)
        return fetch(picture, np.linalg.inv(to_whole) @ placing @ to_whole, Size.of(picture)).clip(0, 1)

    return repair


_read_mask = lru_cache(2)(read_picture)
