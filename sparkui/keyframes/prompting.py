"""Have a paid service make a keyframe. Nothing calls this but an action of the user's that says so."""

from dataclasses import replace

from pydantic import TypeAdapter

from sparkui.common.files import home, write_atomically
from sparkui.common.hashing import digest
from sparkui.common.notices import log
from sparkui.film.film import Film
from sparkui.media.pictures import Levels, encode, is_valid_png, to_levels
from sparkui.media.transform import FrameTransform
from sparkui.models.upscalers import find_upscaler, resolve_upscaler
from sparkui.paint.framing import new_version
from sparkui.project.keyframes import PromptSpec
from sparkui.project.settings import Settings
from sparkui.project.takes import Take


def prompt_spec(settings: Settings) -> PromptSpec:
    resolved = resolve_upscaler(settings.upscaler, settings.options.get(settings.upscaler, {}))
    return PromptSpec(service=settings.upscaler, options=resolved.options.model_dump())


def send_frame(film: Film, settings: Settings, frame: int) -> Levels:
    """Send a frame to the paid service, and return its picture, with whatever color it has."""
    prompts, plain = prompt_spec(settings), film.enlarged(frame, settings.scale)
    resolved = resolve_upscaler(prompts.service, prompts.options)
    picture = resolved.upscale(film.source.frame(frame), settings.scale, film.source.color)
    return to_levels(plain + settings.strength * (picture - plain), film.source.deep)


def chosen_for(transform: FrameTransform, frame: int) -> object:
    """Return what is done to a frame, without defaults, so that a new kind of preparation changes no name."""
    own = replace(transform, repairs=replace(transform.repairs.at(frame), shots=()))
    return TypeAdapter(FrameTransform).dump_python(own, mode="json", exclude_defaults=True)


def with_prompted(film: Film, take: Take, frame: int) -> Take:
    """Return the take with a prompted keyframe. It is kept outside the cache, so that it is paid for only once."""
    settings, prompts, source = take.settings, prompt_spec(take.settings), film.source
    # Not named by `film.cached`, whose revision would have every picture paid for again.
    name = digest(
        source.fingerprint, chosen_for(source.transform, frame), prompts, settings.scale, settings.strength, frame
    )
    paid, copy = home() / "paid" / f"{name}.png", film.cache / "keyframes" / f"{name}.png"
    if not (is_valid_png(paid) or is_valid_png(copy)):
        log.info(f"Sending frame {frame} to {find_upscaler(settings.upscaler).service}, which charges for it.")
        write_atomically(paid, encode(send_frame(film, settings, frame)))
    for lacking, other in ((paid, copy), (copy, paid)):
        if not is_valid_png(lacking):
            write_atomically(lacking, other.read_bytes())
    version = new_version(film, frame, copy, prompts)
    return take.with_keyframe(film.anchor(frame, take.keyframes), lambda keyframe: keyframe.with_version(version))
