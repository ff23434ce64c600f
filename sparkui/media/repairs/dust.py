"""Remove dust and hairs: small marks that the pictures before and after lack, once motion is undone."""

from collections.abc import Sequence

import cv2
import numpy as np

from engines.imaging.pixels import Picture, Plane, luma
from sparkui.media.repairs.neighbors import Neighbors, aligned, can_align, typical

WIDEST = 1 / 32  # of the frame's longer side: a mark may be longer, but no wider
FASTEST = 1 / 10  # of the same, in a frame: a thing that moves farther is taken for dust
FAINTEST = 0.04  # at half strength, on film without grain
MOST_MARKS = 400  # in one frame; more are its texture, such as rain or sparkling water
ALIKE = 0.6  # how like a mark those of both neighbors must be, from 0 to 1, for it to be a thing that moves


def remove_dust(picture: Picture, others: Neighbors, strength: float) -> Picture:
    """Return the picture with its marks filled from `others`, its neighbors. Other pixels keep their exact levels."""
    if not can_align(picture, others):
        return picture
    brightness = luma(picture)
    moved = [aligned(other, picture, brightness) for other in others.values()]
    planes = [luma(each) for each in moved]
    bright = _marks(brightness, planes, [*others], strength)
    dark = _marks(-brightness, [-each for each in planes], [*others], strength)
    under = _widened(bright | dark, _unit(brightness)) > 0
    own, first, second = (each[under] for each in (picture, *moved))
    change = (first + second) / 2 - own
    # A mark's faint rim is left where the frame is likely to be truer than its neighbors are.
    need, doubt = (np.abs(each).mean(axis=1) ** 2 for each in (change, (first - second) / 2))
    cleaned = picture.copy()
    cleaned[under] = (own + (need / (need + doubt + 1e-4))[:, None] * change).clip(0, 1)
    return cleaned


def _marks(own: Plane, others: Sequence[Plane], times: Sequence[int], strength: float) -> Plane:
    """Return a mask of the marks that are brighter than the picture."""
    (first, second), unit, widest = others, _unit(own), 2 * round(max(own.shape) * WIDEST / 2) + 1
    highest, lowest = np.maximum(first, second), np.minimum(first, second)
    # What the neighbors disagree on is grain or failed motion, and a mark must stand well clear of that.
    least = (1.6 - 1.2 * strength) * (FAINTEST + 2 * typical(highest - lowest, widest))
    excess, raised = own - highest, cv2.morphologyEx(own, cv2.MORPH_TOPHAT, np.ones((widest, widest), np.uint8))
    sure = np.minimum(raised, own - _widened(highest, unit)) > least
    count, labels, boxes, _ = cv2.connectedComponentsWithStats((excess > 0.4 * least).view(np.uint8))

    # Around dust the picture is as its neighbors are. Around a limb that the flow has lost, it is not.
    surroundings = _widened(labels.astype(np.float32), 4 * unit).astype(np.int32)
    surroundings[_widened((labels > 0).view(np.uint8), unit) > 0] = 0
    unexplained = _means(np.maximum(own - lowest, -excess), surroundings, count)
    contrast = _means(excess * excess, labels, count) / _means(excess, labels, count).clip(1e-6)
    # Neighbors that are both on one side cannot vouch for what is about to be hidden, so less is forgiven.
    forgiven = (0.5 + strength) * (0.25 if times[0] * times[1] < 0 else 0.12)
    found = [label for label in np.unique(labels[sure]) if unexplained[label] < forgiven * contrast[label]]

    lone = [(first - np.maximum(own, second)).clip(0), (second - np.maximum(own, first)).clip(0)]
    is_mark = np.zeros(count, np.uint8)
    for label in found if len(found) <= MOST_MARKS else ():
        left, top, width, height = boxes[label, :4]
        box = np.s_[top : top + height, left : left + width]
        is_mark[label] = not _moves(excess[box] * (labels[box] == label), (left, top), lone, times)
    return is_mark[labels]


def _moves(mark: Plane, corner: tuple[int, int], lone: Sequence[Plane], times: Sequence[int]) -> bool:
    """Return whether a mark is a moving object: both neighbors have one like it, on one path through this one."""
    reach, (height, width) = round(FASTEST * max(lone[0].shape)), mark.shape
    center = (corner[0] + (width - 1) / 2, corner[1] + (height - 1) / 2)
    mark = np.pad(mark, 2)  # so that a larger mark is not taken for one like it
    likeness = []
    for plane, time in zip(lone, times, strict=True):
        far = reach * abs(time)
        nearby = cv2.getRectSubPix(plane, (width + 4 + 2 * far, height + 4 + 2 * far), center)
        shared, apart = (cv2.matchTemplate(nearby, mark, method) for method in (cv2.TM_CCORR, cv2.TM_SQDIFF))
        shown = _widened(2 * shared / (2 * shared + apart), far // 16)
        likeness.append(shown[::time, ::time])  # by the speed that would take it there
    return bool(np.minimum(*likeness).max() > ALIKE)


def _unit(plane: Plane) -> int:
    """Return how far off the flow may be, in pixels."""
    return max(round(max(plane.shape) / 640), 1)


def _widened(plane: Plane, reach: int) -> Plane:
    return cv2.dilate(plane, np.ones((2 * reach + 1,) * 2, np.uint8))


def _means(values: Plane, labels: Plane, count: int) -> Plane:
    some = labels > 0
    return np.bincount(labels[some], values[some], count) / np.bincount(labels[some], minlength=count).clip(1)
