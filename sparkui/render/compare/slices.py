"""A time slice: one row of the picture from each of a run of frames. Flicker shows in it as stripes."""

import numpy as np

from engines.pixels import Picture, Size, resize
from sparkui.render.compare.sides import read_side
from sparkui.render.workbench.snapshot import Snapshot

LONGEST = 96  # frames; each is read losslessly, since a proxy's own noise would look like flicker


def time_slice(now: Snapshot, side: str, frames: range, down: float) -> Picture:
    """At the result's width, and black where it is not rendered. `down` is the row, as a share of the height."""
    width = now.film.source.size.width * now.scale

    def row(picture: Picture | None) -> Picture:
        if picture is None:
            return np.zeros((1, width, 3), np.float32)
        at = min(int(down * len(picture)), len(picture) - 1)
        return resize(picture[at : at + 1].copy(), Size(width, 1))

    return np.concatenate([row(picture) for picture in read_side(now, side, frames[:LONGEST])])
