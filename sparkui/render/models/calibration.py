"""What `sparkui models check` has found best, for the options of an engine that its authors did not publish."""

import json
from pathlib import Path

from engines.contract import AnyEngine
from sparkui.files import fingerprint, read_cached, write_atomically
from sparkui.render.models.weights import models_folder

AUTO = "auto"


def read_calibration(engine: AnyEngine, weights: Path) -> dict[str, str] | None:
    return read_cached(_file(engine, weights), json.loads) if engine.unknowns else {}


def save_calibration(engine: AnyEngine, weights: Path, values: dict[str, str]) -> None:
    write_atomically(_file(engine, weights), json.dumps(values).encode())


def guesses(engine: AnyEngine) -> dict[str, str]:
    return {name: alternatives[0] for name, alternatives in engine.unknowns.items()}


def _file(engine: AnyEngine, weights: Path) -> Path:
    return models_folder() / f"{engine.name}-{fingerprint(engine.weights.files(weights))}.calibration"
