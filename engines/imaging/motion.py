"""Optical flow: where each pixel of one frame lies in another."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from engines.imaging.pixels import Picture, Plane, Size, blur, luma, resize

Flow = NDArray[Any]
"""float32 [height, width, 2]: the x and y offset, in the flow's own pixels, at which each pixel is to be fetched."""

Guide = NDArray[np.uint8]
"""A frame's brightness, at twice the size of its flows."""

LONGEST_SIDE = 384  # finer flow than this costs more than it gives
SHORTEST_SIDE = 32  # the flow's coarsest level needs room for a patch
CLEAR_WIN, GRAIN_LEVELS = 2, 6  # a flow is given up where its mismatch is so many times the camera's, and so much more


class Motion:
    """The motion in a run of frames. That between neighbors is estimated once, when it is first needed."""

    def __init__(self, frames: Sequence[Picture]) -> None:
        self._frames = frames
        self._estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        # A stiff field steadies the patches. A longer search would find little more.
        self._estimator.setGradientDescentIterations(8)
        self._estimator.setVariationalRefinementAlpha(30)

    def track(self, origin: int, onward: range) -> Iterator[Flow]:
        """Yield, for each of the frames that lead away from `origin`, the flow that fetches its pixels from there.

        Chaining from frame to frame follows large motion, and a direct refinement then removes the drift of the chain.
        """
        flow = None
        for previous, frame in pairwise([origin, *onward]):
            step = self.step(frame, previous)
            flow = step if flow is None else self._refine(_compose(step, flow), frame, origin)
            yield flow

    def step(self, frame: int, neighbor: int) -> Flow:
        """Return the flow that fetches a frame's pixels from the one before or after it."""
        return self._backward[neighbor] if neighbor < frame else self._forward[frame]

    @cached_property
    def _guides(self) -> list[Guide]:
        return [_as_guide(frame) for frame in self._frames]

    @cached_property
    def _backward(self) -> list[Flow]:
        return [self._estimate(later, earlier) for earlier, later in pairwise(self._guides)]

    @cached_property
    def _forward(self) -> list[Flow]:
        return [_invert(flow) for flow in self._backward]

    def _refine(self, chained: Flow, frame: int, origin: int) -> Flow:
        guide, first = self._guides[frame], self._guides[origin]
        moved = warp(first, chained)
        refined = _compose(self._estimate(guide, moved), chained)
        # Where something is hidden in the origin, refining finds false matches.
        before, after = _mismatch(guide, moved), _mismatch(guide, warp(first, refined))
        flow = chained + blur((after < before).astype(np.float32), 1)[..., None] * (refined - chained)
        return _without_trails(flow, np.minimum(before, after), guide, first)

    def _estimate(self, guide: Guide, origin: Guide) -> Flow:
        flow = self._estimator.calc(guide, origin, None)  # type: ignore[call-overload]  # the stubs demand a first guess
        return _halve(flow) / 2  # the size that it was estimated at


def warp(picture: Picture, flow: Flow, interpolation: int = cv2.INTER_CUBIC) -> Picture:
    """Move `picture` along `flow`, which may be of another size."""
    return cv2.remap(picture, _positions(flow, Size.of(picture)), None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def in_view(flow: Flow, size: Size) -> Plane:
    """Return 1 where `flow` fetches from inside the picture, falling to 0 where it leaves."""
    return cv2.remap(np.ones(size[::-1], np.float32), _positions(flow, size), None, cv2.INTER_LINEAR)


def stretch(flow: Flow, size: Size) -> Flow:
    """Return the same motion, for a picture of another size."""
    if Size.of(flow) == size:
        return flow
    factors = np.diag(np.divide(size, Size.of(flow)))
    return cv2.resize(cv2.transform(flow, factors), size)


def camera_motion(flow: Flow, spacing: int, **fitting: Any) -> Flow:
    """Return the affine motion that most points share, of those `spacing` apart. `fitting` goes to OpenCV."""
    positions, some = grid(Size.of(flow)), slice(spacing // 2, None, spacing)
    here, offsets = (each[some, some].reshape(-1, 2) for each in (positions, flow))
    matrix, _ = cv2.estimateAffine2D(here, here + offsets, **fitting)
    return flow if matrix is None else cv2.transform(positions, matrix) - positions


def normalize_exposure(brightness: Plane) -> NDArray[np.uint8]:
    """Return 8-bit levels at a standard exposure for OpenCV's flow, because old film flickers."""
    gain = 50 / (brightness.std() + 0.02)
    return (gain * brightness + (128.5 - gain * brightness.mean())).clip(0, 255).astype(np.uint8)


@lru_cache(maxsize=4)
def grid(size: Size) -> Flow:
    """Return each pixel's own position."""
    return np.dstack(np.meshgrid(np.arange(size.width), np.arange(size.height))).astype(np.float32)


def _as_guide(frame: Picture) -> Guide:
    size = Size(*(max(side, SHORTEST_SIDE) for side in Size.of(frame).within(LONGEST_SIDE)))
    return normalize_exposure(resize(luma(frame), size.times(2)))


def _compose(step: Flow, onward: Flow) -> Flow:
    return step + warp(onward, step, cv2.INTER_LINEAR)


def _invert(flow: Flow) -> Flow:
    """Return the reverse flow. It is as good as a second estimate, for a small part of its cost."""
    inverse = -flow
    for _ in range(2):
        inverse = -warp(flow, inverse, cv2.INTER_LINEAR)
    return inverse


def _without_trails(flow: Flow, mismatch: Plane, guide: Guide, origin: Guide) -> Flow:
    """Return the flow with the camera's motion wherever that fits far better.

    A chain gives the background that someone uncovers the flow of that person, and so their color and paint.
    """
    camera = camera_motion(flow, spacing=8, ransacReprojThreshold=1, maxIters=200)
    # A narrow win is no proof: one dark coat looks much like another that stood in its place.
    gain = mismatch - CLEAR_WIN * _mismatch(guide, warp(origin, camera, cv2.INTER_LINEAR))
    return cv2.copyTo(camera, (blur(gain, 4) > GRAIN_LEVELS).view(np.uint8), flow)


def _mismatch(guide: Guide, moved: Guide) -> Plane:
    return blur(_halve(cv2.absdiff(guide, moved).astype(np.float32)), 2)


def _halve(picture: Picture) -> Picture:
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _positions(flow: Flow, size: Size) -> Flow:
    return cv2.add(stretch(flow, size), grid(size))
