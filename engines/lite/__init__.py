"""Lite: keyframes carried along the motion, over a small network's blind result. It runs on any CPU."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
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
from engines.imaging.pixels import Picture, keep_gray
from engines.imaging.softness import Sharpen, softness_to_undo
from engines.propagation.carry import propagate
from engines.propagation.guidance import with_guidance
from engines.runtime.devices import find_device

if TYPE_CHECKING:
    from engines.lite.blind import Blind

BLIND_FILE = Path(__file__).with_name("blind.safetensors")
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
    gpu: bool = setting(
        False, "Use the GPU", "Run the blind network on an NVIDIA card. Its gain has not been measured.", exclude=True
    )


def _load(config: EngineConfig[LiteOptions]) -> Restore:
    from engines.lite.blind import Blind
    from engines.lite.look import load_look
    from engines.runtime.layers import load_weights, to_bfloat16_if_fast

    if config.options.gpu and find_device().kind != "cuda":
        raise UserError("Lite's option gpu needs an NVIDIA card. Turn it off, or see `sparkui doctor`.")
    network = load_weights(Blind(), config.weights)
    network = network.cuda() if config.options.gpu else to_bfloat16_if_fast(network)

    def restore(request: Request) -> Iterator[Picture]:
        frames, scale, look, motion = request.frames, request.scale, request.look, Motion(request.frames)

        def blind(crisp: bool = False) -> Iterator[Picture]:
            return network.enlarge(frames, motion, scale, softness_to_undo(frames, config.options.sharpen, crisp))

        if not request.keyframes or request.guidances == (0, 0):
            return blind()
        if look.learned is None:
            beneath = blind(look.crisp and scale > 1)
        else:
            beneath = map(load_look(look.learned, scale), frames)
        guided = propagate(request, motion, _ahead(beneath), config.options.tolerance)
        if request.guidances == (1, 1):
            return guided
        return with_guidance(request, map(keep_gray, blind(), frames), guided)

    return restore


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
    from engines.runtime.layers import load_weights, to_bfloat16_if_fast

    return to_bfloat16_if_fast(load_weights(Blind(), BLIND_FILE))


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
        bundled=BLIND_FILE,
    ),
    options=LiteOptions,
    dtypes=("float32",),
    load=_load,
    revision=5,
    linear=True,
    learner=Learner(_steps, _learn),
)
