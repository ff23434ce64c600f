"""Carry keyframes along the motion to other frames.

Motion comes from source frames alone, so paint on a keyframe never confuses it.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import cv2
import numpy as np

from engines.contract import Request
from engines.imaging.motion import LONGEST_SIDE, Motion, warp
from engines.imaging.pixels import Picture, Plane, Size, blur, from_tint, resize
from engines.propagation.detail import measure_strength
from engines.propagation.evidence import LIGHT_SIGMA, Reference

if TYPE_CHECKING:
    from engines.propagation.fusion import Fusion

LONGEST_JUDGED = 1024  # beyond this the flow is so much coarser than the frame that a close look adds only time


def propagate(
    request: Request, motion: Motion, beneath: Iterable[Picture], tolerance: float = 1, fusion: "Fusion | None" = None
) -> Iterator[Picture]:
    """Lay the keyframes over `beneath`, a picture of their size for each frame. This is the result at guidance 1."""
    frames, keyframes, tints, painted = request.frames, request.keyframes, request.tints, request.painted
    # The bundled upscaler's keyframes have no detail that the picture beneath lacks.
    bold = not request.color_only and (request.look.learned is not None or not request.look.crisp)
    for index, (frame, under, nearest) in enumerate(
        zip(frames, beneath, nearest_references(request, motion), strict=True)
    ):
        if index in request.upscaled and len(frames) > 1:
            nearest = [replace(_as_from_next_frame(keyframes[index], frames, index, motion), tint=tints.get(index))]
        if index in keyframes and not nearest:
            picture = keyframes[index]
        else:
            picture = blend(frame, _tinted(under, tints.get(index)), nearest, tolerance, bold, fusion)
        if painted is not None:
            moved = (warp(each.painted, each.flow, cv2.INTER_LINEAR) for each in nearest if each.painted is not None)
            reach = painted[index] if index in keyframes else np.maximum.reduce([*moved])
            picture = under + cv2.resize(reach, Size.of(under))[..., None] * (picture - under)
        yield picture


def _tinted(picture: Picture, tint: Plane | None) -> Picture:
    return picture if tint is None else picture + cv2.resize(from_tint(tint), Size.of(picture))


def _as_from_next_frame(keyframe: Picture, frames: Sequence[Picture], index: int, motion: Motion) -> Reference:
    """Return a keyframe as seen from its own frame, to be trusted only as far as it is on the frame beside it."""
    neighbor = index - 1 if index else 1
    flow = motion.step(index, neighbor)
    moved = warp(frames[neighbor], flow)
    source = moved + blur(frames[index] - moved, 2 * LIGHT_SIGMA)  # the light is the frame's own
    return Reference(keyframe, measure_strength(keyframe), source, 0 * flow, distance=1)


def nearest_references(request: Request, motion: Motion) -> Iterator[list[Reference]]:
    """Yield, for each frame, the nearest keyframe on either side. A keyframe's own frame gets none."""
    frames, keyframes = request.frames, request.keyframes

    def follow(start: int, others: range) -> Iterator[list[Reference]]:
        if start not in keyframes or not others:
            return ([] for _ in others)
        keyframe, tint, painted = keyframes[start], request.tints.get(start), (request.painted or {}).get(start)
        seen_by = partial(Reference, keyframe, measure_strength(keyframe), frames[start], tint=tint, painted=painted)
        return ([seen_by(flow, step)] for step, flow in enumerate(motion.track(start, others), start=1))

    for before, after in pairwise([-1, *sorted(keyframes), len(frames)]):
        between = range(before + 1, after)
        backward = reversed(list(follow(after, between[::-1])))
        for earlier, later in zip(follow(before, between), backward, strict=True):
            yield earlier + later
        if after in keyframes:
            yield []


def carry(
    keyframe: Picture, frames: Sequence[Picture], beneath: Picture, tints: Sequence[Plane | None] = (None, None)
) -> Picture:
    """Return the keyframe of the first of `frames` as it would look on the last, over `beneath` where it is lost.

    `tints` are the colors that matching gives those two frames.
    """
    return blend(frames[-1], _tinted(beneath, tints[1]), [replace(reference_across(keyframe, frames), tint=tints[0])])


def reference_across(keyframe: Picture, frames: Sequence[Picture]) -> Reference:
    """Return the keyframe of the first of `frames`, as seen from the last."""
    (flow,) = deque(Motion(frames).track(0, range(1, len(frames))), maxlen=1)
    return Reference(keyframe, measure_strength(keyframe), frames[0], flow, len(frames) - 1)


def blend(
    frame: Picture,
    beneath: Picture,
    seen: Sequence[Reference],
    tolerance: float = 1,
    bold: bool = True,
    fusion: "Fusion | None" = None,
) -> Picture:
    """Mix the warped keyframes with `beneath`, a restoration of `frame` itself, each by how far it can be trusted."""
    from engines.propagation.fusion import bundled_fusion  # here, so that planning a render imports no torch

    if not seen:
        return beneath
    judge, size = partial((fusion or bundled_fusion()).blend, tolerance=tolerance, bold=bold), Size.of(frame)
    if size != Size.of(beneath) or max(size) <= LONGEST_SIDE:
        return judge(frame, beneath, seen)
    # A large frame at its own size is mostly colorized. An opinion from afar carries color over wider gaps.
    half = size.within(max(size) // 2)
    reduced = [replace(reference, source=resize(reference.source, half)) for reference in reversed(seen)]
    from_afar = judge(resize(frame, half), beneath, reduced)
    return from_afar if max(size) > LONGEST_JUDGED else (from_afar + judge(frame, beneath, seen)) / 2
