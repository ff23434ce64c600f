"""Choose the engine that settings name, and say at once if it cannot run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Any, TypeVar

from engines.bypass import BYPASS
from engines.contract import AnyEngine, Model, Options, Setup, Tunable
from engines.devices import find_device
from engines.errors import UserError
from engines.hardware import GB
from engines.pixels import Size
from engines.registry import ACCESSORIES, ENGINES, UPSCALERS
from sparkui.files import checksum, digest, fingerprint, home, remembering
from sparkui.media.limits import check_size
from sparkui.project.records import explaining
from sparkui.project.takes import Settings
from sparkui.render.models.calibration import AUTO, guesses, read_calibration
from sparkui.render.models.weights import installed_weights, is_installed, named_weights

SPARKVSR_GPU_BYTES = 7 * GB  # an 8 GB card, the smallest that has a checked plan
SPARKVSR_MPS_BYTES = 17 * GB  # where the weights cannot be offloaded

T = TypeVar("T")


@dataclass(frozen=True)
class Choice:
    engine: AnyEngine
    setup: Setup[Any] = field(compare=False)
    key: str  # stands for all of the above in cache keys
    summary: str  # which engine, and why if it was not named
    guided: bool  # keyframes count: the engine takes them, and the guidance is not 0


def choose_engine(settings: Settings, source: Size) -> Choice:
    engine, summary = resolve_engine(settings.engine)
    check_size("The result", source.times(settings.scale), "Lower the scale")
    if settings.model and settings.engine == "auto":
        raise UserError("--model does not say which engine the weights are for. Name it with --engine.")
    if settings.dtype not in (None, *engine.dtypes):
        raise UserError(f"{engine.title} does not run in {settings.dtype}. Use {' or '.join(engine.dtypes)}.")
    weights = named_weights(engine, settings.model) if settings.model else installed_weights(engine)
    identity, given = identify(engine, weights), settings.options_of(engine)
    if (calibration := read_calibration(engine, weights)) is None:
        summary += f" It is uncalibrated: run `sparkui models check {engine.name}` on these weights."
    chosen = {name: value for name, value in given.items() if name not in engine.unknowns or value != AUTO}
    options = read_options(engine, guesses(engine) | (calibration or {}) | chosen)
    accessories = {each: installed_weights(each) for each in engine.accessories(options)}
    remember = remembering(home() / "cache" / identity)
    setup = Setup(weights, options, source, settings.scale, settings.dtype, settings.raw, remember=remember)
    setup = replace(setup, accessories={each.name: place for each, place in accessories.items()})
    key = digest(engine.name, engine.revision, identity, options, settings.raw, *starmap(identify, accessories.items()))
    return Choice(engine, setup, key, summary, guided=engine.guided and settings.guidance > 0)


def identify(model: Model, weights: Path) -> str:
    """Bundled weights go by their content, so that installing SparkUI again costs no rendered work."""
    try:
        files = model.weights.files(weights)
    except UserError as error:
        raise UserError(f"{model.title} has no weights: {error} {model.weights.remedy}") from error
    return checksum(files) if weights == model.weights.bundled else fingerprint(files)


def resolve_engine(name: str) -> tuple[AnyEngine, str]:
    """The engine for a name or for `auto`, and a sentence that says so."""
    if name != "auto":
        engine = BYPASS if name == BYPASS.name else named_engine(name)
        return engine, f"Using {engine.title}."
    if not is_installed(ENGINES["sparkvsr"]):
        return ENGINES["lite"], "Using Lite, because SparkVSR's weights are not installed."
    if (device := find_device()).kind == "cpu":
        return ENGINES["lite"], "Using Lite, because there is no GPU that torch can use."
    if device.memory < (SPARKVSR_MPS_BYTES if device.kind == "mps" else SPARKVSR_GPU_BYTES):
        return ENGINES["lite"], f"Using Lite, because {device.name} has too little memory for SparkVSR."
    return ENGINES["sparkvsr"], "Using SparkVSR, because its weights are installed and the GPU can hold it."


def named_model(name: str) -> Model:
    """Of those that have weights."""
    return _named(list_models(), name, "model")


def list_models() -> dict[str, Model]:
    return {
        **ENGINES,
        **ACCESSORIES,
        **{name: upscaler for name, upscaler in UPSCALERS.items() if not upscaler.service},
    }


def named_engine(name: str) -> AnyEngine:
    return _named(ENGINES, name, "engine")


def read_options(model: Tunable, values: Mapping[str, object]) -> Options:
    for name in values:
        _named(model.options.model_fields, name, f"{model.title} option")
    with explaining():
        options: Options = model.options.model_validate(values)
    return options


def _named(choices: Mapping[str, T], name: str, kind: str) -> T:
    if name not in choices:
        raise UserError(f"There is no {kind} named {name}. Choose from: {', '.join(choices)}.")
    return choices[name]
