"""One pass over the film that finds its cuts, its repeated frames and how sharp each frame is."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from scenedetect import AdaptiveDetector, FrameTimecode

from engines.imaging.pixels import Picture, Plane, Size, blur, luma, resize
from sparkui.media.pictures import to_levels
from sparkui.media.repeats import change_between, find_repeats

# The detector averages the change in hue, saturation and brightness. Gray film has only the last,
# so its default of 15 is cut to a third. The confirmation deals with the false alarms.
LEAST_CHANGE = 5
LEAST_LIKENESS = 0.63  # frames of one shot score from about 0.8, and unrelated pictures about 0.4
THUMBNAIL = Size(96, 72)
BLOCK, REACH = 18, 8  # in the thumbnail's pixels
FLAT = 0.01  # a block with less contrast has no pattern to compare


@dataclass(frozen=True)
class Analysis:
    cuts: list[int]  # the first frame of each shot but the first
    sharpness: list[float]
    repeats: list[int]
    notes: tuple[str, ...] = ()  # on what reading all of the film has shown


def analyze(frames: Iterable[Picture]) -> Analysis:
    # No least shot length: a flash that was refused as a cut must not hide a real one just after it.
    detector = AdaptiveDetector(min_content_val=LEAST_CHANGE, min_scene_len=0)
    delay = detector.event_buffer_length
    recent: deque[Plane] = deque(maxlen=delay + 2)
    cuts, sharpness, changes = [], [], []

    def watch(position: int, small: Picture) -> None:
        recent.append(luma(small))
        bgr = cv2.cvtColor(to_levels(small, deep=False), cv2.COLOR_RGB2BGR)
        for cut in detector.process_frame(FrameTimecode(position + delay, fps=24.0), bgr):
            if not continues(recent[0], recent[1]):
                cuts.append(cut.frame_num - delay)

    for index, frame in enumerate(frames):
        sharpness.append(_sharpness(reduced := resize(frame, Size.of(frame).within(960))))
        small = resize(reduced, Size.of(frame).within(256))
        # The detector judges a frame by its neighbors, so the first and the last frame are repeated for it.
        for position in range(-delay if index == 0 else index, index + 1):
            watch(position, small)
        changes.append(change_between(recent[-2], recent[-1]))
    for position in range(len(sharpness), len(sharpness) + delay):
        watch(position, small)
    return Analysis(cuts, sharpness, find_repeats(changes[1:]))


def continues(before: Plane, after: Plane) -> bool:
    """Return whether the brightness of two frames looks like that of one shot."""
    thumbnails = (cv2.resize(plane, THUMBNAIL, interpolation=cv2.INTER_AREA) for plane in (before, after))
    return _likeness(*thumbnails) >= LEAST_LIKENESS


def _likeness(before: Plane, after: Plane) -> float:
    """Return how well one thumbnail's patterns are found in the next, whatever the exposure, from -1 to 1.

    Only the middle is compared, because black bars and vignettes are alike in every shot.
    """
    scores = []
    for top, left in product(range(9, 63, BLOCK), range(12, 84, BLOCK)):
        block = np.s_[top : top + BLOCK, left : left + BLOCK]
        patterned = [thumbnail[block].std() > FLAT for thumbnail in (before, after)]
        if all(patterned):
            around = after[top - REACH : top + BLOCK + REACH, left - REACH : left + BLOCK + REACH]
            scores.append(cv2.matchTemplate(around, before[block], cv2.TM_CCOEFF_NORMED).max())
        elif any(patterned):
            scores.append(0)
    return float(np.median(scores)) if scores else 1


def _sharpness(frame: Picture) -> float:
    """Return the mean fine contrast. It is not squared, so that specks of dust do not outweigh a sharp picture."""
    smooth = blur(luma(frame), 0.8)
    return float(np.abs(cv2.Laplacian(smooth, cv2.CV_32F)).mean())
