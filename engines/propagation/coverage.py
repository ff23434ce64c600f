"""How much of a frame its keyframes explain.

The source alone says how well each part of each frame agrees with the frames 1, 2, 4 … before and after it, once the
motion is undone. What is hidden, leaves the picture or changes does not. The coverage of any keyframes then follows
from their distances, with no more flow.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from engines.imaging.motion import Flow, camera_motion, grid, normalize_exposure
from engines.imaging.pixels import Picture, Plane, Size, blur, luma, resize

Agreement = NDArray[np.uint8]
"""From 0 to 255: [frame, back or ahead, rung, row, column]. Rung n is 2ⁿ frames away."""

SIDE, CELL = 120, 5  # frames are followed at this size, and judged in cells of this many pixels
RUNGS = 6
FARTHEST = 2 ** (RUNGS - 1)
NOISE = (2.5 / 255) ** 2
TEXTURE_ERROR, LIGHT_ERROR = 0.15, 0.05  # the shares of contrast that is forgiven, and of a change of light that counts
DRIFT = 0.002  # what each frame of distance costs however well it agrees


def reduced(frame: Picture) -> Plane:
    return blur(luma(resize(frame, cells_of(Size.of(frame)).times(CELL))), 0.6)  # or fine patterns would shimmer


def cells_of(size: Size) -> Size:
    return Size(*(max(side // CELL, 10) for side in size.within(SIDE)))  # the flow needs room for its patches


def find_agreement(frames: Sequence[Plane]) -> Agreement:
    """Measure the agreement of `reduced` frames. A rung that would lie beyond their ends is judged against the end."""
    return np.stack([_looking_back(frames), _looking_back(frames[::-1])[::-1]], axis=1)


def explained(agreement: Agreement, shot: range, frames: range, before: int | None, after: int | None) -> NDArray[Any]:
    """Return the coverage, from 0 to 1, of each cell of `frames`, which lie between keyframes `before` and `after`."""
    numbers = np.arange(frames.start, frames.stop)
    to_cuts = (numbers - shot.start, shot.stop - 1 - numbers)
    is_cut = (shot.start > 0, shot.stop < len(agreement))
    best = np.zeros((len(frames), *agreement.shape[3:]), np.float32)
    for side, keyframe in enumerate((before, after)):
        if keyframe is not None:
            distance = np.abs(numbers - keyframe)
            place = np.log2(distance.clip(1))
            # A rung beyond a cut was judged against another shot, and says nothing of this one.
            last = np.log2(to_cuts[side].clip(2, FARTHEST)).astype(int) if is_cut[side] else RUNGS - 1
            rung = np.minimum(place.astype(int), last - 1)
            near, far = ((agreement[numbers, side, each] + np.float32(0.5)) / 256 for each in (rung, rung + 1))
            # Between two rungs, or beyond the last at the rate between the last two.
            seen = near * (far / near) ** (place - rung).astype(np.float32)[:, None, None]
            np.minimum(seen, np.maximum(near, far), out=seen)
            seen[distance == 0] = 1
            np.maximum(best, seen / (1 + DRIFT * distance)[:, None, None], out=best)
    return best


def _looking_back(frames: Sequence[Plane]) -> Agreement:
    size = Size.of(frames[0])
    cells = Size(size.width // CELL, size.height // CELL)
    found = np.ones((len(frames), RUNGS, *cells[::-1]), np.float32)
    estimator: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    estimator.setFinestScale(1)
    guides = [normalize_exposure(each) for each in frames]
    ladders: dict[int, list[Flow]] = {}  # by frame, the flow to each rung
    for index, frame in list(enumerate(frames))[1:]:
        forgiven, ladder = NOISE + TEXTURE_ERROR * resize((frame - blur(frame, 2)) ** 2, cells), list[Flow]()
        for rung in range(RUNGS):
            origin, halfway = max(index - 2**rung, 0), index - 2**rung // 2
            if halfway <= 0:
                break
            # Two flows of the rung below, one after the other, are a good guess at this one.
            guess = _joined(ladder[-1], ladders[halfway][:rung][-1]) if rung else np.zeros_like(grid(size))
            free = _joined(estimator.calc(guides[index], _warp(guides[origin], guess), None), guess)
            # So coarse a flow is dragged along by whatever moves, and the camera's own motion explains the rest better.
            flows = (free, camera_motion(free, 2 * CELL, method=cv2.LMEDS))
            by_free, by_camera = (_agreeing(frame, frames[origin], flow, forgiven) for flow in flows)
            share = cv2.resize((by_free > by_camera).astype(np.float32), size)[..., None]
            ladder.append(flows[1] + share * (free - flows[1]))
            found[index, rung:] = np.maximum(by_free, by_camera)
        ladders[index] = ladder
        ladders.pop(index - FARTHEST, None)
    return (255 * found).round().astype(np.uint8)


def _agreeing(frame: Plane, origin: Plane, flow: Flow, forgiven: Plane) -> Plane:
    cells, difference = Size.of(forgiven), frame - _warp(origin, flow)
    light = blur(difference, 2)
    error = resize((difference - light) ** 2 + LIGHT_ERROR * (light - light.mean()) ** 2, cells)
    return resize(_warp(np.ones_like(frame), flow, cv2.BORDER_CONSTANT), cells) / (1 + (error / forgiven) ** 2)


def _joined(first: Flow, then: Flow) -> Flow:
    return first + _warp(then, first)


def _warp(plane: Plane, flow: Flow, beyond: int = cv2.BORDER_REPLICATE) -> Plane:
    return cv2.remap(plane, grid(Size.of(flow)) + flow, None, cv2.INTER_LINEAR, borderMode=beyond)
