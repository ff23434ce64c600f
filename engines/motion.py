"""Optical flow: where each pixel of one frame lies in another."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from engines.pixels import Picture, Plane, Size, blur, luma, resize

Flow = NDArray[Any]
"""float32 [height, width, 2]: the x and y offset, in the flow's own pixels, at which each pixel is to be fetched."""

LONGEST_SIDE = 768  # finer flow than this costs more than it gives
SHORTEST_SIDE = 64  # the flow's coarsest level needs room for a patch


def track(frames: Sequence[Picture]) -> Iterator[Flow]:
    """For each frame after the first, the flow that fetches its pixels from the first.

    Chaining from frame to frame follows large motion, and a direct refinement then removes the drift of the chain.
    """
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    first = previous = _as_guide(frames[0])
    flow = np.zeros((*first.shape, 2), np.float32)
    for frame in frames[1:]:
        guide = _as_guide(frame)
        chained = _compose(_estimate(estimator, guide, previous), flow)
        refined = _compose(_estimate(estimator, guide, warp(first, chained)), chained)
        # Where something is hidden in the first frame, refining finds false matches.
        better = _mismatch(guide, first, refined) < _mismatch(guide, first, chained)
        flow = chained + blur(better.astype(np.float32), 2)[..., None] * (refined - chained)
        previous = guide
        yield flow


def warp(picture: Picture, flow: Flow, interpolation: int = cv2.INTER_CUBIC) -> Picture:
    """Move `picture` along `flow`, which may be of another size."""
    return cv2.remap(picture, _positions(flow, Size.of(picture)), None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def in_view(flow: Flow, size: Size) -> Plane:
    """1 where `flow` fetches from inside the picture, falling to 0 where it leaves."""
    return cv2.remap(np.ones(size[::-1], np.float32), _positions(flow, size), None, cv2.INTER_LINEAR)


def _as_guide(frame: Picture) -> NDArray[np.uint8]:
    """Brightness at the flow's size, with exposure evened out because old film flickers."""
    # Twice the source's size, since the flow is to place detail finer than a source pixel.
    size = Size(*(max(side, SHORTEST_SIDE) for side in Size.of(frame).times(2).within(LONGEST_SIDE)))
    brightness = resize(luma(frame), size)
    evened = (brightness - brightness.mean()) / (brightness.std() + 0.02)
    return (128 + 50 * evened).clip(0, 255).round().astype(np.uint8)


def _estimate(estimator: cv2.DISOpticalFlow, guide: Plane, origin: Plane) -> Flow:
    return estimator.calc(guide, origin, None)  # type: ignore[call-overload]  # the stubs demand a first guess


def _compose(step: Flow, onward: Flow) -> Flow:
    return step + warp(onward, step, cv2.INTER_LINEAR)


def _mismatch(guide: Plane, origin: Plane, flow: Flow) -> Plane:
    return blur(cv2.absdiff(guide, warp(origin, flow)).astype(np.float32), 4)


def _positions(flow: Flow, size: Size) -> Flow:
    stretched: Flow = flow * (np.array(size, np.float32) / np.array(Size.of(flow), np.float32))
    return cv2.add(cv2.resize(stretched, size), _grid(size))


@lru_cache(maxsize=4)
def _grid(size: Size) -> Flow:
    return np.dstack(np.meshgrid(np.arange(size.width), np.arange(size.height))).astype(np.float32)
