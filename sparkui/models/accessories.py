"""Load the networks that are neither engines nor upscalers, and keep them loaded."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engines.contract import Accessory, Retoucher
from engines.imaging.pixels import Picture
from engines.objects import DINOV2, SAM2
from sparkui.models.engines import identify
from sparkui.models.weights import installed_weights, is_installed, required_weights

if TYPE_CHECKING:
    from engines.objects.matcher import Matcher
    from engines.objects.segmenter import Segmenter
    from engines.objects.tracker import Tracker


def installed_id(accessory: Accessory) -> str | None:
    """Return an id of its weights for cache keys, or None if it has none."""
    return identify(accessory, installed_weights(accessory)) if is_installed(accessory) else None


def segmenter() -> "Segmenter":
    from engines.objects.segmenter import Segmenter

    return _loaded(Segmenter, required_weights(SAM2), installed_id(SAM2))


def tracker() -> "Tracker":
    from engines.objects.tracker import Tracker

    return _loaded(Tracker, required_weights(SAM2), installed_id(SAM2))


def matcher() -> "Matcher":
    from engines.objects.matcher import Matcher

    return _loaded(Matcher, required_weights(DINOV2), installed_id(DINOV2))


def retouching(retoucher: Retoucher) -> Callable[[Picture], Picture]:
    return _loaded(retoucher.load, required_weights(retoucher), installed_id(retoucher))


@lru_cache(maxsize=4)
def _loaded(load: Callable[[Path], Any], folder: Path, _id: str | None) -> Any:
    return load(folder)
