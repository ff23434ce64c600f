"""Settle what a run will do, and refuse at once one that cannot be done."""

from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

from safetensors import safe_open

from engines.contract import Engine, EngineConfig, Hardware
from engines.courses import COURSES
from engines.errors import UserError
from engines.imaging.pixels import Size
from engines.perception import PERCEPTUAL
from engines.perception.distances import Distances
from engines.runtime.adapters import base_of, is_adapter, rank_of
from engines.runtime.checkpoint_files import UNMAPPED
from engines.runtime.hardware import BYTES, GB, USABLE
from engines.training.adapting import can_make_lora
from engines.training.course import Course, Setup, Stage
from engines.upscalers.bundled import BUNDLED_FILE
from sparkui.common.shell import python_command, sparkui_command
from sparkui.models.engines import identify, read_options, resolve_engine
from sparkui.models.trained import upscaler_file
from sparkui.models.weights import is_installed, required_weights
from sparkui.project.settings import Settings
from sparkui.training.request import TrainingRequest

FROM_NOTHING = 2.5  # times the usual rate
LEARNING_BYTES = 16  # for each weight that learns: it, its gradient, and Adam's two means
SMALL_BYTES = 2 * GB  # all that one of our own networks needs, with its examples


@dataclass(frozen=True)
class TrainingPlan:
    course: Course
    stages: tuple[Stage, ...]  # with their usual steps
    crop: Size
    setup: Setup
    start: EngineConfig[Any]  # the model as it is before training
    identity: str  # of the weights in that
    remarks: tuple[str, ...]


def find_course(name: str) -> Course:
    if name not in COURSES:
        raise UserError(f"There is nothing to train named {name}. Choose from: {', '.join(COURSES)}.")
    return COURSES[name]


def plan_training(course: Course, request: TrainingRequest, hardware: Hardware) -> TrainingPlan:
    if request.steps is not None and request.minutes:
        raise UserError("Give --steps or --minutes, not both.")
    if request.fresh and (course.bulk or request.model):
        raise UserError("--fresh is for lite, fusion and bundled, and takes no --model. Leave one of them out.")
    start, crop = _start(course, request, hardware), Size(*request.crop) if request.crop else course.crop
    stages, remarks = _stages(course, request, hardware.device)
    is_judged = any(stage.perceptual for stage in stages)
    setup = Setup(
        None if request.fresh else start.weights,
        start.options,
        hardware.device,
        "bfloat16" if hardware.dtype == "bfloat16" else "float32",
        _rank(course, request.rank, start.weights),
        Distances(required_weights(PERCEPTUAL), hardware.device).dists_loss if is_judged else None,
        start.cached,
        start.accessories,
    )
    remarks.append(_check_fit(course, setup, crop, hardware))
    return TrainingPlan(course, stages, crop, setup, start, identify(course.model, start.weights), tuple(remarks))


def share_steps(stages: tuple[Stage, ...], steps: int) -> list[int]:
    """Share steps out as the stages' usual ones are. Later stages get at least one, while any is left for the first."""
    usual = sum(stage.steps for stage in stages)
    later = [max(steps * stage.steps // usual, int(steps >= len(stages))) for stage in stages[1:]]
    return [steps - sum(later), *later]


def weights_in(course: Course, place: Path) -> Path:
    """Return what the course's model is loaded from: a folder, or for the upscaler the file in it."""
    return place if isinstance(course.model, Engine) else upscaler_file(place)


def _start(course: Course, request: TrainingRequest, hardware: Hardware) -> EngineConfig[Any]:
    name = course.model.name
    if isinstance(course.model, Engine):
        settings = Settings(engine=name, model=request.model, options={name: request.options}, scale=1)
        return replace(resolve_engine(settings, course.crop).engine_config, hardware=hardware)
    weights = weights_in(course, Path(request.model or BUNDLED_FILE))
    if not weights.is_file():
        raise UserError(f"{weights} holds no upscaler. Name what “sparkui train {name}” made.")
    return EngineConfig(weights, read_options(course.model, request.options), course.crop, 1)


def _stages(course: Course, request: TrainingRequest, device: str) -> tuple[tuple[Stage, ...], list[str]]:
    """Return the stages to run, and why any usual one is not among them."""
    names, chosen, remarks = [stage.name for stage in course.stages], [], []
    if unknown := [name for name in request.stages if name not in names]:
        raise UserError(f"{course.title} has no stage named {unknown[0]}. Choose from: {', '.join(names)}.")
    for stage in course.stages:
        is_usual = stage.usual == "always" or (stage.usual == "on a GPU" and device == "cuda")
        if not request.stages and is_usual and stage.perceptual and not is_installed(PERCEPTUAL):
            getting = sparkui_command("models", "get", PERCEPTUAL.name)
            remarks.append(f"The stage {stage.name} is left out, because it needs DISTS. To have it, run: {getting}")
        elif stage.name in request.stages or (is_usual and not request.stages):
            rate = stage.rate * request.rate * (FROM_NOTHING if request.fresh else 1)
            chosen.append(replace(stage, rate=rate, frames=min(stage.frames, request.frames or stage.frames)))
    return tuple(chosen), remarks


def _rank(course: Course, asked: int | None, weights: Path) -> int:
    usual = rank_of(weights) if is_adapter(weights) else course.rank
    if asked and not course.bulk:
        raise UserError(f"{course.title} is small, and learns whole. Leave out --rank.")
    if is_adapter(weights) and asked not in (None, usual):
        raise UserError(f"The adapter in {weights} has rank {usual}, and goes on with that. Leave out --rank.")
    if (rank := usual if asked is None else asked) and not can_make_lora():
        raise UserError(
            f"Training a LoRA needs peft. Install it with: {python_command('-m', 'pip', 'install', 'peft')}"
        )
    return rank


def _check_fit(course: Course, setup: Setup, crop: Size, hardware: Hardware) -> str:
    """Say how much memory the run needs, or raise UserError if that is more than is free."""
    needed: float = SMALL_BYTES
    if (bulk := course.bulk) and setup.weights:
        files = course.model.weights.files(base_of(setup.weights))
        share = sum(_count(file) for file in files if "text_encoder" not in file.parts) / bulk.weights
        learning = setup.rank * bulk.per_rank * share**0.5 or bulk.learning * share
        working = bulk.working * share**0.5 * prod(crop) / prod(course.crop)
        needed = (share * bulk.weights + working) * BYTES[setup.dtype] + learning * LEARNING_BYTES
    figures = (
        f"about {needed / GB:.1f} GB on the {hardware.device.upper()}, of {hardware.memory / GB:.1f} GB that are free"
    )
    if needed > USABLE * hardware.memory and course.bulk:
        raise UserError(
            f"Training {course.title} will not fit: it needs {figures}. "
            "Close other programs, give a smaller --crop or a --rank above 0, or train Lite."
        )
    return f"It needs {figures}."


def _count(file: Path) -> int:
    """Return how many weights a file holds."""
    if file.suffix != ".safetensors":
        return 0
    with safe_open(file, "numpy", backend=UNMAPPED) as opened:
        return sum(prod(opened.get_slice(name).get_shape()) for name in opened.keys())  # noqa: SIM118 - it is no dict
