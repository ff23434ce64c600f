"""Lite: keyframes carried along the motion, over a small network's blind result. It runs on any CPU."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from engines.contract import Engine, EngineConfig, Options, Request, Restore, Spans, Weights, setting
from engines.errors import UserError
from engines.imaging.motion import Motion
from engines.imaging.pixels import Picture
from engines.imaging.softness import Sharpen, softness_to_undo
from engines.propagation.carry import propagate
from engines.runtime.devices import find_device


class LiteOptions(Options):
    tolerance: float = setting(
        1,
        "Tolerance",
        "How far a frame may differ from a keyframe and follow it. Lower it against ghosts.",
        ge=0.25,
        le=4,
    )
    sharpen: Sharpen = 0
    gpu: bool = setting(
        False, "Use the GPU", "Run the blind network on an NVIDIA card. Its gain has not been measured.", exclude=True
    )


def _load(config: EngineConfig[LiteOptions]) -> Restore:
    from engines.lite.blind import Blind
    from engines.runtime.layers import load_weights, to_bfloat16_if_fast

    if config.options.gpu and find_device().kind != "cuda":
        raise UserError("Lite's option gpu needs an NVIDIA card. Turn it off, or see `sparkui doctor`.")
    network = load_weights(Blind(), config.weights)
    network = network.cuda() if config.options.gpu else to_bfloat16_if_fast(network)

    def restore(request: Request) -> Iterator[Picture]:
        motion, softness = Motion(request.frames), softness_to_undo(request.frames, config.options.sharpen)
        blind = network.enlarge(request.frames, motion, request.scale, softness)
        return propagate(request, motion, _ahead(blind) if request.keyframes else blind, config.options.tolerance)

    return restore


def _ahead(pictures: Iterator[Picture]) -> Iterator[Picture]:
    """Make the next picture while the last is being used. Neither the network nor propagation fills two cores."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, pictures, None)
        while (picture := coming.result()) is not None:
            coming = thread.submit(next, pictures, None)
            yield picture


def _files(weights: Path) -> list[Path]:
    if weights.suffix != ".safetensors" or not weights.is_file():
        raise UserError(f"{weights} is not a .safetensors file.")
    return [weights]


LITE = Engine(
    name="lite",
    title="Lite",
    guided=True,
    segments=Spans(length=33),
    weights=Weights(
        size="under 1 MB",
        licence="Apache-2.0",
        remedy="Leave out --model to use the bundled weights.",
        files=_files,
        bundled=Path(__file__).with_name("blind.safetensors"),
    ),
    options=LiteOptions,
    dtypes=("float32",),
    load=_load,
    revision=4,
    linear=True,
)
