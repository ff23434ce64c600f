"""Carry keyframes along the motion to other frames.

Motion comes from source frames alone, so paint on a keyframe never confuses it.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from engines.contract import Request
from engines.imaging.motion import LONGEST_SIDE, Motion
from engines.imaging.pixels import Picture, Size, resize
from engines.propagation.evidence import Reference
from engines.propagation.guidance import apply_guidance

LONGEST_JUDGED = 1024  # beyond this the flow is so much coarser than the frame that a close look adds only time


def propagate(request: Request, motion: Motion, beneath: Iterable[Picture], tolerance: float = 1) -> Iterator[Picture]:
    """Lay the keyframes over `beneath`, a picture of their size for each frame, as strongly as the guidance says."""
    keyframes = request.keyframes if request.guidance else {}
    seen = nearest_references(request.frames, motion, keyframes)
    for index, (frame, under, nearest) in enumerate(zip(request.frames, beneath, seen, strict=True)):
        guided = keyframes[index] if index in keyframes else blend(frame, under, nearest, tolerance)
        whole = request.guidance == 1 or not keyframes
        yield guided if whole else apply_guidance(under, guided, request.guidance, request.scale)


def nearest_references(
    frames: Sequence[Picture], motion: Motion, keyframes: Mapping[int, Picture]
) -> Iterator[list[Reference]]:
    """Yield, for each frame, the nearest keyframe on either side. A keyframe's own frame gets none."""

    def follow(start: int, others: range) -> Iterator[list[Reference]]:
        if start not in keyframes:
            return ([] for _ in others)
        flows = motion.track(start, others)
        return ([Reference(keyframes[start], frames[start], flow, step)] for step, flow in enumerate(flows, start=1))

    for before, after in pairwise([-1, *sorted(keyframes), len(frames)]):
        between = range(before + 1, after)
        backward = reversed(list(follow(after, between[::-1])))
        for earlier, later in zip(follow(before, between), backward, strict=True):
            yield earlier + later
        if after in keyframes:
            yield []


def carry(keyframe: Picture, frames: Sequence[Picture], beneath: Picture) -> Picture:
    """Return the keyframe of the first of `frames` as it would look on the last, over `beneath` where it is lost."""
    return blend(frames[-1], beneath, [reference_across(keyframe, frames)])


def reference_across(keyframe: Picture, frames: Sequence[Picture]) -> Reference:
    """Return the keyframe of the first of `frames`, as seen from the last."""
    (flow,) = deque(Motion(frames).track(0, range(1, len(frames))), maxlen=1)
    return Reference(keyframe, frames[0], flow, len(frames) - 1)


def blend(frame: Picture, beneath: Picture, seen: Sequence[Reference], tolerance: float = 1) -> Picture:
    """Mix the warped keyframes with `beneath`, a restoration of `frame` itself, each by how far it can be trusted."""
    from engines.propagation.fusion import bundled_fusion  # here, so that planning a render imports no torch

    if not seen:
        return beneath
    judge, size = bundled_fusion().blend, Size.of(frame)
    if size != Size.of(beneath) or max(size) <= LONGEST_SIDE:
        return judge(frame, beneath, seen, tolerance)
    # A large frame at its own size is mostly colorized. An opinion from afar carries color over wider gaps.
    half = size.within(max(size) // 2)
    reduced = [replace(reference, source=resize(reference.source, half)) for reference in reversed(seen)]
    from_afar = judge(resize(frame, half), beneath, reduced, tolerance)
    return from_afar if max(size) > LONGEST_JUDGED else (from_afar + judge(frame, beneath, seen, tolerance)) / 2
