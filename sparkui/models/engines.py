"""Choose the engine that settings name, and say at once if it cannot run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Any, TypeVar

from engines.bypass import BYPASS
from engines.contract import AnyEngine, EngineConfig, Model, Options, Tunable
from engines.errors import UserError
from engines.imaging.pixels import Size
from engines.registry import ACCESSORIES, ENGINES, UPSCALERS
from engines.runtime.devices import find_device
from engines.runtime.hardware import GB
from sparkui.common.files import checksum, disk_cache, home
from sparkui.common.hashing import digest, fingerprint
from sparkui.media.limits import check_size
from sparkui.models.calibration import AUTO, guesses, read_calibration
from sparkui.models.weights import installed_weights, is_installed, named_weights
from sparkui.project.records import as_user_error
from sparkui.project.settings import Settings

SPARKVSR_GPU_BYTES = 7 * GB  # an 8 GB card, the smallest that has a checked plan
SPARKVSR_MPS_BYTES = 17 * GB  # where the weights cannot be offloaded

T = TypeVar("T")


@dataclass(frozen=True)
class ResolvedEngine:
    """An engine with its weights and options, ready to load."""

    engine: AnyEngine
    engine_config: EngineConfig[Any] = field(compare=False)
    key: str  # stands for all of the above in cache keys
    summary: str  # which engine, and why if it was not named
    guided: bool  # keyframes count: the engine takes them, and the guidance is not 0


def resolve_engine(settings: Settings, source: Size) -> ResolvedEngine:
    engine, summary = find_engine(settings.engine)
    check_size("The result", source.times(settings.scale), "Lower the scale")
    if settings.model and settings.engine == "auto":
        raise UserError("Weights were named, but not the engine that they are for. Name the engine too.")
    if settings.dtype not in (None, *engine.dtypes):
        raise UserError(f"{engine.title} does not run in {settings.dtype}. Use {' or '.join(engine.dtypes)}.")
    weights = named_weights(engine, settings.model) if settings.model else installed_weights(engine)
    identity, given = identify(engine, weights), settings.options_of(engine)
    if (calibration := read_calibration(engine, weights)) is None:
        summary += f" It is uncalibrated: run “sparkui models check {engine.name}” on these weights."
    chosen = {name: value for name, value in given.items() if name not in engine.calibrated_options or value != AUTO}
    options = read_options(engine, guesses(engine) | (calibration or {}) | chosen)
    accessories = {each: installed_weights(each) for each in engine.accessories(options)}
    cached = disk_cache(home() / "cache" / identity)
    engine_config = EngineConfig(weights, options, source, settings.scale, settings.dtype, settings.raw, cached=cached)
    engine_config = replace(engine_config, accessories={each.name: place for each, place in accessories.items()})
    key = digest(engine.name, engine.revision, identity, options, settings.raw, *starmap(identify, accessories.items()))
    return ResolvedEngine(engine, engine_config, key, summary, guided=engine.guided and settings.guidance > 0)


def identify(model: Model, weights: Path) -> str:
    """Return an id for the weights. Bundled ones go by content, so that reinstalling costs no rendered work."""
    try:
        files = model.weights.files(weights)
    except UserError as error:
        raise UserError(f"{model.title} has no weights: {error} {model.weights.remedy}") from error
    return checksum(files) if weights == model.weights.bundled else fingerprint(files)


def find_engine(name: str) -> tuple[AnyEngine, str]:
    """Return the engine for a name or for `auto`, and a sentence that says so."""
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
    """Return the model of that name, among those that have weights."""
    return _named(list_models(), name, "model")


def list_models() -> dict[str, Model]:
    return {**ENGINES, **ACCESSORIES, **{name: each for name, each in UPSCALERS.items() if not each.service}}


def named_engine(name: str) -> AnyEngine:
    return _named(ENGINES, name, "engine")


def read_options(model: Tunable, values: Mapping[str, object]) -> Options:
    for name in values:
        _named(model.options.model_fields, name, f"{model.title} option")
    with as_user_error():
        options: Options = model.options.model_validate(values)
    return options


def _named(choices: Mapping[str, T], name: str, kind: str) -> T:
    if name not in choices:
        raise UserError(f"There is no {kind} named {name}. Choose from: {', '.join(choices)}.")
    return choices[name]
