"""Single-image models that make keyframes."""

from pathlib import Path

from engines.contract import Upscale, Upscaler


def _load_bundled(weights: Path) -> Upscale:
    from engines.network import load_network

    return load_network(weights).enlarge


BUNDLED = Upscaler("bundled", "Bundled", Path(__file__).with_name("bundled.safetensors"), _load_bundled)
