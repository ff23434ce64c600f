"""Bring a finished picture in as a version of a keyframe."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from engines.errors import UserError
from engines.pixels import Picture, Plane, Size, resize
from sparkui.files import store
from sparkui.media.hdr import for_display, from_display
from sparkui.media.pictures import Levels, encode, from_levels, to_levels
from sparkui.media.stills import read_still
from sparkui.project.keyframes import Framing, Origin, Version
from sparkui.render.film import Film, default_scale
from sparkui.render.keyframes.framing import new_version, reframed


def read_import(film: Film, frame: int, file: Path, beneath: Callable[[], Picture]) -> Levels:
    """At its own size, so that a change of scale costs it nothing. `beneath` shows where it is transparent."""
    levels, opacity = read_still(file)
    size, expected = Size.of(levels), film.source.size
    whole = film.unprepared.source.size
    if opacity is None and size.has_shape_of(whole) and not size.has_shape_of(expected):  # it was made before the crop
        return reframed(film, frame, max(round(size.width / whole.width), 1), levels, Framing())
    if not size.has_shape_of(expected):
        raise UserError(
            f"{file.name} is {size}, which is not the shape of the film's {expected} frames. "
            f"Save the whole frame, uncropped, at a size such as {expected.times(default_scale(film.source))}."
        )
    if film.source.color.is_hdr:
        levels = _as_hdr(film, levels, opacity, beneath())
    if opacity is None:
        return levels
    under = beneath()
    size = max(size, Size.of(under))  # a small overlay must not cost the picture beneath its detail
    over = resize(from_levels(levels) * opacity[..., None], size)
    flattened = over + (1 - resize(opacity, size))[..., None] * resize(under, size)
    return to_levels(flattened, levels.dtype == np.uint16 or film.source.deep)


def keep_version(film: Film, frame: int, levels: Levels, origin: Origin, folder: Path) -> Version:
    """Store a picture of the frame losslessly in `folder`."""
    return new_version(film, frame, store(folder, encode(levels), ".png"), origin)


def _as_hdr(film: Film, levels: Levels, opacity: Plane | None, present: Picture) -> Levels:
    """A picture file does not say if it is tone-mapped, as a downloaded keyframe is, or a frame of an HDR export.

    It is taken for whichever it is nearer to.
    """
    picture, present = from_levels(levels), resize(present, Size.of(levels))
    shown = for_display(present, film.source.color)
    if opacity is None and np.abs(picture - present).mean() < np.abs(picture - shown).mean():
        return levels
    is_untouched = (np.abs(picture - shown) <= 1 / np.iinfo(levels.dtype).max).all(axis=2, keepdims=True)
    return to_levels(np.where(is_untouched, present, from_display(picture, present, film.source.color)), deep=True)
