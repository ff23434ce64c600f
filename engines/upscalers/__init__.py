"""Single-image models that make keyframes."""

from pathlib import Path

import numpy as np
from pydantic import Field

from engines.contract import Options, Upscale, Upscaler
from engines.pixels import Picture


class BundledOptions(Options):
    thorough: bool = Field(
        default=False, title="Thorough", description="Averages four turns of the frame: smoother edges, and slower."
    )


def _load_bundled(weights: Path, options: BundledOptions) -> Upscale:
    from engines.network import load_network

    network, turns = load_network(weights), range(4 if options.thorough else 1)

    def upscale(picture: Picture, scale: int) -> Picture:
        turned = (np.rot90(network.enlarge(np.rot90(picture, turn).copy(), scale), -turn) for turn in turns)
        return np.ascontiguousarray(sum(turned)) / len(turns)

    return upscale


BUNDLED = Upscaler("bundled", "Bundled", Path(__file__).with_name("bundled.safetensors"), BundledOptions, _load_bundled)
