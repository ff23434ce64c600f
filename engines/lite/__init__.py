"""Lite: keyframes carried along the motion, over a small network's blind result. It runs on any CPU."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from engines.contract import (
    Array,
    Engine,
    EngineConfig,
    Example,
    Learner,
    Options,
    Request,
    Restore,
    Spans,
    Weights,
    setting,
)
from engines.errors import UserError
from engines.imaging.motion import Motion
from engines.imaging.pixels import Picture, Size, keep_gray, resize
from engines.imaging.reduction import Reduction
from engines.imaging.softness import Sharpen, softness_to_undo
from engines.propagation.carry import propagate
from engines.propagation.guidance import with_guidance
from engines.runtime.checkpoint_files import whole_files
from engines.runtime.devices import find_device
from engines.runtime.threads import ahead
from engines.upscalers.bundled import BUNDLED

if TYPE_CHECKING:
    from engines.lite.blind import Blind
    from engines.propagation.fusion import Fusion

BLIND_FILE = Path(__file__).with_name("blind.safetensors")
FUSION_NAME = "fusion.safetensors"
STEP_COST = 4e9  # a step of learning takes as long as so many multiplications do in an upscaler
LEARNING_SHARE = 0.5  # of what the keyframes cost
FEWEST_STEPS, MOST_STEPS = 20, 150  # fewer teach too little, and more teach no more


class LiteOptions(Options):
    tolerance: float = setting(
        1,
        "Tolerance",
        "How far a frame may differ from a keyframe and follow it. Lower it against ghosts.",
        ge=0.25,
        le=4,
    )
    sharpen: Sharpen = 0
    gpu: bool = setting(True, "Use the GPU", "Run the networks on an NVIDIA card, if there is one.", exclude=True)


def _load(config: EngineConfig[LiteOptions]) -> Restore:
    from engines.lite.blind import Blind
    from engines.propagation.fusion import load_fusion
    from engines.runtime.layers import load_weights, ready_on

    device = "cuda" if config.options.gpu and find_device().kind == "cuda" else "cpu"
    blind, *fusion = network_files(config.weights)
    networks = ready_on(device, load_weights(Blind(), blind)), load_fusion(device, *fusion)
    return partial(_restore, *networks, device, config.options)


def _restore(
    network: "Blind", fusion: "Fusion", device: str, options: LiteOptions, request: Request
) -> Iterator[Picture]:
    from engines.lite.look import load_look

    reduction = request.reduction or Reduction(Size.of(request.frames[0]), request.scale)
    frames, scale, look = [*map(reduction.reduce, request.frames)], reduction.inner_scale, request.look
    motion, is_crisp = Motion(frames), look.crisp and request.scale > 1

    def lifted(pictures: Iterable[Picture]) -> Iterator[Picture]:
        return map(reduction.lift, request.frames, frames, pictures)

    def blind(crisp: bool = False) -> Iterator[Picture]:
        softness = softness_to_undo(frames, options.sharpen, crisp, reduction.least_softness)
        return lifted(map(keep_gray, network.enlarge(frames, motion, scale, softness, steady=crisp), frames))

    if request.guidances == (0, 0) or not (request.keyframes or is_crisp):
        return blind()
    beneath: Iterator[Picture]
    if request.color_only:
        beneath = (resize(frame, Size.of(frame).times(request.scale)) for frame in request.frames)
    else:
        beneath = (
            blind(is_crisp) if look.learned is None else lifted(map(load_look(look.learned, scale, device), frames))
        )
    if request.keyframes:
        beneath = propagate(replace(request, frames=frames), motion, ahead(beneath), options.tolerance, fusion)
    return beneath if request.guidances == (1, 1) else with_guidance(request, blind(), beneath)


def _steps(cost: float) -> int:
    steps = min(int(cost * LEARNING_SHARE / STEP_COST), MOST_STEPS)
    return steps if steps >= FEWEST_STEPS else 0


def _learn(examples: Iterable[Example], scale: int, steps: int) -> Array:
    from engines.lite.look import learn_look

    return learn_look(examples, scale, steps)


def clean_frame(frames: Sequence[Picture], index: int) -> Picture:
    """Return one of `frames` with less grain and fewer blocks, from what the others show. It is no sharper."""
    return next(islice(_bundled_blind().enlarge(frames, Motion(frames), scale=1, softness=0), index, None))


@cache
def _bundled_blind() -> "Blind":
    from engines.lite.blind import Blind
    from engines.runtime.layers import load_weights, ready_on

    return ready_on("cpu", load_weights(Blind(), BLIND_FILE))


def network_files(weights: Path) -> list[Path]:
    """Return the blind network's file, and then the fusion network's, if `weights` is a folder that has one."""
    if weights.is_dir():
        return whole_files(weights, [BLIND_FILE.name, *(file.name for file in weights.glob(FUSION_NAME))])
    if weights.suffix != ".safetensors" or not weights.is_file():
        raise UserError(f"{weights} is neither a folder from “sparkui train” nor a .safetensors file.")
    return [weights]


LITE = Engine(
    name="lite",
    title="Lite",
    about="Follows keyframes on any computer.",
    guided=True,
    segments=Spans(length=33),
    weights=Weights(
        size="under 1 MB",
        licence="Apache-2.0",
        remedy="To use the bundled weights, leave out --model, or remove yours under Models.",
        files=network_files,
        bundled=BLIND_FILE,
    ),
    options=LiteOptions,
    dtypes=("float32",),
    load=_load,
    revision=7,
    linear=True,
    learner=Learner(_steps, _learn),
    own_upscaler=BUNDLED.name,
)
