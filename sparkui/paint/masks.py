"""Masks that a project keeps. Each covers the whole unprepared frame, so that it outlasts any crop or steadying."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from engines.imaging.affine import fetch, scaling
from engines.imaging.pixels import Plane, Size
from sparkui.common.files import store
from sparkui.film.film import Film
from sparkui.media.pictures import encode, read_picture, to_levels
from sparkui.paint.framing import window

LONGEST_SIDE = 960  # the picture's own edges give the rest


def mask_size(film: Film) -> Size:
    return film.source.size.within(LONGEST_SIDE)


def store_mask(film: Film, frame: int, mask: Plane, folder: Path | None = None) -> str:
    """Save a mask of the prepared frame among the project's keyframes or in `folder`, and return its name."""
    size = film.unprepared.source.size.within(LONGEST_SIDE)
    to_part = np.linalg.inv(_to_whole(film, frame, Size.of(mask), size))
    whole = fetch(mask, to_part, size, cv2.INTER_LINEAR, cv2.BORDER_CONSTANT)
    content = encode(cv2.cvtColor(to_levels(whole, deep=False), cv2.COLOR_GRAY2RGB))
    return store(folder or film.folder / "keyframes", content, ".png").relative_to(film.folder).as_posix()


@lru_cache(maxsize=32)  # every click has all of a frame's regions drawn again
def read_mask(film: Film, frame: int, name: str) -> Plane:
    """Return a saved mask as it lies on the prepared frame."""
    whole, size = read_picture(film.folder / name)[..., 0], mask_size(film)
    return fetch(whole, _to_whole(film, frame, size, Size.of(whole)), size, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)


def _to_whole(film: Film, frame: int, part: Size, whole: Size) -> Plane:
    """Return the affine map from a mask of the prepared frame to one of the whole frame."""
    return scaling(whole) @ window(film, frame) @ np.linalg.inv(scaling(part))
