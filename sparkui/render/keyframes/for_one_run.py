"""Keyframes that a command adds for one run. Their pictures are kept in the cache, and no project is changed."""

import logging
from pathlib import Path

from sparkui.files import write_atomically
from sparkui.media.pictures import encode, from_levels, read_picture
from sparkui.project.keyframes import Keyframe
from sparkui.project.takes import Take
from sparkui.render.film import Film
from sparkui.render.keyframes.alignment import doubt
from sparkui.render.keyframes.framing import new_version
from sparkui.render.keyframes.importing import keep_version, read_import
from sparkui.render.keyframes.prompting import prompts_of, send_frame
from sparkui.render.keyframes.steps import enlarging, finish
from sparkui.render.models.upscalers import making, resolve_upscaler

log = logging.getLogger("sparkui")


def with_reference(film: Film, take: Take, frame: int, file: Path) -> Take:
    time, enlarge = film.time(frame), enlarging(film, making(take.settings))
    levels = read_import(film, frame, file, beneath=lambda: read_picture(finish(enlarge(frame))))
    if warning := doubt(film.source, frame, from_levels(levels)):
        log.warning(f"Warning: {file.name} {warning}")
    version = keep_version(film, frame, levels, "imported", film.cache / "keyframes")
    return take.with_keyframe(time, lambda _: Keyframe().with_version(version))


def with_prompted(film: Film, take: Take, frame: int) -> Take:
    """It is cached, so that running a command again costs nothing."""
    settings, prompts = take.settings, prompts_of(take.settings)
    file = film.cached("keyframes", prompts, settings.scale, settings.strength, frame).with_suffix(".png")
    if not file.exists():
        log.info(f"Sending frame {frame} to {resolve_upscaler(settings.upscaler).service}, which charges for it.")
        write_atomically(file, encode(send_frame(film, settings, frame)))
    version = new_version(film, frame, file, prompts)
    return take.with_keyframe(film.time(frame), lambda keyframe: keyframe.with_version(version))
