"""Measure how the keyframes that a frame can see agree with it, for the fusion network to judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from engines.imaging.motion import Flow, in_view, stretch, warp
from engines.imaging.pixels import Picture, Plane, Size, blur, from_tint, luma, resize

SIDES = 2  # a frame sees one keyframe before it and one after, at most
SHARED_CLUES = 4
OWN_CLUES = 14  # of each sighting
LIGHT_SIGMA = 3.0  # in source pixels: a change this smooth may be light, to be followed
FAINT = 0.01  # clues are linear below this and logarithmic above, so that grain and occlusion both register
FARTHEST = 32  # in frames: the network has seen no greater distance


@dataclass(frozen=True)
class Reference:
    """A keyframe as seen from another frame."""

    keyframe: Picture
    strength: Plane  # of the keyframe's detail
    source: Picture  # the keyframe's own source frame
    flow: Flow
    distance: int  # in frames
    tint: Plane | None = None  # the keyframe's color as far as the picture beneath has it too, by matching
    painted: Plane | None = None  # a mask of its paint


class Evidence(NamedTuple):
    """The fusion network's inputs: at the source's size and channels first. All but `clues` have a row a side."""

    clues: Picture
    change: Picture  # what the warped keyframe adds to the picture beneath
    light: Picture  # the smooth difference between the frame and the keyframe's source
    look: Picture  # what the keyframe adds to its own source: color, tone and paint
    visible: Picture
    nearness: Picture


def gather(frame: Picture, beneath: Picture, seen: Sequence[Reference]) -> tuple[list[Picture], Evidence]:
    """Return the warped keyframes, and the evidence on them."""
    size = Size.of(frame)
    shapes = [(SHARED_CLUES + SIDES * OWN_CLUES,), *[(SIDES, 3)] * 3, *[(SIDES, 1)] * 2]
    evidence = Evidence(*(np.zeros((*shape, size.height, size.width), np.float32) for shape in shapes))
    # Warped once, from the original, so that they do not blur with distance.
    keyframes = [warp(reference.keyframe, reference.flow) for reference in seen]
    small, under = resize(beneath, size), luma(beneath)
    details = [_detail(luma(keyframe), size) for keyframe in keyframes]
    own_detail = _detail(under, size)
    texture = _strength(own_detail, size)
    evidence.clues[:3] = [4 * luma(small) - 2, _compress(luma(frame - small)), _compress(texture)]
    if len(seen) == SIDES:
        evidence.clues[3] = _compress(_strength(details[0] - details[1], size))

    for side, (reference, keyframe, detail) in enumerate(zip(seen, keyframes, details, strict=True)):
        flow, reduced = stretch(reference.flow, size), resize(keyframe, size)
        source = warp(reference.source, flow)
        difference = frame - source
        evidence.change[side] = _planes(reduced - small)
        evidence.light[side] = _planes(blur(difference, LIGHT_SIGMA))
        evidence.look[side] = _planes(reduced - source)
        evidence.visible[side] = in_view(flow, size)
        evidence.nearness[side] = 1 / reference.distance
        # Flicker changes the whole frame at once, and is no sign of a bad match.
        mismatch = _planes(difference) - np.median(difference[::4, ::4], axis=(0, 1))[:, None, None]
        sharpness = _strength(detail, size)
        clues = evidence.clues[SHARED_CLUES + side * OWN_CLUES :]
        clues[0:3] = _compress(mismatch)
        clues[3:6] = _compress(evidence.look[side])
        if reference.tint is not None:
            evidence.look[side] -= _planes(from_tint(warp(resize(reference.tint, size), flow)))
        clues[6] = _compress(luma(reduced - small))
        clues[7] = _compress(sharpness)
        clues[8] = _compress(_strength(detail - own_detail, size))
        clues[9] = _compress(FAINT * _strain(flow))
        clues[10] = evidence.visible[side, 0]
        clues[11] = np.log(FARTHEST / min(reference.distance, FARTHEST)) / 2
        clues[12] = _compress(4 * np.median(np.abs(mismatch[1, ::4, ::4])))  # the grain
        clues[13] = np.log((sharpness.mean() + 1e-3) / (texture.mean() + 1e-3))  # how much the keyframe has to give
    return keyframes, evidence


def _detail(brightness: Plane, size: Size) -> Plane:
    """Return what is finer than the source's pixels, of which there is none at a scale of 1."""
    return brightness - cv2.resize(resize(brightness, size), Size.of(brightness))


def _strength(detail: Plane, size: Size) -> Plane:
    return np.sqrt(resize(detail * detail, size))


def _strain(flow: Flow) -> Plane:
    """Return how the flow tears and stretches, as it does where things are hidden."""
    across, down = (np.abs(cv2.Sobel(flow, cv2.CV_32F, *order)) for order in ((1, 0), (0, 1)))
    return across[..., 0] + across[..., 1] + down[..., 0] + down[..., 1]


def _compress(values: Plane) -> Plane:
    return np.copysign(np.log(1 + np.abs(values) / FAINT), values)


def _planes(picture: Picture) -> Picture:
    return np.array(cv2.split(picture))
