"""Choose the engine and the upscaler that settings name, and say at once if one cannot run."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from engines.contract import AnyEngine, Options, Setup, Upscaler
from engines.errors import UserError
from engines.registry import ENGINES, UPSCALERS
from sparkui.files import digest, fingerprint, home
from sparkui.project.document import Settings, explain

SPARKVSR_GPU_BYTES = 20 * 2**30  # 11 GB of bfloat16 weights, and room to work

T = TypeVar("T")


@dataclass(frozen=True)
class Choice:
    engine: AnyEngine
    setup: Setup[Any]
    key: str  # stands for all of the above in cache keys
    summary: str  # which engine, and why if it was not named


def choose_engine(settings: Settings) -> Choice:
    engine, summary = resolve_engine(settings.engine)
    if settings.model and settings.engine == "auto":
        raise UserError("--model does not say which engine the weights are for. Name it with --engine.")
    if settings.dtype not in (None, *engine.dtypes):
        raise UserError(f"{engine.title} does not run in {settings.dtype}. Use {' or '.join(engine.dtypes)}.")
    weights = Path(settings.model) if settings.model else installed_weights(engine)
    try:
        files = engine.weights.files(weights)
    except UserError as error:
        placing = "" if engine.weights.bundled else f" Keep it at {installed_weights(engine)}, or name it with --model."
        raise UserError(f"{engine.title} has no weights: {error} {engine.weights.remedy}{placing}") from error
    options = read_options(engine, settings.options.get(engine.name, {}))
    key = digest(engine.name, engine.revision, fingerprint(files), options.model_dump(), settings.dtype, settings.raw)
    return Choice(engine, Setup(weights, options, settings.dtype, settings.raw), key, summary)


def resolve_engine(name: str) -> tuple[AnyEngine, str]:
    """The engine for a name or for `auto`, and a sentence that says so."""
    if name != "auto":
        engine = _named(ENGINES, name, "engine")
        return engine, f"Using {engine.title}."
    if not installed_weights(ENGINES["sparkvsr"]).is_dir():
        return ENGINES["lite"], "Using Lite, because SparkVSR's weights are not installed."
    if _gpu_bytes() < SPARKVSR_GPU_BYTES:
        return ENGINES["lite"], "Using Lite, because there is no GPU that can hold SparkVSR."
    return ENGINES["sparkvsr"], "Using SparkVSR, because its weights are installed and the GPU can hold it."


def choose_upscaler(settings: Settings) -> Upscaler:
    return _named(UPSCALERS, settings.upscaler, "upscaler")


def installed_weights(engine: AnyEngine) -> Path:
    return engine.weights.bundled or home() / "models" / engine.name


def read_options(engine: AnyEngine, values: Mapping[str, object]) -> Options:
    for name in values:
        _named(engine.options.model_fields, name, f"{engine.title} option")
    try:
        options: Options = engine.options.model_validate(values)
    except ValidationError as error:
        raise explain(error) from error
    return options


def _named(choices: Mapping[str, T], name: str, kind: str) -> T:
    if name not in choices:
        raise UserError(f"There is no {kind} named {name}. Choose from: {', '.join(choices)}.")
    return choices[name]


@cache
def _gpu_bytes() -> int:
    import torch

    return torch.cuda.get_device_properties().total_memory if torch.cuda.is_available() else 0
