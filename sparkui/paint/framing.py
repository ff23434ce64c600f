"""Keep the user's pictures and strokes in place on the source, whatever is later cropped or steadied."""

from pathlib import Path

import cv2
import numpy as np

from engines.imaging.affine import fetch, scaling, shifting
from engines.imaging.pixels import Box, Plane, Size, resize
from sparkui.film.film import Film
from sparkui.media.pictures import Levels, from_levels, read_levels, to_levels
from sparkui.media.repairs.weave import Weave, find_weave
from sparkui.project.keyframes import Framing, Origin, Stroke, Version


def new_version(film: Film, frame: int, file: Path, origin: Origin) -> Version:
    """Return a version for a picture that shows the frame as it is prepared now."""
    return Version(picture=file.relative_to(film.folder).as_posix(), origin=origin, framing=_framing(film, frame))


def is_in_place(film: Film, frame: int, framing: Framing) -> bool:
    repairs = film.source.transform.repairs.at(frame)
    is_same = (framing.crop, framing.steady) == (repairs.crop, repairs.steady)
    return is_same and not (framing.steady and framing.roll is None)


def read_version(film: Film, frame: int, scale: int, version: Version) -> Levels:
    return reframe(film, frame, scale, read_levels(film.folder / version.picture), version.framing)


def reframe(film: Film, frame: int, scale: int, levels: Levels, framing: Framing) -> Levels:
    """Fit a picture made under `framing` to the present crop. The source shows where it does not reach."""
    if is_in_place(film, frame, framing):
        return levels
    whole, present = film.unprepared.source.size, _framing(film, frame)
    old, new = _crop(framing, whole), _crop(present, whole)
    to_old = np.linalg.inv(_to_source(framing, whole)) @ _to_source(present, whole)
    picture, size = resize(from_levels(levels), old.size.times(scale)), new.size.times(scale)
    moved = fetch(picture, scaling(scale) @ to_old @ scaling(1 / scale), size)
    reached = np.zeros(whole[::-1], np.uint8)
    reached[old.top : old.top + old.height, old.left : old.left + old.width] = 1
    reached = cv2.resize(new.crop(reached), size, interpolation=cv2.INTER_NEAREST)[..., None]
    return to_levels(np.where(reached, moved, film.enlarged(frame, scale)), levels.dtype == np.uint16)


def to_source_coordinates(film: Film, frame: int, stroke: Stroke) -> Stroke:
    """Convert a stroke from the prepared frame, where it was drawn, to the whole frame, where it is stored."""
    return _moved(stroke, window(film, frame), film.source.size.width / film.unprepared.source.size.width)


def to_frame_coordinates(film: Film, frame: int, stroke: Stroke) -> Stroke:
    magnified = film.unprepared.source.size.width / film.source.size.width
    return _moved(stroke, np.linalg.inv(window(film, frame)), magnified)


def window(film: Film, frame: int) -> Plane:
    """Return the affine map from shares of the prepared frame to shares of the whole one."""
    whole = film.unprepared.source.size
    return np.linalg.inv(scaling(whole)) @ _to_source(_framing(film, frame), whole) @ scaling(film.source.size)


def _moved(stroke: Stroke, matrix: Plane, magnified: float) -> Stroke:
    """Return the stroke in another place, unvalidated, since it may lie any distance outside a small crop."""
    points = (stroke.points @ matrix[:2, :2].T + matrix[:2, 2]).round(12)
    return stroke.model_copy(update={"points": tuple(map(tuple, points.tolist())), "size": stroke.size * magnified})


def _framing(film: Film, frame: int) -> Framing:
    repairs, whole = film.source.transform.repairs.at(frame), film.unprepared.source.size
    weave = find_weave(film.survey.around(frame), repairs.steady, whole) if repairs.steady else Weave()
    return Framing(crop=repairs.crop, steady=repairs.steady, weave=weave[:2], roll=weave.roll)


def _to_source(framing: Framing, whole: Size) -> Plane:
    return Weave(*framing.weave, framing.roll or 0).placing(whole) @ shifting(_crop(framing, whole)[:2])


def _crop(framing: Framing, whole: Size) -> Box:
    return framing.crop or Box(0, 0, *whole)
