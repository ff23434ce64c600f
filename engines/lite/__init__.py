"""Lite: keyframes carried along the motion, over a small network's blind result. It runs on any CPU."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydantic import Field

from engines.contract import Engine, Options, Request, Restore, Setup, Spans, Weights
from engines.devices import find_device
from engines.errors import UserError
from engines.motion import Motion
from engines.pixels import Picture
from engines.propagation import propagate
from engines.softness import Sharpen, softness_to_undo


class LiteOptions(Options):
    tolerance: float = Field(
        default=1,
        ge=0.25,
        le=4,
        title="Tolerance",
        description="How much a frame may differ from a keyframe and still follow it. Lower it if you see ghosts.",
    )
    sharpen: Sharpen = 0
    gpu: bool = Field(
        default=False,
        title="Use the GPU",
        description="Run the blind network on an NVIDIA card. Its gain has not been measured.",
        repr=False,
    )


def _load(setup: Setup[LiteOptions]) -> Restore:
    from engines.layers import load_weights, quickened
    from engines.lite.blind import Blind

    if setup.options.gpu and find_device().kind != "cuda":
        raise UserError("Lite's option gpu needs an NVIDIA card. Turn it off, or see `sparkui doctor`.")
    network = load_weights(Blind(), setup.weights)
    network = network.cuda() if setup.options.gpu else quickened(network)

    def restore(request: Request) -> Iterator[Picture]:
        motion, softness = Motion(request.frames), softness_to_undo(request.frames, setup.options.sharpen)
        blind = network.enlarge(request.frames, motion, request.scale, softness)
        return propagate(request, motion, _ahead(blind) if request.keyframes else blind, setup.options.tolerance)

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
