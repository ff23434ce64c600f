"""What `sparkui models check` has found best, for the options of an engine that its authors did not publish."""

from pathlib import Path

from engines.contract import AnyEngine
from engines.runtime.adapters import base_of
from sparkui.common.files import load_json, save_json
from sparkui.common.hashing import fingerprint
from sparkui.models.weights import models_folder

AUTO = "auto"


def read_calibration(engine: AnyEngine, weights: Path) -> dict[str, str] | None:
    return load_json(_file(engine, weights), dict[str, str]) if engine.calibrated_options else {}


def save_calibration(engine: AnyEngine, weights: Path, values: dict[str, str]) -> None:
    save_json(_file(engine, weights), values)


def guesses(engine: AnyEngine) -> dict[str, str]:
    return {name: alternatives[0] for name, alternatives in engine.calibrated_options.items()}


def _file(engine: AnyEngine, weights: Path) -> Path:
    return models_folder() / f"{engine.name}-{fingerprint(engine.weights.files(base_of(weights)))}.calibration"
