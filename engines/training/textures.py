"""Pictures to build scenes from: varied pieces of photographs, and drawings, which never run out."""

import string
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from engines.imaging.pixels import Size, resize

Levels = NDArray[Any]
"""A picture in 8 bits, or a stack of them."""

Photograph = list[Levels]
"""One picture at several sizes. Reducing it gives finer detail per pixel than any camera does."""

LONGEST_SIDE = 2048
REDUCTIONS = (1, 0.8, 0.64, 0.5, 0.4)
LETTERS = list(string.ascii_letters + string.digits + "  ")


def at_all_sizes(picture: Levels) -> Photograph:
    longest = min(max(picture.shape), LONGEST_SIDE)
    return [resize(picture, Size.of(picture).within(round(longest * factor))) for factor in REDUCTIONS]


def make_texture(photographs: Sequence[Photograph], side: int, random: Generator) -> Levels:
    kind = random.random()
    if kind < 0.15:
        return _reduce(_draw(_leaves(photographs, 2 * side, random), int(random.integers(40)), random))
    piece = max((_piece(photographs, side, random) for _ in range(2)), key=_detail)  # much of a portrait is backdrop
    if kind < 0.3:
        drawing = strokes(side, random)
        return cv2.add(cv2.multiply(piece, cv2.merge([~drawing[..., 3]] * 3), scale=1 / 255), drawing[..., :3])
    return piece


def strokes(side: int, random: Generator) -> Levels:
    """RGBA, with the colors already multiplied by the opacity."""
    return _reduce(_draw(np.zeros((2 * side, 2 * side, 4), np.uint8), int(random.integers(2, 16)), random))


def outline(side: int, random: Generator) -> Levels:
    """The opacity of something with a body and limbs, which is clear of the edges."""
    mask = np.zeros((side, side), np.uint8)
    center = np.full(2, side / 2)
    for _ in range(random.integers(1, 4)):
        axes = random.uniform(0.08, 0.5, 2) * side
        cv2.ellipse(
            mask,
            ((center + random.uniform(-0.15, 0.15, 2) * side).tolist(), axes.tolist(), random.uniform(0, 180)),
            255,
            -1,
            cv2.LINE_AA,
        )
    for _ in range(random.integers(5)):
        joints = center + np.cumsum(random.uniform(-0.14, 0.14, (3, 2)) * side, axis=0)
        cv2.polylines(mask, [joints.astype(np.int32)], False, 255, int(random.integers(2, side // 10)), cv2.LINE_AA)
    return mask


def _piece(photographs: Sequence[Photograph], side: int, random: Generator) -> Levels:
    photograph = photographs[int(random.integers(len(photographs)))][random.integers(len(REDUCTIONS))]
    top, left = (random.integers(max(length - side, 0) + 1) for length in photograph.shape[:2])
    piece = photograph[top : top + side, left : left + side]
    piece = cv2.copyMakeBorder(piece, 0, side - piece.shape[0], 0, side - piece.shape[1], cv2.BORDER_REFLECT)
    if random.random() < 0.5:
        piece = cv2.flip(piece, 1)
    if random.random() < 0.5:
        piece = cv2.rotate(piece, int(random.integers(3)))
    mixing = np.eye(3)[random.permutation(3) if random.random() < 0.25 else slice(None)]
    saturation = random.uniform(0.5, 1.2)
    mixing = (saturation * mixing + (1 - saturation) / 3) * random.uniform(0.9, 1.1, (3, 1)) * random.uniform(0.8, 1.15)
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(random.normal(-0.05, 0.2))
    return cv2.transform(cv2.LUT(piece, curve.round().astype(np.uint8)), mixing)


def _leaves(photographs: Sequence[Photograph], side: int, random: Generator) -> Levels:
    """Shapes of every size that hide each other, which gives the statistics of natural edges."""
    palette = _piece(photographs, 256, random).reshape(-1, 3)
    canvas = np.full((side, side, 3), palette[0], np.uint8)
    count = int(random.integers(100, 900))
    radii = np.sort(side / 70 / np.sqrt(random.uniform(0.002, 1, count)))[::-1]
    shapes = random.normal(0, 1, (count, 4, 2)) * radii[:, None, None] + random.uniform(0, side, (count, 1, 2))
    colors = palette[random.integers(len(palette), size=count)].tolist()
    for index, (corners, radius, color) in enumerate(zip(shapes.astype(np.int32), radii, colors, strict=True)):
        if index % 2:
            cv2.circle(canvas, corners[0].tolist(), int(radius), color, -1)
        else:
            cv2.fillConvexPoly(canvas, cv2.convexHull(corners), color)
    return canvas


def _draw(canvas: Levels, count: int, random: Generator) -> Levels:
    """Add lettering, rings, lines and gratings."""
    side = len(canvas)
    for kind in random.integers(4, size=count):
        color = [*np.clip(random.uniform(0, 255) + random.normal(0, 35, 3), 0, 255).tolist(), 255]
        start, thickness = random.integers(side, size=2), int(np.exp(random.uniform(0.5, 2.8)))
        if kind == 0:
            height = random.uniform(1, 5)
            text, font = "".join(random.choice(LETTERS, 10)), int(random.choice((0, 2, 3, 4)))
            cv2.putText(
                canvas, text, start.tolist(), font, height, color, round(height * random.uniform(1, 3)), cv2.LINE_AA
            )
        elif kind == 1:
            cv2.circle(canvas, start.tolist(), int(random.integers(8, side // 2)), color, thickness, cv2.LINE_AA)
        else:
            angle = random.uniform(0, 2 * np.pi)
            along = np.array([np.cos(angle), np.sin(angle)])
            across, length = along[::-1] * (1, -1) * (thickness + random.uniform(8, 60)), random.uniform(0.1, 1) * side
            for number in range(1 if kind == 2 else random.integers(2, 12)):
                ends = start + number * across + np.outer((-0.5, 0.5), along * length)
                cv2.polylines(canvas, [(16 * ends).astype(np.int32)], False, color, thickness, cv2.LINE_AA, shift=4)
    return canvas


def _reduce(drawing: Levels) -> Levels:
    """Drawings are made at twice the size, for edges as sharp as a photograph's."""
    return resize(drawing, Size(len(drawing) // 2, len(drawing) // 2))


def _detail(piece: Levels) -> float:
    return cv2.norm(piece[::4, 1:], piece[::4, :-1], cv2.NORM_L1)
