"""The pictures before and after a frame, moved onto it. They show what belongs to the scene and what does not."""

from typing import Any

import cv2
import numpy as np

from engines.imaging.motion import Flow, in_view, normalize_exposure, warp
from engines.imaging.pixels import Picture, Plane, Size, blur, luma, resize
from sparkui.media.repairs.survey import Neighborhood

FLOW_SIDE = 384
LEAST_SIDE = 32  # the flow needs room for its patches

Neighbors = dict[int, Picture]
"""Two pictures by their offsets from a frame, or none."""


def neighbor_frames(nearby: Neighborhood) -> dict[int, int]:
    """Return the frames of the two nearest different pictures by their offsets, or nothing if there are fewer."""
    nearest = sorted(range(len(nearby.frames)), key=lambda place: abs(place - nearby.index))[1:3]
    return {place - nearby.index: nearby.frames[place] for place in sorted(nearest)} if nearest[1:] else {}


def can_align(picture: Picture, others: Neighbors) -> bool:
    return bool(others) and min(Size.of(picture)) >= LEAST_SIDE


def aligned(other: Picture, picture: Picture, brightness: Plane) -> Picture:
    """Return `other` warped onto the frame and matched to its exposure, with the frame where it does not reach."""
    moved = warp(other, flow := stiff_flow(brightness, luma(other)))
    moved += cv2.merge([typical(brightness - luma(moved), max(brightness.shape) // 8)] * 3)
    return cv2.copyTo(picture, (in_view(flow, Size.of(picture)) < 0.5).view(np.uint8), moved)


def stiff_flow(own: Plane, other: Plane, without_lines: bool = False) -> Flow:
    """Return the flow that fetches a frame's brightness from another's. It does not bend to explain small marks."""
    size = Size(*(max(side, LEAST_SIDE) for side in Size.of(own).within(FLOW_SIDE)))
    guides = [normalize_exposure(resize(plane, size)) for plane in (own, other)]
    estimator: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    estimator.setFinestScale(1)
    estimator.setVariationalRefinementAlpha(100)
    return estimator.calc(*(cv2.medianBlur(each, 7) if without_lines else each for each in guides), None)


def typical(values: Plane, reach: int) -> Plane:
    """Return the median of means over about `reach` pixels, which a mark hardly moves."""
    size = Size.of(values)
    cells = resize(values, size.within(3 * max(size) // reach))
    return cv2.resize(blur(cv2.medianBlur(cells, 5), 0.7), size)
