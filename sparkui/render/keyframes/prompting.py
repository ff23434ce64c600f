"""Have a paid service make a keyframe. Nothing calls this but an action of the user's that says so."""

from sparkui.media.pictures import Levels, to_levels
from sparkui.project.keyframes import Prompted
from sparkui.project.takes import Settings
from sparkui.render.film import Film
from sparkui.render.models.upscalers import choose_upscaler


def prompts_of(settings: Settings) -> Prompted:
    choice = choose_upscaler(settings.upscaler, settings.options.get(settings.upscaler, {}))
    return Prompted(service=settings.upscaler, options=choice.options.model_dump())


def send_frame(film: Film, settings: Settings, frame: int) -> Levels:
    """It keeps whatever color comes back."""
    prompts, plain = prompts_of(settings), film.enlarged(frame, settings.scale)
    choice = choose_upscaler(prompts.service, prompts.options)
    picture = choice.upscale(film.source.frame(frame), settings.scale, film.source.color)
    return to_levels(plain + settings.strength * (picture - plain), film.source.deep)
