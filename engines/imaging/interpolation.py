"""Make a picture between two frames, along the motion."""

from collections.abc import Callable

import cv2

from engines.imaging.motion import Flow, Motion, in_view, warp
from engines.imaging.pixels import Picture, Size, blur, luma, resize, smoothstep

FAIR_MATCH, LOST = 0.04, 0.12  # differences of brightness between the two, once both are moved


def interpolator(before: Picture, after: Picture) -> Callable[[float], Picture]:
    """Return a function from a share of the way between two frames to the picture there."""
    small = [resize(each, Size.of(each).within(768)) for each in (before, after)]
    # From each end, because a flow is sure of what its own frame shows, and guesses at what is hidden there.
    from_after, from_before = -Motion(small).step(1, 0), Motion(small[::-1]).step(1, 0)
    earlier, later = (resize(luma(each), Size.of(from_after)) for each in small)

    def between(share: float) -> Picture:
        motions = [_passing(from_before, share), _passing(from_after, share - 1)]
        one, other = (
            blur(cv2.absdiff(warp(earlier, -share * each), warp(later, (1 - share) * each)), 2) for each in motions
        )
        choice = smoothstep(one / (one + other + 1e-6), 0.4, 0.6)
        motion = motions[0] + choice[..., None] * (motions[1] - motions[0])
        flows, size = (-share * motion, (1 - share) * motion), Size.of(motion)
        # Where the two do not meet, a blend would be a double image. The nearer frame alone is less plain to see.
        weight = share + smoothstep(cv2.min(one, other), FAIR_MATCH, LOST) * (round(share) - share)
        weights = [
            (part + 1e-3) * (in_view(flow, size) + 1e-6) for part, flow in zip((1 - weight, weight), flows, strict=True)
        ]
        first, second = (cv2.resize(1e9 * each, Size.of(before)) for each in weights)
        return cv2.blendLinear(warp(before, flows[0]), warp(after, flows[1]), first, second)

    return between


def _passing(motion: Flow, share: float) -> Flow:
    """Return the motion of what passes each pixel, `share` of a frame after the frame that `motion` is measured on."""
    passing = motion
    for _ in range(3):
        passing = warp(motion, -share * passing, cv2.INTER_LINEAR)
    return passing
