"""Remove scratches: thin upright lines that stay in their place on the film while the scene moves behind them.

A scratch is taken for a veil of black or white. Lifting that veil leaves the picture's own grain and detail under it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engines.imaging.motion import warp
from engines.imaging.pixels import Box, Picture, Plane, Size, luma, smoothstep
from sparkui.media.repairs.neighbors import Neighbors, can_align, stiff_flow

CELLS = Size(800, 48)  # lines are looked for in this many columns at most, and rows
WIDEST = 1 / 48  # of the frame's width, with a scratch's soft edges
SHORTEST = 15  # rows of cells
FAINTEST = 0.035  # opacity, at half strength
LEAST_ROOM = 0.1  # in brightness: a dark line cannot be seen on what is darker, nor a light one on what is lighter
WANDER = 3  # columns from one picture to the next
LEAST_EVENNESS = 0.9
THROUGHOUT = 0.8  # of the height: a line that crosses so much passes in front of everything, as few poles do


@dataclass(frozen=True)
class Scratch:
    box: Box  # in cells, with a clean column on each side
    level: int  # 0 if it is dark, or 1


@dataclass(frozen=True)
class _Cells:
    """A picture in cells that are much taller than wide, in which upright lines stand out of texture."""

    background: Plane
    ridges: Plane  # what is brighter than the background, or below 0, darker

    @staticmethod
    def of(brightness: Plane) -> "_Cells":
        width = min(brightness.shape[1], CELLS.width)
        cells, reach = cv2.resize(brightness, (width, CELLS.height), interpolation=cv2.INTER_AREA), _reach(width)
        windows = sliding_window_view(np.pad(cells, ((0, 0), (reach, reach)), "edge"), 2 * reach + 1, axis=1)
        background = np.sort(windows)[..., reach]
        return _Cells(background, cells - background)

    def lines(self, level: int, faintest: float) -> Plane:
        """Return a mask of the cells that lie on a long line, dark or light."""
        room = np.abs(level - self.background)
        is_seen, is_marked = room > LEAST_ROOM, (2 * level - 1) * self.ridges > faintest * room.clip(0.3)
        marked, seen = (cv2.blur(each.astype(np.float32), (1, SHORTEST)) for each in (is_marked & is_seen, is_seen))
        middles = (marked > 0.78 * seen) & (seen > 0.6)
        return cv2.dilate(middles.view(np.uint8), np.ones((SHORTEST // 2 | 1, 1), np.uint8))


def remove_scratches(picture: Picture, others: Neighbors, strength: float) -> Picture:
    """Return the picture without its scratches. Other pixels keep their exact levels."""
    cleaned, cells = picture.copy(), Size(min(picture.shape[1], CELLS.width), CELLS.height)
    for scratch in find_scratches(picture, others, strength):
        left, top, width, height = scratch.box.scaled(cells, Size.of(picture))
        strip = cleaned[top : top + height, left : left + width]
        strip[:] = _unveiled(strip, scratch.level, len(picture))
    return cleaned


def find_scratches(picture: Picture, others: Neighbors, strength: float) -> Iterator[Scratch]:
    if not can_align(picture, others):
        return
    brightness, planes = luma(picture), [luma(each) for each in others.values()]
    own, faintest = _Cells.of(brightness), FAINTEST * (1.6 - 1.2 * strength)

    @cache
    def in_place() -> list[_Cells]:
        return [_Cells.of(plane) for plane in planes]

    @cache
    def in_scene() -> list[_Cells]:
        return [_Cells.of(warp(plane, stiff_flow(brightness, plane, without_lines=True))) for plane in planes]

    found = [_boxes(own, level, faintest) for level in (0, 1)]
    for level in (0, 1):
        if not (
            boxes := {box: whole for box, whole in found[level].items() if not _is_shadow(own, box, found[1 - level])}
        ):
            continue
        wider = np.ones((1, 2 * WANDER + 1), np.uint8)
        lasting = [cv2.dilate(each.lines(level, faintest / 2), wider) for each in in_place()]
        for box, is_throughout in boxes.items():
            shown_by = sum(bool(box.crop(each).any()) for each in lasting)
            # Texture lines up by chance over a short way, so a short line must be surer.
            if shown_by < 1 if is_throughout else shown_by < 2 or _evenness(own, box) < LEAST_EVENNESS:
                continue
            moved, unmoved = (min(_miss(own, other, box) for other in each) for each in (in_scene(), in_place()))
            if not _is_in_scene(moved, unmoved, is_throughout, strength):
                yield Scratch(box, level)


def _is_in_scene(moved: float, unmoved: float, is_throughout: bool, strength: float) -> bool:
    """Return whether a line is a pole or a rope, from how far the neighbors miss it with the motion and without."""
    doubt = 1.5 - strength
    if not is_throughout:
        return moved < 0.45 * doubt or unmoved < 0.1 * doubt
    return moved < min(0.35 * doubt, 0.6 * unmoved) or moved < 0.2 * (1 - strength)


def _boxes(cells: _Cells, level: int, faintest: float) -> dict[Box, bool]:
    """Return a box around each line, and whether it runs throughout. Pieces in the same columns are one line."""
    lines, (rows, columns), boxes = cells.lines(level, faintest), cells.ridges.shape, {}
    is_crossed = lines | (np.abs(level - cells.background) <= 2 * LEAST_ROOM)
    # Those that run throughout are taken first, so that none is lost among short ones beside it.
    whole = (is_crossed.mean(axis=0) >= THROUGHOUT) & (lines.mean(axis=0) > 0.5)
    near = np.convolve(whole, np.ones(3), "same") > 0
    others = lines.any(axis=0) & (np.convolve(whole, np.ones(2 * WANDER + 1), "same") == 0)
    for chosen, is_throughout in ((near & lines.any(axis=0), True), (others, False)):
        for start, stop in np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2).tolist():
            found, margin = np.flatnonzero(lines[:, start:stop].any(axis=1)), 1 + (stop - start + 2) // 4
            top, bottom = max(found[0] - SHORTEST // 4, 0), min(found[-1] + 1 + SHORTEST // 4, rows)
            if start >= margin and stop + margin <= columns and stop - start <= _reach(columns) + 3:
                boxes[Box(start - margin, int(top), stop - start + 2 * margin, int(bottom - top))] = is_throughout
    return {
        box: is_throughout
        for box, is_throughout in boxes.items()
        if box.height >= SHORTEST and _stands_free(cells, box)
    }


def _is_shadow(cells: _Cells, box: Box, opposite: Iterable[Box]) -> bool:
    """Return whether a line is only the contrast beside a stronger one of the opposite kind."""
    touching = (each for each in opposite if -each.width < each.left - box.left < box.width)
    return any(_depth(cells, each) * each.height > _depth(cells, box) * box.height for each in touching)


def _depth(cells: _Cells, box: Box) -> float:
    return float(np.abs(np.median(box.crop(cells.ridges)[:, 1:-1], axis=0)).max())


def _stands_free(cells: _Cells, box: Box) -> bool:
    """Return whether a line has much the same on both sides. If not, it is the halo of an edge or of another line."""
    sides = (box.crop(cells.background) + box.crop(cells.ridges))[:, [0, -1]]
    return abs(float(np.median(sides[:, 0] - sides[:, 1]))) < _depth(cells, box)


def _evenness(cells: _Cells, box: Box) -> float:
    """Return how well a line keeps its cross section in most rows, up to 1."""
    ridges = box.crop(cells.ridges)
    section = np.median(ridges, axis=0)
    return float(np.median(ridges @ section / (np.linalg.norm(ridges, axis=1) * np.linalg.norm(section) + 1e-9)))


def _miss(own: _Cells, other: _Cells, box: Box) -> float:
    """Return how far another picture's ridges in the box are from a picture's own in most rows, as a share of those."""
    ours, theirs = (cv2.blur(box.crop(each.ridges), (1, 3)) for each in (own, other))
    return float(np.median(np.linalg.norm(ours - theirs, axis=1) / (np.linalg.norm(ours, axis=1) + 1e-4)))


def _unveiled(strip: Picture, level: int, frame_height: int) -> Picture:
    """Return a strip of the picture without the scratch that runs down it."""

    def along(values: Picture, share: float) -> Picture:
        return cv2.GaussianBlur(values, (1, 0), 0, sigmaY=share * frame_height).reshape(values.shape)

    across = np.linspace(0, 1, strip.shape[1], dtype=np.float32)[:, None]
    bridge = strip[:, :1] + across * (strip[:, -1:] - strip[:, :1])
    room, damage = level - bridge, strip - bridge
    # A scratch keeps its cross section for long, while its depth comes and goes.
    section = (along(damage * room, 1 / 8) / (along(room * room, 1 / 8) + 1e-4)).clip(0)
    expected = section * room
    fit, weight = (along((expected * each).sum(axis=1, keepdims=True), 1 / 60) for each in (damage, expected))
    opacity = (section * fit / (weight + 1e-6)).clip(0, 0.9)
    unveiled = (strip - opacity * level) / (1 - opacity)
    return (unveiled + smoothstep(opacity, 0, 0.8) * (bridge - unveiled)).clip(0, 1)


def _reach(columns: int) -> int:
    return max(round(WIDEST * columns / 2), 4)
