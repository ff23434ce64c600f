"""Choose the upscaler that settings name, and say at once if it cannot run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from engines.contract import AnyUpscaler, Options, Upscale
from engines.errors import OutOfMemory, UserError
from engines.imaging.pixels import Picture
from engines.registry import UPSCALERS
from engines.runtime.hardware import detect_out_of_memory
from engines.upscalers.bundled import BUNDLED
from engines.upscalers.colorizer import DDCOLOR
from engines.upscalers.faces import GFPGAN
from engines.upscalers.files import SUFFIXES, from_file
from sparkui.common.hashing import digest
from sparkui.media.hdr import SDR, for_display, from_display
from sparkui.media.source import ColorTags
from sparkui.models.engines import identify, read_options
from sparkui.models.weights import installed_weights, is_installed, models_folder
from sparkui.project.keyframes import Keyframe, UpscaleSpec
from sparkui.project.settings import Settings


@dataclass(frozen=True)
class ResolvedUpscaler:
    upscaler: AnyUpscaler = field(compare=False)
    options: Options = field(compare=False)
    key: str  # stands for both in cache keys

    def upscale(self, picture: Picture, scale: int, color: ColorTags = SDR) -> Picture:
        if color.is_hdr and self.upscaler is not BUNDLED:  # ours only sharpens, whatever the tones mean
            return from_display(self.upscale(for_display(picture, color), scale), picture, color)
        return checked_picture(self.upscaler.title, lambda: _load(self)(picture, scale))


def checked_picture(title: str, make: Callable[[], Picture]) -> Picture:
    """Return a model's picture. A failure raises UserError, and nothing is put in the picture's place."""
    try:
        with detect_out_of_memory():
            result = make()
        if not np.isfinite(result).all():
            raise FloatingPointError
    except OutOfMemory as error:
        raise UserError(f"{title} ran out of memory. Close other programs, or choose another.") from error
    except FloatingPointError as error:
        raise UserError(
            f"{title} gave invalid numbers (NaN) in place of a picture. Choose another upscaler."
        ) from error
    return result


def list_upscalers() -> dict[str, AnyUpscaler]:
    """Return all upscalers by name, including the model files in the models folder."""
    dropped = sorted(file for file in models_folder().glob("[!.]*") if file.suffix.lower() in SUFFIXES)
    return UPSCALERS | {file.name: from_file(file) for file in dropped}


def find_upscaler(name: str) -> AnyUpscaler:
    """Return the upscaler for a name, a model file's path, or `auto`, which is the best that is installed."""
    if name == "auto":
        return next(each for each in UPSCALERS.values() if not each.service and is_installed(each))
    if name in UPSCALERS:
        return UPSCALERS[name]
    if Path(name).suffix.lower() in SUFFIXES:
        return from_file(models_folder() / name)  # which an absolute path overrides
    raise UserError(
        f"There is no upscaler named {name}. Name a model file, or choose from: {', '.join(list_upscalers())}."
    )


def upscale_spec(settings: Settings, keyframe: Keyframe | None = None) -> UpscaleSpec:
    """Return how a keyframe is to be upscaled: as it was before, or by the settings, but never by a paid service."""
    if keyframe and keyframe.spec:
        return keyframe.spec.replace(scale=settings.scale)
    automatic = settings.upscaler == "auto" or find_upscaler(settings.upscaler).service
    name = find_upscaler("auto").name if automatic else settings.upscaler
    options = settings.options_of(find_upscaler(name))
    spec = UpscaleSpec(upscaler=name, options=options, strength=settings.strength, scale=settings.scale)
    return spec.replace(retouchers={GFPGAN.name: settings.faces}) if settings.faces else spec


def colorizing(spec: UpscaleSpec) -> UpscaleSpec:
    return spec.replace(retouchers=spec.retouchers | {DDCOLOR.name: 1})


def resolve_upscaler(name: str, values: dict[str, object]) -> ResolvedUpscaler:
    upscaler = find_upscaler(name)
    identity, options = identify(upscaler, installed_weights(upscaler)), read_options(upscaler, values)
    return ResolvedUpscaler(upscaler, options, digest(upscaler.name, identity, options))


@lru_cache(maxsize=1)
def _load(resolved: ResolvedUpscaler) -> Upscale:
    return resolved.upscaler.load(installed_weights(resolved.upscaler), resolved.options)
