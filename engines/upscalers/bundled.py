"""Our own upscaler, which comes with SparkUI."""

from pathlib import Path

import numpy as np

from engines.contract import Options, Upscale, Upscaler, Weights, setting
from engines.imaging.pixels import Picture
from engines.imaging.softness import Sharpen, softness_to_undo


class BundledOptions(Options):
    thorough: bool = setting(False, "Thorough", "Smoother edges, in four times the time.")
    sharpen: Sharpen = 0


def load_bundled(weights: Path, options: BundledOptions) -> Upscale:
    from engines.runtime.layers import load_weights, ready_on
    from engines.runtime.network import Enlarger

    network, turns = ready_on("cpu", load_weights(Enlarger(), weights)), range(4 if options.thorough else 1)

    def upscale(picture: Picture, scale: int) -> Picture:
        softness = softness_to_undo([picture], options.sharpen, crisp=scale > 1)
        turned = (np.rot90(network.enlarge(np.rot90(picture, turn).copy(), scale, softness), -turn) for turn in turns)
        return np.ascontiguousarray(sum(turned)) / len(turns)

    return upscale


BUNDLED_FILE = Path(__file__).with_name("bundled.safetensors")
_WEIGHTS = Weights("a few MB", "Apache-2.0", "Install SparkUI again.", files=lambda file: [file], bundled=BUNDLED_FILE)
BUNDLED = Upscaler(
    "bundled",
    "Bundled",
    _WEIGHTS,
    BundledOptions,
    load_bundled,
    cost=0,  # Lite knows its look already
    about="Cleans and sharpens, but adds no detail.",
)
