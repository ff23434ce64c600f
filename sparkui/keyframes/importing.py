"""Bring a finished picture in as a version of a keyframe."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from engines.errors import UserError
from engines.imaging.pixels import Picture, Plane, Size, resize
from sparkui.common.files import store
from sparkui.common.notices import log_notice, warning
from sparkui.film.film import Film, default_scale
from sparkui.film.steps import finish
from sparkui.keyframes.alignment import check_alignment
from sparkui.keyframes.steps import upscale_steps
from sparkui.media.hdr import for_display, from_display
from sparkui.media.pictures import Levels, encode, from_levels, read_picture, to_levels
from sparkui.media.stills import read_still
from sparkui.models.upscalers import upscale_spec
from sparkui.paint.framing import new_version, reframe
from sparkui.project.keyframes import Framing, Keyframe, Origin, Version
from sparkui.project.takes import Take


def read_import(film: Film, frame: int, file: Path, beneath: Callable[[], Picture]) -> Levels:
    """Read a picture for a frame, at its own size. `beneath` gives what shows where it is transparent."""
    levels, opacity = read_still(file)
    size, expected = Size.of(levels), film.source.size
    whole = film.unprepared.source.size
    if opacity is None and size.has_shape_of(whole) and not size.has_shape_of(expected):  # it was made before the crop
        return reframe(film, frame, max(round(size.width / whole.width), 1), levels, Framing())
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
    """Convert an imported picture to HDR. Its file does not say whether it is tone-mapped or HDR already.

    It is taken for whichever it is nearer to.
    """
    picture, present = from_levels(levels), resize(present, Size.of(levels))
    shown = for_display(present, film.source.color)
    if opacity is None and np.abs(picture - present).mean() < np.abs(picture - shown).mean():
        return levels
    is_untouched = (np.abs(picture - shown) <= 1 / np.iinfo(levels.dtype).max).all(axis=2, keepdims=True)
    return to_levels(np.where(is_untouched, present, from_display(picture, present, film.source.color)), deep=True)


def with_reference(film: Film, take: Take, frame: int, file: Path) -> Take:
    beneath = cache(lambda: read_picture(finish(upscale_steps(film, upscale_spec(take.settings))(frame))))
    time, levels = film.anchor(frame, take.keyframes), read_import(film, frame, file, beneath)
    if not take.settings.raw:
        levels, mismatch = check_alignment(film.source, frame, levels, beneath)
        log_notice(warning(mismatch and f"{file.name} {mismatch}"))
    version = keep_version(film, frame, levels, "imported", film.cache / "keyframes")
    return take.with_keyframe(time, lambda _: Keyframe().with_version(version))
