"""Lay a generated picture back over its frame. Image models shift, stretch and crop by a few percent."""

import cv2
import numpy as np

from engines.imaging.pixels import Picture, Plane, Size, blur, luma, resize

SIDES = (80, 160, 320, 640)  # coarse to fine


def align(picture: Picture, frame: Picture, size: Size) -> Picture:
    """Return the picture aligned to its frame, at `size`. The enlarged frame fills in where it does not reach."""
    shares = np.eye(3)  # from the frame's positions to the picture's, in shares of their sides
    for level in dict.fromkeys(Size.of(frame).within(side) for side in SIDES):
        start = (_to_pixels(level) @ shares @ np.linalg.inv(_to_pixels(level)))[:2].astype(np.float32)
        try:
            found = cv2.findTransformECC(_outline(frame, level), _outline(picture, level), start, cv2.MOTION_AFFINE)[1]
        except cv2.error:  # they have too little in common at this size
            continue
        shares = np.linalg.inv(_to_pixels(level)) @ np.vstack([found, (0, 0, 1)]) @ _to_pixels(level)
    moving = (_to_pixels(size) @ shares @ np.linalg.inv(_to_pixels(size)))[:2]
    flags, sized = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, resize(picture, size)
    moved = cv2.warpAffine(sized, moving, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    reached = cv2.warpAffine(np.ones(size[::-1], np.float32), moving, size, flags=cv2.WARP_INVERSE_MAP)
    return np.where(reached[..., None] > 0, moved, resize(frame, size))


def _outline(picture: Picture, size: Size) -> Plane:
    """Return the picture's edges, without the broad light and color that the model may have been asked to change."""
    brightness = luma(resize(picture, size))
    return brightness - blur(brightness, 4)


def _to_pixels(size: Size) -> Plane:
    return np.array([[size.width, 0, -0.5], [0, size.height, -0.5], [0, 0, 1]])
