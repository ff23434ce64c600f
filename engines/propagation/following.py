"""Move a mask or a tint through a few frames: a model settles it on the last, and the flow fills in the rest."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from engines.imaging.motion import Flow, Motion, in_view, warp
from engines.imaging.pixels import Picture, Plane, Size, blur, luma

GRAIN = 0.03  # a difference in brightness that is no sign of a false match
TEXTURE_ERROR = 0.15  # the share of local contrast that is forgiven

Settle = Callable[[Plane, Plane, Flow], Plane]
"""Gives the last frame's plane from the one that the flow moved there, the trust in that, and the flow."""


class Passage:
    """The motion from the first and the last of a few frames to the others. One serves every plane that follows it."""

    def __init__(self, frames: Sequence[Picture]) -> None:
        motion, last = Motion(frames), len(frames) - 1

        def seen_from(origin: int, others: range) -> list[tuple[Flow, Plane]]:
            flows = zip(others, motion.track(origin, others), strict=True)
            return [(flow, _trust(frames[index], frames[origin], flow)) for index, flow in flows]

        self._forward, self._backward = seen_from(0, range(1, last + 1)), seen_from(last, range(last - 1, 0, -1))[::-1]

    def follow(self, start: Picture, settle: Settle) -> list[Picture]:
        """Return a plane for each frame but the first, whose own is `start`. Planes have three channels."""
        *between, (flow, trust) = self._forward
        end, planes = settle(warp(start, flow, cv2.INTER_LINEAR), trust, flow), []
        for index, ((forward, one), (backward, other)) in enumerate(zip(between, self._backward, strict=True), 1):
            one, other = (one + 0.02) * (len(self._forward) - index), (other + 0.02) * index
            earlier, later = warp(start, forward, cv2.INTER_LINEAR), warp(end, backward, cv2.INTER_LINEAR)
            planes.append((one * earlier + other * later) / (one + other))
        return [*planes, end]


def _trust(frame: Picture, origin: Picture, flow: Flow) -> Plane:
    """Return how well the flow explains each pixel, from 0 to 1."""
    brightness = luma(frame)
    difference = brightness - warp(luma(origin), flow)
    error = blur((difference - np.median(difference)) ** 2, 2)
    forgiven = GRAIN**2 + TEXTURE_ERROR * blur((brightness - blur(brightness, 2)) ** 2, 2)
    return (in_view(flow, Size.of(frame)) / (1 + (error / forgiven) ** 2))[..., None]
