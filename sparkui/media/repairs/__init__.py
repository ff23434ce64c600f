"""The parts of preparation that change the picture: crop, deflicker, dust removal and steadying.

FFmpeg's own deflicker and deshake know nothing of cuts, and give other pixels when they start elsewhere.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from engines.imaging.pixels import Picture, Size
from sparkui.media.cursor import Cursor
from sparkui.media.repairs.dust import neighbor_frames, remove_dust
from sparkui.media.repairs.flicker import deflicker
from sparkui.media.repairs.survey import MOST_REPEATS, Survey
from sparkui.media.repairs.weave import Shift, find_weave
from sparkui.media.source import Source
from sparkui.media.transform import Repairs


def repaired_source(survey: Survey, repairs: Repairs) -> Source:
    source = survey.source

    def decode(start: int) -> Iterator[Picture]:
        cursor = Cursor(source, held=3 * MOST_REPEATS if repairs.dust else 1)
        return map(repairer(survey, repairs, cursor.frame), range(start, len(source)))

    return replace(source, transform=replace(source.transform, repairs=repairs), decode=decode)


def repairer(survey: Survey, repairs: Repairs, read: Callable[[int], Picture]) -> Callable[[int], Picture]:
    """Return a function from a frame's number to its repaired picture. `read` gives unrepaired ones, of any size."""
    whole, around = survey.source.size, lru_cache(8)(survey.around)

    @lru_cache(3)
    def even(frame: int) -> Picture:
        picture = read(frame)
        return deflicker(picture, around(frame), repairs.deflicker) if repairs.deflicker else picture

    def cropped(frame: int) -> Picture:
        picture = even(frame)
        return repairs.crop.scaled(whole, Size.of(picture)).crop(picture) if repairs.crop else picture

    def repair(frame: int) -> Picture:
        others = neighbor_frames(around(frame)) if repairs.dust else {}
        pictures = {at: cropped(at) for at in sorted({frame, *others.values()})}  # in order, as decoding is
        picture = remove_dust(pictures[frame], {time: pictures[at] for time, at in others.items()}, repairs.dust)
        if not repairs.steady:
            return picture
        return _shifted(picture, find_weave(around(frame), repairs.steady), Size.of(even(frame)))

    return repair


def _shifted(picture: Picture, weave: Shift, whole: Size) -> Picture:
    """Undo the weave. The bared edge is mirrored from within the crop, so that no sliver of a bar shows."""
    offsets = np.column_stack([np.eye(2), -np.multiply(weave, whole)])
    moved = cv2.warpAffine(picture, offsets, Size.of(picture), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    return moved.clip(0, 1, out=moved)
