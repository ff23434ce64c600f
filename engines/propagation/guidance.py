"""Guidance between a blind picture and a guided one, and beyond it.

Above 1 it exaggerates what the keyframes add. It must not exaggerate what they take away: a mark that was healed
would come back as its own negative.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat

import cv2
import numpy as np

from engines.contract import Request
from engines.imaging.pixels import Picture, Plane, Size, blur, luma, resize

DETAIL_SIGMA = 1.5  # in source pixels; what is finer counts as detail
LEAST_REPAIR = 0.08  # in brightness; restoring alone changes a source pixel by less
REPAIR_MARGIN = 4  # source pixels


def with_guidance(request: Request, blind: Iterable[Picture], guided: Iterable[Picture]) -> Iterator[Picture]:
    """Yield each frame at the request's guidance, from its pictures at 0 and at 1."""
    maps = request.guidance_maps or repeat(np.array(request.guidance, np.float32))
    for plain, full, each in zip(blind, guided, maps, strict=False):
        guidance = cv2.resize(each, Size.of(full))[..., None] if each.ndim else each
        mixed = full + (np.minimum(guidance, 1) - 1) * (full - plain)
        yield mixed + np.maximum(guidance - 1, 0) * _gained(plain, full, request.scale) if guidance.max() > 1 else mixed


def _gained(blind: Picture, guided: Picture, scale: int) -> Picture:
    """Return the detail and color that the guided picture adds."""
    plain, full = (_detail_and_color(cv2.cvtColor(each, cv2.COLOR_RGB2YCrCb), scale) for each in (blind, guided))
    gained = np.clip(full - plain, np.minimum(full, 0), np.maximum(full, 0))
    return cv2.cvtColor(gained + np.float32(0.5), cv2.COLOR_YCrCb2RGB) - np.float32(0.5)


def find_repairs(frames: Sequence[Picture], keyframes: Mapping[int, Picture]) -> Plane:
    """Return a mask of where any keyframe departs from its frame by more than restoring or grading does."""
    size = Size.of(frames[0])
    found = np.zeros(size[::-1], np.uint8)
    for index, keyframe in keyframes.items():
        change = blur(luma(resize(keyframe, size) - frames[index]), 0.7)
        found |= np.abs(change - np.median(change)) > LEAST_REPAIR
    return cv2.dilate(found, np.ones((2 * REPAIR_MARGIN + 1,) * 2, np.uint8)).astype(np.float32)


def _detail_and_color(picture: Picture, scale: int) -> Picture:
    """Return the fine detail and the chroma of a YCrCb picture, each centered on 0."""
    centered = picture - np.float32(0.5)
    centered[..., 0] -= blur(centered[..., 0], DETAIL_SIGMA * scale)
    return centered
