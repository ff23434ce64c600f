"""Lay strokes over a keyframe's picture. A pixel that no stroke reaches keeps its exact levels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from engines.imaging.pixels import Box, Picture, Plane, Size, blur, luma, resize, smoothstep, with_color_of
from sparkui.film.film import Film
from sparkui.media.pictures import Levels, from_levels, to_levels
from sparkui.paint.framing import read_version, to_frame_coordinates
from sparkui.paint.masks import mask_size, read_mask
from sparkui.project.keyframes import Stroke, Version

HEAL_REACH = 5  # pixels of the surroundings that a healed pixel is made from
LIKE_TONE = 0.04  # how far beyond a masked stroke's own tones it still takes fully
LARGEST_HEAL = 320  # pixels on a side; a larger blemish is filled at this size, as the fill is smooth anyway


@dataclass(frozen=True)
class Layer:
    """A keyframe's strokes, with all that is needed to paint them."""

    film: Film
    frame: int
    scale: int
    strokes: tuple[str, ...]
    versions: tuple[Version, ...]  # that the restore brush may take from

    def over(self, base: Levels, begun: tuple[int, Levels] | None = None) -> Levels:
        """Return `base` with the strokes, at the result's size. `begun` is a count, and a picture with so many."""
        size = self.film.source.size.times(self.scale)
        base = to_levels(resize(from_levels(base), size), base.dtype == np.uint16) if Size.of(base) != size else base
        done, levels = begun or (0, base)
        levels = levels.copy()

        @cache
        def origin(name: str | None) -> Picture:
            if name is None:
                return self.film.enlarged(self.frame, self.scale)
            version = next(each for each in self.versions if each.picture == name)
            return resize(from_levels(read_version(self.film, self.frame, self.scale, version)), size)

        for name in self.strokes[done:]:
            stroke = Stroke.model_validate_json((self.film.folder / name).read_bytes())
            mask = cv2.resize(read_mask(self.film, self.frame, stroke.within), size) if stroke.within else None
            apply_stroke(levels, base, to_frame_coordinates(self.film, self.frame, stroke), origin, mask)
        return levels


def apply_stroke(
    levels: Levels, base: Levels, stroke: Stroke, origin: Callable[[str | None], Picture], mask: Plane | None = None
) -> None:
    """Paint a stroke into `levels`, which is `base` with the earlier strokes. A `mask` of its size confines it."""
    box, cover = stroke_cover(stroke, Size.of(levels))
    inside = np.ones_like(cover) if mask is None else box.crop(mask)
    cover *= inside
    if not cover.any():
        return
    present = from_levels(box.crop(levels))
    if stroke.masked:
        cover *= _like_tones(luma(from_levels(box.crop(base))), np.multiply(stroke.points, Size.of(levels)) - box[:2])
    match stroke.brush:
        case "paint":
            target = np.broadcast_to(np.array(stroke.color, np.float32), present.shape)
        case "color":
            target = with_color_of(present, np.array([[stroke.color]], np.float32))
        case "heal":
            target = _healed(present, (cover > 0) | (inside < 0.9))  # so it is filled from inside the mask alone
        case "restore":
            target = box.crop(origin(stroke.origin))
        case "erase":
            target = from_levels(box.crop(base))
    mixed = present + (stroke.opacity * cover)[..., None] * (target - present)
    levels[box.top : box.top + box.height, box.left : box.left + box.width] = to_levels(mixed, base.dtype == np.uint16)


def brush_mask(film: Film, points: tuple[tuple[float, float], ...], diameter: float) -> Plane:
    """Return a mask of what a hard brush covers on the prepared frame."""
    box, cover = stroke_cover(Stroke(brush="paint", points=points, size=diameter), size := mask_size(film))
    mask = np.zeros(size[::-1], np.float32)
    mask[box.top : box.top + box.height, box.left : box.left + box.width] = cover
    return mask


def stroke_cover(stroke: Stroke, size: Size) -> tuple[Box, Plane]:
    """Return a box around the stroke and its coverage there. Going over a place twice covers it no more."""
    points, radius = np.array(stroke.points, np.float32) * size, max(stroke.size * size.width / 2, 0.5)

    def around(points: Plane, reach: float, limit: Size) -> Box:
        start = np.floor(points.min(axis=0) - reach).clip(0, limit).astype(int)
        stop = np.ceil(points.max(axis=0) + reach).clip(0, limit).astype(int)
        return Box(*start.tolist(), *(stop - start).tolist())

    box = around(points, radius + 2 * HEAL_REACH, size)
    points -= (box.left, box.top)
    distance = np.full(box.size[::-1], np.inf, np.float32)
    for start, end in zip(points, [*points[1:], points[-1]], strict=True):
        left, top, width, height = around(np.stack([start, end]), radius + 1, box.size)
        x, y = np.arange(left, left + width) + 0.5 - start[0], np.arange(top, top + height)[:, None] + 0.5 - start[1]
        across, down = end - start
        along = ((x * across + y * down) / max(across**2 + down**2, 1e-9)).clip(0, 1)
        near = distance[top : top + height, left : left + width]
        np.minimum(near, np.hypot(x - along * across, y - along * down), out=near, casting="same_kind")
    return box, smoothstep((radius + 0.5 - distance) / (stroke.softness * radius + 1)).astype(np.float32)


def _like_tones(brightness: Plane, points: Plane) -> Plane:
    """Return a mask of the tones that the stroke mostly runs over, so that a broad one stops at an outline."""
    tones, middle = blur(brightness, 1), np.zeros(brightness.shape, np.uint8)
    cv2.polylines(middle, [np.repeat(points, 2, axis=0).astype(np.int32)], False, 1, thickness=3)
    along = tones[middle > 0] if middle.any() else tones
    usual = np.median(along)  # so that it may cross other things on its way
    return (2 - np.abs(tones - usual) / (LIKE_TONE + 2 * np.median(np.abs(along - usual)))).clip(0, 1)


def _healed(picture: Picture, hole: Plane) -> Picture:
    size = Size.of(picture)
    working = size if hole.sum() < LARGEST_HEAL**2 / 4 else size.within(LARGEST_HEAL)
    mask = (resize(hole.astype(np.float32), working) > 0).astype(np.uint8)
    # In 16-bit planes: OpenCV inpaints color only at 8 bits, and floats as if they were whole levels.
    planes = cv2.split(to_levels(resize(picture, working), deep=True))
    filled = cv2.merge([cv2.inpaint(plane, mask, HEAL_REACH, cv2.INPAINT_TELEA) for plane in planes])
    return resize(from_levels(filled), size)
