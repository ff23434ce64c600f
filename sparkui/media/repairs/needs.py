"""Find what preparation a film needs, from frames spread through it."""

from collections.abc import Iterable, Sequence
from statistics import median

import cv2
import numpy as np

from engines.imaging.pixels import Box, Picture, Plane, Size, luma, resize
from sparkui.media.repairs.dust import remove_dust
from sparkui.media.repairs.flicker import exposure_path
from sparkui.media.repairs.neighbors import neighbor_frames
from sparkui.media.repairs.scratches import CELLS, find_scratches
from sparkui.media.repairs.smoothing import jitter
from sparkui.media.repairs.survey import Survey
from sparkui.media.repairs.weave import motion_path
from sparkui.media.source import Source, spread

SAMPLES = 12
LONGEST_SIDE = 960  # dust is looked for at this size
FLICKER, WEAVE = 0.005, 0.0004  # the jitter that shows
MARKS = 2  # in a frame, on average; a few things are taken for dust even in clean film
SCRATCHED = 0.3  # the share of frames
LIT = 0.1  # brighter than a bar, grain and all


def find_needs(survey: Survey, frames: Iterable[int]) -> list[str]:
    """Return which of deflicker, dust, steady and scratches the film needs, judged by those frames."""
    source, neighborhoods, marks, scratched = survey.source, [], [], []

    def small(frame: int) -> Picture:
        return resize(source.frame(frame), source.size.within(LONGEST_SIDE))

    for frame in frames:
        neighborhoods.append(nearby := survey.around(frame))
        picture, others = small(frame), {time: small(at) for time, at in neighbor_frames(nearby).items()}
        marks.append(_count_marks(picture, others))
        scratched.append(any(2 * each.box.height > CELLS.height for each in find_scratches(picture, others, 0.4)))
    needs = {
        "deflicker": median(jitter(exposure_path(each)) for each in neighborhoods) > FLICKER,
        "dust": np.mean(marks) > MARKS,
        "steady": median(jitter(motion_path(each, source.size)[:, :2]) for each in neighborhoods) > WEAVE,
        "scratches": np.mean(scratched) > SCRATCHED,
    }
    return [name for name, needed in needs.items() if needed]


def find_bars(source: Source) -> Box | None:
    """Return the box within the black bars, or None if there are none."""
    return within_bars([luma(source.frame(frame)) > LIT for frame in samples(source)])


def within_bars(masks: Sequence[Plane]) -> Box | None:
    """Return the box within the black bars, from masks of what is lit in a few frames."""
    lit = np.asarray(np.sum(masks, axis=0, dtype=np.uint8) >= min(len(masks), 2))  # once may be dust
    (left, width), (top, height) = _between_bars(lit.mean(axis=0)), _between_bars(lit.mean(axis=1))
    return None if (width, height) == Size.of(lit) else Box(left, top, width, height)


def _between_bars(lit: Plane) -> tuple[int, int]:
    """Return the start and even length of the picture, from the share of each line that is ever lit."""
    start, stop = _bar(lit), len(lit) - _bar(lit[::-1])
    return (0, len(lit)) if stop - start in (len(lit), 0) else (start, (stop - start) // 2 * 2)


def _bar(lit: Plane) -> int:
    """Return a bar's width, with its blur. A bar ends in a long straight edge, which the dark around a title lacks."""
    rim, edge = max(len(lit) // 320, 1), int(np.argmax(lit > 0.1))
    return edge + rim if 0 < edge < 0.4 * len(lit) and lit[edge : edge + 4 * rim].max() > 0.4 else 0


def samples(source: Source) -> Sequence[int]:
    return spread(range(len(source)), SAMPLES)


def _count_marks(picture: Picture, others: dict[int, Picture]) -> int:
    changed = np.abs(luma(remove_dust(picture, others, 0.4) - picture)) > 0.05
    return cv2.connectedComponents(changed.astype(np.uint8))[0] - 1
