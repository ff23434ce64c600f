"""Cover a picture with overlapping tiles whose weights sum to one everywhere.

Lengths are in cells, the coarsest step that a network can be cut at. A `unit` turns them into pixels or latents.
"""

import math
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from engines.imaging.pixels import Plane, Size


@dataclass(frozen=True)
class Extent:
    start: int
    stop: int
    fade_in: int
    fade_out: int

    def weights(self, unit: int) -> Plane:
        weights = np.ones((self.stop - self.start) * unit, np.float32)
        weights[: self.fade_in * unit] *= _ramp(self.fade_in * unit)
        weights[::-1][: self.fade_out * unit] *= _ramp(self.fade_out * unit)
        return weights


@dataclass(frozen=True)
class Tile:
    rows: Extent
    columns: Extent

    @property
    def cells(self) -> int:
        return (self.rows.stop - self.rows.start) * (self.columns.stop - self.columns.start)

    def slices(self, unit: int) -> tuple[slice, slice]:
        rows, columns = (slice(axis.start * unit, axis.stop * unit) for axis in (self.rows, self.columns))
        return rows, columns

    def weights(self, unit: int) -> Plane:
        return np.outer(self.rows.weights(unit), self.columns.weights(unit))


@dataclass(frozen=True)
class Tiling:
    largest: Size  # at least three overlaps long, so that no more than two tiles meet along an axis
    overlap: int

    def cover(self, size: Size) -> list[Tile]:
        """Return as few tiles as will do, all of nearly one size."""
        rows, columns = self._split(size.height, self.largest.height), self._split(size.width, self.largest.width)
        return [Tile(*extents) for extents in product(rows, columns)]

    def area(self, size: Size) -> int:
        """Return the area of all tiles together, which is what they cost."""
        sides = zip(size, self.largest, strict=True)
        return math.prod(length + (self._count(length, most) - 1) * self.overlap for length, most in sides)

    def _count(self, length: int, most: int) -> int:
        return 1 if length <= most else math.ceil((length - self.overlap) / (most - self.overlap))

    def _split(self, length: int, most: int) -> list[Extent]:
        count, overlap = self._count(length, most), self.overlap
        edges = pairwise((length - overlap) * part // count for part in range(count + 1))
        return [
            Extent(start, end + overlap, overlap * (part > 0), overlap * (part < count - 1))
            for part, (start, end) in enumerate(edges)
        ]


def best_tiling(size: Size, most_cells: int, overlap: int, shortest: int) -> Tiling | None:
    """Return the tiling that repeats the least work, or None if tiles of `most_cells` would be too narrow."""
    shortest = max(shortest, 3 * overlap)
    widths = range(min(shortest, size.width), size.width + 1)
    shapes = (Size(width, min(most_cells // width, size.height)) for width in widths)
    tilings = [Tiling(shape, overlap) for shape in shapes if shape.height >= min(shortest, size.height)]
    return min(tilings, key=lambda tiling: tiling.area(size), default=None)


def half_overlapping(length: int, side: int) -> list[slice]:
    """Return tiles of one size, for a network that was trained on it. The last lies flush with the end."""
    side = min(side, length)
    return [slice(start, start + side) for start in (*range(0, length - side, max(side // 2, 1)), length - side)]


def gaussian(side: int) -> Plane:
    """Return the blending weights of a half-overlapping tile, which must be divided by their sum."""
    return np.exp(-8 * ((np.arange(side, dtype=np.float32) + 0.5) / side - 0.5) ** 2)


def _ramp(length: int) -> Plane:
    """Return a fade that is flat at both ends, so that a tile's outermost pixels count for almost nothing."""
    return np.sin((np.arange(length) + 0.5) / length * np.pi / 2) ** 2
