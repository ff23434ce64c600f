"""Two sides in one labelled picture, for showing to others."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from engines.errors import UserError
from engines.imaging.pixels import Picture, Size, resize
from sparkui.compare.sides import film_of, list_sides, plan_of, read_side
from sparkui.media.lettering import make_tag, put_tag
from sparkui.render.result import is_rendered
from sparkui.workbench.snapshot import Snapshot

Layout = Literal["pair", "wipe", "difference"]

DIFFERENCE_GAIN = 4  # as in the viewer


def comparison_size(snapshot: Snapshot, sides: tuple[str, str], layout: Layout) -> Size:
    width, height = _side_size(snapshot, sides)
    return Size(2 * width if layout == "pair" else width, height)


def check_rendered(snapshot: Snapshot, sides: tuple[str, str], frames: range) -> None:
    for side in (side for side in sides if not film_of(snapshot, side)):
        plan = plan_of(snapshot, side)
        if (missing := next((at for at in frames if not (plan and is_rendered(plan, at))), None)) is not None:
            remedy = "Press Propagate" if side == "result" else "Return to that take and press Propagate"
            raise UserError(f"{list_sides(snapshot)[side]} is not rendered at frame {missing}. {remedy} first.")


def compare(snapshot: Snapshot, sides: tuple[str, str], layout: Layout, frames: range) -> Iterator[Picture]:
    check_rendered(snapshot, sides, frames)
    size, labels = _side_size(snapshot, sides), [list_sides(snapshot)[side] for side in sides]
    if layout == "difference":
        labels = [f"{labels[0]} against {labels[1]}, difference ×{DIFFERENCE_GAIN}"]
    tags = [make_tag(label, size, snapshot.film.source.color) for label in labels]
    for one, other in zip(*(read_side(snapshot, side, frames) for side in sides), strict=True):
        assert one is not None
        assert other is not None
        picture = _arrange(resize(one, size), resize(other, size), layout)
        for tag, at_right in zip(tags, (False, True), strict=False):
            put_tag(picture, tag, at_right)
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


def _side_size(snapshot: Snapshot, sides: tuple[str, str]) -> Size:
    """Return the size of the larger result that is compared, or of the present take if neither side is a result."""
    plans = [plan_of(snapshot, side) for side in sides if not film_of(snapshot, side)]
    return snapshot.film.source.size.times(max((plan.scale for plan in plans if plan), default=snapshot.scale))
