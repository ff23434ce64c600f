"""Keep the user's pictures and strokes in place on the source, whatever is later cropped or steadied."""

from pathlib import Path

import cv2
import numpy as np

from engines.imaging.pixels import Box, Plane, Size, resize
from sparkui.film.film import Film
from sparkui.media.pictures import Levels, from_levels, read_levels, to_levels
from sparkui.media.repairs.weave import find_weave
from sparkui.project.keyframes import Framing, Origin, Stroke, Version


def new_version(film: Film, frame: int, file: Path, origin: Origin) -> Version:
    """Return a version for a picture that shows the frame as it is prepared now."""
    return Version(picture=file.relative_to(film.folder).as_posix(), origin=origin, framing=_framing(film, frame))


def is_in_place(film: Film, framing: Framing) -> bool:
    repairs = film.source.transform.repairs
    return (framing.crop, framing.steady) == (repairs.crop, repairs.steady)


def read_version(film: Film, frame: int, scale: int, version: Version) -> Levels:
    return reframe(film, frame, scale, read_levels(film.folder / version.picture), version.framing)


def reframe(film: Film, frame: int, scale: int, levels: Levels, framing: Framing) -> Levels:
    """Fit a picture made under `framing` to the present crop. The source shows where it does not reach."""
    if is_in_place(film, framing):
        return levels
    whole, present = film.unprepared.source.size, _framing(film, frame)
    old, new = _crop(framing, whole), _crop(present, whole)
    offsets = np.column_stack([np.eye(2), scale * (_corner(framing, whole) - _corner(present, whole))])
    picture, size = resize(from_levels(levels), old.size.times(scale)), new.size.times(scale)
    moved = cv2.warpAffine(picture, offsets, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    reached = np.zeros(whole[::-1], np.uint8)
    reached[old.top : old.top + old.height, old.left : old.left + old.width] = 1
    reached = cv2.resize(new.crop(reached), size, interpolation=cv2.INTER_NEAREST)[..., None]
    return to_levels(np.where(reached, moved, film.enlarged(frame, scale)), levels.dtype == np.uint16)


def to_source_coordinates(film: Film, frame: int, stroke: Stroke) -> Stroke:
    """Convert a stroke from the prepared frame, where it was drawn, to the whole frame, where it is stored."""
    corner, extent = window(film, frame)
    return _moved(stroke, corner + extent * stroke.points, stroke.size * extent[0])


def to_frame_coordinates(film: Film, frame: int, stroke: Stroke) -> Stroke:
    corner, extent = window(film, frame)
    return _moved(stroke, (stroke.points - corner) / extent, stroke.size / extent[0])


def _moved(stroke: Stroke, points: Plane, size: float) -> Stroke:
    """Return the stroke with new points, unvalidated, since it may lie any distance outside a small crop."""
    return stroke.model_copy(update={"points": tuple(map(tuple, points.tolist())), "size": float(size)})


def _framing(film: Film, frame: int) -> Framing:
    repairs = film.source.transform.repairs
    weave = find_weave(film.survey.around(frame), repairs.steady) if repairs.steady else (0, 0)
    return Framing(crop=repairs.crop, steady=repairs.steady, weave=weave)


def window(film: Film, frame: int) -> tuple[Plane, Plane]:
    """Return the corner and the extent of the prepared frame, as shares of the whole one."""
    whole = film.unprepared.source.size
    return _corner(_framing(film, frame), whole) / whole, np.divide(film.source.size, whole)


def _corner(framing: Framing, whole: Size) -> Plane:
    return _crop(framing, whole)[:2] + np.multiply(framing.weave, whole)


def _crop(framing: Framing, whole: Size) -> Box:
    return framing.crop or Box(0, 0, *whole)
