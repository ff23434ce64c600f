"""Bring a finished picture in as a keyframe."""

from pathlib import Path

from engines.errors import UserError
from engines.pixels import Size
from sparkui.files import store
from sparkui.media.pictures import encode, has_transparency, read_levels
from sparkui.project.document import Keyframe
from sparkui.render.film import Film, default_scale
from sparkui.render.picking import checked_frame

SHAPE_TOLERANCE = 0.01  # editors and image models round sizes


def import_keyframe(film: Film, frame: int, file: Path, folder: Path) -> Keyframe:
    """Keep the picture in `folder`, losslessly and at its own size, so that a change of scale costs it nothing."""
    time = film.source.times[checked_frame(film.source, frame)]
    levels = read_levels(file)
    size, expected = Size.of(levels), film.source.size
    if abs(size.width * expected.height / (size.height * expected.width) - 1) > SHAPE_TOLERANCE:
        raise UserError(
            f"{file.name} is {size}, which is not the shape of the film's {expected} frames. "
            f"Save the whole frame, uncropped, at a size such as {expected.times(default_scale(film.source))}."
        )
    if has_transparency(file):
        raise UserError(f"{file.name} is partly transparent. Flatten it onto its frame and save it again.")
    return Keyframe(time=time, picture=store(folder, encode(levels), ".png").relative_to(film.folder).as_posix())
