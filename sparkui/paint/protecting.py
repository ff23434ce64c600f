"""Show what cleaning has taken out of a frame, and protect a part of a shot from it."""

from pathlib import Path

import cv2
import numpy as np

from engines.imaging.pixels import Picture, Plane, Size, blur, luma, resize
from sparkui.film.film import Film
from sparkui.paint.masks import mask_size, read_mask, store_mask
from sparkui.project.preparation import PreparationSettings

REMOVED, PROTECTED = np.array([(1, 0, 1), (0, 0.8, 0.3)], np.float32)
PLAIN_TO_SEE = 0.08  # a change in brightness that is tinted fully
PROTECTED_OPACITY = 0.3


def tint_removed(picture: Picture, film: Film, frame: int, removed: Picture) -> Picture:
    """Return a picture of the frame, tinted magenta by how much was `removed`, and green where it is protected."""
    size, amount = Size.of(picture), luma(np.abs(removed))
    amount = (np.maximum(amount, 2 * blur(amount, 1)) / PLAIN_TO_SEE).clip(max=1)  # wider, or a speck would not show
    picture = picture + resize(amount, size).clip(0, 1)[..., None] * (REMOVED - picture)
    if name := film.source.transform.repairs.at(frame).protected:
        picture += PROTECTED_OPACITY * cv2.resize(read_mask(film, frame, name), size)[..., None] * (PROTECTED - picture)
    return picture


def with_protection(
    film: Film,
    chosen: PreparationSettings,
    shot: range,
    frame: int,
    cover: Plane,
    erase: bool,
    folder: Path | None = None,
) -> PreparationSettings:
    """Return the preparation with `cover`, a mask of `frame`, added to what its shot protects, or erased from that."""
    before = chosen.shot_at(film.time(frame))
    mask = read_mask(film, frame, before.protected) if before.protected else np.zeros(mask_size(film)[::-1], np.float32)
    mask = mask * (1 - cover) if erase else np.maximum(mask, cover)
    name = store_mask(film, frame, mask, folder) if mask.max() > 0.5 else None
    return chosen.with_shot(*film.ends_of(shot), before.replace(protected=name))
