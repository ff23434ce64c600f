"""Every engine, upscaler and other network, by name."""

from engines.cogvideox import DOVE, SPARKVSR
from engines.contract import AnyEngine, AnyUpscaler
from engines.dcvsr import DCVSR
from engines.lite import LITE
from engines.objects import DINOV2, SAM2
from engines.perception import PERCEPTUAL
from engines.stablevsr import STABLEVSR
from engines.upscalers.bundled import BUNDLED
from engines.upscalers.colorizer import DDCOLOR
from engines.upscalers.faces import GFPGAN
from engines.upscalers.files import REAL_ESRGAN, REAL_ESRGAN_COMPACT
from engines.upscalers.pisasr import PISASR
from engines.upscalers.prompted import NANO_BANANA
from engines.upscalers.swin2sr import SWIN2SR

_ENGINES: tuple[AnyEngine, ...] = (LITE, SPARKVSR, DOVE, DCVSR, STABLEVSR)
# `auto` takes the first that is installed.
_UPSCALERS: tuple[AnyUpscaler, ...] = (PISASR, REAL_ESRGAN, SWIN2SR, REAL_ESRGAN_COMPACT, BUNDLED, NANO_BANANA)

ENGINES = {engine.name: engine for engine in _ENGINES}
RETOUCHERS = {each.name: each for each in (GFPGAN, DDCOLOR)}  # in the order that they go over a keyframe
_NEEDED_BY_ENGINES = [each for engine in _ENGINES for each in engine.accessories(engine.options())]
ACCESSORIES = {each.name: each for each in (*_NEEDED_BY_ENGINES, SAM2, DINOV2, *RETOUCHERS.values(), PERCEPTUAL)}
UPSCALERS = {upscaler.name: upscaler for upscaler in _UPSCALERS}
