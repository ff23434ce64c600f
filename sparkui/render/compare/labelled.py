"""Two sides in one labelled picture, for showing to others."""

from collections.abc import Iterator
from typing import Literal

import cv2
import numpy as np

from engines.errors import UserError
from engines.pixels import Picture, Size, resize
from sparkui.media.pictures import from_levels
from sparkui.render.compare.sides import film_of, list_sides, plan_of, read_side
from sparkui.render.result import is_rendered
from sparkui.render.workbench.snapshot import Snapshot

Layout = Literal["pair", "wipe", "difference"]

DIFFERENCE_GAIN = 4  # as in the viewer


def comparison_size(now: Snapshot, layout: Layout) -> Size:
    width, height = now.film.source.size.times(now.scale)
    return Size(2 * width if layout == "pair" else width, height)


def check_rendered(now: Snapshot, sides: tuple[str, str], frames: range) -> None:
    for side in (side for side in sides if not film_of(now, side)):
        plan = plan_of(now, side)
        if (missing := next((at for at in frames if not (plan and is_rendered(plan, at))), None)) is not None:
            remedy = "Press Propagate" if side == "result" else "Return to that take and press Propagate"
            raise UserError(f"{list_sides(now)[side]} is not rendered at frame {missing}. {remedy} first.")


def compare(now: Snapshot, sides: tuple[str, str], layout: Layout, frames: range) -> Iterator[Picture]:
    check_rendered(now, sides, frames)
    size, labels = now.film.source.size.times(now.scale), [list_sides(now)[side] for side in sides]
    if layout == "difference":
        labels = [f"{labels[0]} against {labels[1]}, difference ×{DIFFERENCE_GAIN}"]
    tags = [_tag(label, size) for label in labels]
    for one, other in zip(*(read_side(now, side, frames) for side in sides), strict=True):
        assert one is not None
        assert other is not None
        picture = _arrange(resize(one, size), resize(other, size), layout)
        for tag, onto in zip(tags, (picture, picture[:, -tags[-1].shape[1] :]), strict=False):
            onto[: len(tag), : tag.shape[1]] = tag
        yield picture


def _arrange(one: Picture, other: Picture, layout: Layout) -> Picture:
    if layout == "pair":
        return np.hstack([one, other])
    if layout == "difference":
        return DIFFERENCE_GAIN * np.abs(one - other)
    middle = one.shape[1] // 2
    wiped = np.hstack([one[:, :middle], other[:, middle:]])
    wiped[:, middle] = 1
    return wiped


def _tag(label: str, size: Size) -> Picture:
    """White words on black, cut to fit a frame of `size`."""
    font, height = cv2.FontFace("sans"), max(size.height // 28, 10)
    tag = np.zeros((2 * height, size.width, 3), np.uint8)
    (end, _), written = cv2.putText(tag, label, (height // 2, 4 * height // 3), (255, 255, 255), font, height)
    return from_levels(written[: size.height, : end + height // 2])
