"""Take out the broad shifts of color and level that a generative engine may add."""

from collections.abc import Iterator
from dataclasses import replace

import cv2

from engines.contract import Request
from engines.imaging.motion import Motion
from engines.imaging.pixels import Picture, Size, blur, resize
from engines.propagation.carry import propagate
from engines.propagation.guidance import with_guidance

COARSE_SIDE = 32  # pictures are compared at this size, so that detail and small patches of paint are left alone


def expected_colors(request: Request) -> Iterator[Picture]:
    """Return the source's frames, with the keyframes' own colors carried onto them as far as the guidance says."""
    size = Size.of(request.frames[0])
    keyframes = {index: resize(picture, size) for index, picture in request.keyframes.items()}
    guided = propagate(replace(request, keyframes=keyframes), Motion(request.frames), request.frames)
    return with_guidance(replace(request, scale=1), request.frames, guided)


def match_color(picture: Picture, expected: Picture) -> Picture:
    coarse = Size.of(expected).within(COARSE_SIDE)
    drift = blur(resize(expected, coarse) - resize(picture, coarse), 1)
    return picture + cv2.resize(drift, Size.of(picture))
