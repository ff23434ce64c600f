"""Choose the upscaler that settings name, and say at once if it cannot run."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from engines.contract import AnyUpscaler, Options, Upscale
from engines.errors import OutOfMemory, UserError
from engines.hardware import noticing_out_of_memory
from engines.pixels import Picture
from engines.registry import UPSCALERS
from engines.upscalers.bundled import BUNDLED
from engines.upscalers.files import SUFFIXES, from_file
from sparkui.files import digest
from sparkui.media.hdr import SDR, for_display, from_display
from sparkui.media.source import ColorTags
from sparkui.project.keyframes import Keyframe, Made
from sparkui.project.takes import Settings
from sparkui.render.models.engines import identify, read_options
from sparkui.render.models.weights import installed_weights, is_installed, models_folder


@dataclass(frozen=True)
class UpscalerChoice:
    upscaler: AnyUpscaler = field(compare=False)
    options: Options = field(compare=False)
    key: str  # stands for both in cache keys

    def upscale(self, picture: Picture, scale: int, color: ColorTags = SDR) -> Picture:
        """A failure is an error, and nothing is put in the picture's place."""
        if color.is_hdr and self.upscaler is not BUNDLED:  # ours only sharpens, whatever the tones mean
            return from_display(self.upscale(for_display(picture, color), scale), picture, color)
        try:
            with noticing_out_of_memory():
                result = _load(self)(picture, scale)
            if not np.isfinite(result).all():
                raise FloatingPointError
        except OutOfMemory as error:
            raise UserError(
                f"{self.upscaler.title} ran out of memory. Close other programs, or choose another."
            ) from error
        except FloatingPointError as error:
            raise UserError(
                f"{self.upscaler.title} gave NaN in place of a picture. Choose another upscaler."
            ) from error
        return result


def list_upscalers() -> dict[str, AnyUpscaler]:
    """With the model files that have been dropped into the models folder."""
    dropped = sorted(file for file in models_folder().glob("[!.]*") if file.suffix.lower() in SUFFIXES)
    return UPSCALERS | {file.name: from_file(file) for file in dropped}


def resolve_upscaler(name: str) -> AnyUpscaler:
    """For a name, the path of a model file, or `auto`, which is the best that is installed."""
    if name == "auto":
        return next(each for each in UPSCALERS.values() if not each.service and is_installed(each))
    if name in UPSCALERS:
        return UPSCALERS[name]
    if Path(name).suffix.lower() in SUFFIXES:
        return from_file(models_folder() / name)  # which an absolute path overrides
    raise UserError(
        f"There is no upscaler named {name}. Name a model file, or choose from: {', '.join(list_upscalers())}."
    )


def making(settings: Settings, keyframe: Keyframe | None = None) -> Made:
    """How a keyframe is made unasked, which is never by a paid service. One that was made before is made that way."""
    if keyframe and keyframe.made:
        return keyframe.made.but(scale=settings.scale)
    automatic = settings.upscaler == "auto" or resolve_upscaler(settings.upscaler).service
    name = resolve_upscaler("auto").name if automatic else settings.upscaler
    options = settings.options_of(resolve_upscaler(name))
    return Made(upscaler=name, options=options, strength=settings.strength, scale=settings.scale)


def choose_upscaler(name: str, values: dict[str, object]) -> UpscalerChoice:
    upscaler = resolve_upscaler(name)
    identity, options = identify(upscaler, installed_weights(upscaler)), read_options(upscaler, values)
    return UpscalerChoice(upscaler, options, digest(upscaler.name, identity, options))


@lru_cache(maxsize=1)
def _load(choice: UpscalerChoice) -> Upscale:
    return choice.upscaler.load(installed_weights(choice.upscaler), choice.options)
