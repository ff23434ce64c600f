"""Guidance between a blind picture and a guided one, and beyond it.

Above 1 it exaggerates what the keyframes add. It must not exaggerate what they take away: a mark that was healed
would come back as its own negative.
"""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from engines.imaging.pixels import Picture, Plane, Size, blur, luma, resize

DETAIL_SIGMA = 1.5  # in source pixels; what is finer counts as detail
LEAST_REPAIR = 0.08  # in brightness; restoring alone changes a source pixel by less
REPAIR_MARGIN = 4  # source pixels


def apply_guidance(blind: Picture, guided: Picture, guidance: float, scale: int) -> Picture:
    if guidance <= 1:
        return cv2.addWeighted(blind, 1 - guidance, guided, guidance, 0)
    plain, full = (cv2.cvtColor(each, cv2.COLOR_RGB2YCrCb) for each in (blind, guided))
    blind_detail, detail = (_detail_and_color(each, scale) for each in (plain, full))
    gained = np.clip(detail - blind_detail, np.minimum(detail, 0), np.maximum(detail, 0))
    return cv2.cvtColor(full + (guidance - 1) * gained, cv2.COLOR_YCrCb2RGB)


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
