"""Every engine and upscaler, by name."""

from engines.cogvideox import DOVE, SPARKVSR
from engines.contract import AnyEngine, AnyUpscaler
from engines.lite import LITE
from engines.upscalers import BUNDLED

_ENGINES: tuple[AnyEngine, ...] = (LITE, SPARKVSR, DOVE)

ENGINES = {engine.name: engine for engine in _ENGINES}
UPSCALERS: dict[str, AnyUpscaler] = {upscaler.name: upscaler for upscaler in (BUNDLED,)}
