"""Keyframes that a command adds for one run. No project is changed."""

import logging
from functools import cache
from pathlib import Path

from sparkui.files import digest, home, write_atomically
from sparkui.media.pictures import encode, is_whole_png, read_picture
from sparkui.project.keyframes import Keyframe
from sparkui.project.takes import Take
from sparkui.render.film import Film
from sparkui.render.keyframes.alignment import aligned
from sparkui.render.keyframes.framing import new_version
from sparkui.render.keyframes.importing import keep_version, read_import
from sparkui.render.keyframes.prompting import prompts_of, send_frame
from sparkui.render.keyframes.steps import enlarging, finish
from sparkui.render.models.upscalers import making, resolve_upscaler

PAID_NAMING = 1  # it never changes with the cache's revision, or every picture would be paid for again

log = logging.getLogger("sparkui")


def with_reference(film: Film, take: Take, frame: int, file: Path) -> Take:
    beneath = cache(lambda: read_picture(finish(enlarging(film, making(take.settings))(frame))))
    time, levels = film.anchor(frame, take.keyframes), read_import(film, frame, file, beneath)
    if not take.settings.raw:
        levels, warning = aligned(film.source, frame, levels, beneath)
        if warning:
            log.warning(f"Warning: {file.name} {warning}")
    version = keep_version(film, frame, levels, "imported", film.cache / "keyframes")
    return take.with_keyframe(time, lambda _: Keyframe().with_version(version))


def with_prompted(film: Film, take: Take, frame: int) -> Take:
    """What is paid for is kept outside the cache, so that running a command again never costs anything."""
    settings, prompts, source = take.settings, prompts_of(take.settings), film.source
    name = digest(
        PAID_NAMING, source.fingerprint, source.preparation, prompts, settings.scale, settings.strength, frame
    )
    paid, copy = home() / "paid" / f"{name}.png", film.cache / "keyframes" / f"{name}.png"
    if not (is_whole_png(paid) or is_whole_png(copy)):
        log.info(f"Sending frame {frame} to {resolve_upscaler(settings.upscaler).service}, which charges for it.")
        write_atomically(paid, encode(send_frame(film, settings, frame)))
    for lacking, other in ((paid, copy), (copy, paid)):
        if not is_whole_png(lacking):
            write_atomically(lacking, other.read_bytes())
    version = new_version(film, frame, copy, prompts)
    return take.with_keyframe(film.anchor(frame, take.keyframes), lambda keyframe: keyframe.with_version(version))
