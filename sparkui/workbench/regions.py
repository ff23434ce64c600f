"""Regions as the viewer shows and edits them."""

from contextlib import suppress
from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from engines.errors import CacheDamaged, UserError
from engines.imaging.pixels import Picture, Plane, Size
from sparkui.film.steps import Step
from sparkui.models.accessories import segmenter
from sparkui.paint.brushes import brush_mask
from sparkui.paint.masks import mask_size, read_mask, store_mask
from sparkui.project.keyframes import Position
from sparkui.project.records import Color, Record
from sparkui.project.regions import Name, Region
from sparkui.project.settings import Guidance
from sparkui.project.takes import Take
from sparkui.render.result import restored_frame
from sparkui.tracks.regions import embedding, selections_in, with_region_color
from sparkui.tracks.track import side_by_side
from sparkui.workbench.snapshot import Snapshot

SPECK = 0.02  # of a selection's largest piece: SAM leaves smaller ones here and there


class Select(Record):
    """Add to a region's selection on a frame, or take away: the object at a point or in a box, or a brush's stroke."""

    kind: Literal["select"]
    frame: int
    region: int | None  # None for a new one
    points: tuple[tuple[Position, Position], ...] = Field(min_length=1)  # as shares of the frame
    brush: float | None = Field(None, gt=0, le=2)  # its diameter, by the frame's width
    subtract: bool = False


class ChangeRegion(Record):
    """Set those of a region's fields that are given."""

    kind: Literal["region"]
    region: int
    name: Name = "Region"
    color: Color | None = None
    guidance: Guidance | None = None


class RemoveRegion(Record):
    """Remove a region, or with a frame, only its selection there."""

    kind: Literal["removeRegion"]
    region: int
    frame: int | None = None


def select(snapshot: Snapshot, edit: Select) -> None:
    film, size = snapshot.film, mask_size(snapshot.film)
    film.time(edit.frame)
    present = np.zeros(size[::-1], np.float32) if edit.region is None else known_mask(snapshot, edit.region, edit.frame)
    if edit.brush:
        chosen = brush_mask(film, edit.points, edit.brush)
    else:
        corners = tuple((x, y) for x, y in np.clip(edit.points[:2], 0, 1).tolist())
        embedded = embedding(film, edit.frame)
        chosen = _without_specks(segmenter().select(embedded, size, corners, present if edit.subtract else None))
    mask = present * (1 - chosen) if edit.subtract else np.maximum(present, chosen)
    if edit.region is None and mask.max() < 0.5:
        raise UserError("Nothing was found there. Click inside the object, or drag a box around it.")
    name = store_mask(film, edit.frame, mask)

    def change(take: Take) -> Take:
        number = max(take.regions, default=0) + 1 if edit.region is None else edit.region
        region = Region(name=f"Region {number}", selections={}) if edit.region is None else take.region(number)
        selections = region.selections | {film.anchor(edit.frame, region.selections): name}
        return take.with_region(number, region.replace(selections=selections))

    snapshot.project.edit_take("selection", change)


def change_region(snapshot: Snapshot, edit: ChangeRegion) -> None:
    changes = edit.model_dump(exclude_unset=True, exclude={"kind", "region"})
    snapshot.project.edit(
        f"change of a region's {' and '.join(changes)}",
        lambda document: document.with_swatch(edit.color).replace(
            take=document.take.with_region(edit.region, document.take.region(edit.region).replace(**changes))
        ),
    )


def remove_region(snapshot: Snapshot, edit: RemoveRegion) -> None:
    def change(take: Take) -> Take:
        region = take.region(edit.region)
        gone = region.selections if edit.frame is None else snapshot.film.anchors(edit.frame, region.selections)
        left = {time: name for time, name in region.selections.items() if time not in gone}
        return take.with_region(edit.region, region.replace(selections=left) if left else None)

    snapshot.project.edit_take(f"removal of a {'region' if edit.frame is None else 'selection'}", change)


def masks_at(snapshot: Snapshot, frame: int) -> dict[int, Plane | None]:
    """Return the mask of each region of the frame's shot, or None for one that has not been followed there yet."""
    snapshot.film.time(frame)
    return {number: _mask(snapshot, number, frame) for number in snapshot.tracks_at(frame)}


def known_mask(snapshot: Snapshot, number: int, frame: int) -> Plane:
    name = snapshot.document.take.region(number).name
    if number not in snapshot.tracks_at(frame):
        raise UserError(f"{name} is in another shot. Make a new region here.")
    if (mask := _mask(snapshot, number, frame)) is None:
        raise UserError(f"{name} has not been followed to this frame yet. Try again once its outline shows.")
    return mask


def untracked_steps(snapshot: Snapshot, frame: int) -> list[Step]:
    """Return what is left to do to follow the regions of the frame's shot."""
    done = snapshot.film.listing("tracks")
    steps = side_by_side(steps for _, steps in snapshot.tracks_at(frame).values())
    return [step for step in steps if step.path.name not in done]


def picture_with_regions(snapshot: Snapshot, frame: int) -> Picture:
    """Return the frame's last result, or else its source, with the colors of the regions that are known there."""
    plan = snapshot.rendering(frame)
    picture = restored_frame(plan, frame) if plan else snapshot.cursor.frame(frame)
    for number, mask in masks_at(snapshot, frame).items():
        if mask is not None and (color := snapshot.document.take.regions[number].color):
            picture = with_region_color(picture, snapshot.film, color, mask)
    return picture


def outline(mask: Plane) -> list[list[list[float]]]:
    """Return the mask's edges as polygons, in shares of the frame."""
    contours = cv2.findContours((mask > 0.5).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [((cv2.approxPolyDP(each, 0.7, True)[:, 0] + 0.5) / Size.of(mask)).round(4).tolist() for each in contours]


def _mask(snapshot: Snapshot, number: int, frame: int) -> Plane | None:
    tracked, _ = snapshot.tracks_at(frame)[number]
    if name := selections_in(snapshot.film, tracked.region, range(frame, frame + 1)).get(frame):
        return read_mask(snapshot.film, frame, name)
    with suppress(CacheDamaged):
        if all(file.exists() for file in tracked.track.files([frame])):
            return tracked.mask(snapshot.film, frame)
    return None


def _without_specks(mask: Plane) -> Plane:
    _, labels, statistics, _ = cv2.connectedComponentsWithStats((mask > 0).view(np.uint8))
    areas = statistics[:, cv2.CC_STAT_AREA]
    return mask * (areas >= SPECK * areas[1:].max(initial=0))[labels]
