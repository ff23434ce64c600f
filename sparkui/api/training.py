"""Training in the Python API."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from engines.errors import OutOfMemory, UserError
from engines.runtime.hardware import detect_out_of_memory
from sparkui.common.progress import Report, quiet
from sparkui.models.trained import Outcome
from sparkui.training.request import TrainingRequest

Paths = str | Path | Iterable[str | Path]


def train(
    engine: str,
    footage: Paths,
    output: str | Path,
    *,
    poor: Paths = (),
    plan: bool = False,
    progress: Report = quiet,
    **options: Any,
) -> Outcome | None:
    """Teach an engine the footage, and write its weights into the new folder `output`.

    Returns the scores, or None if only the `plan` is asked for. `options` are those of `sparkui train`.
    """
    from sparkui.training.run import run_training  # which imports torch

    given = {name: str(value) if isinstance(value, Path) else value for name, value in options.items()}
    request = TrainingRequest().replace(**given)
    try:
        with detect_out_of_memory():
            return run_training(engine, _paths(footage), _paths(poor), Path(output).resolve(), request, plan, progress)
    except OutOfMemory as error:
        raise UserError(
            "Training ran out of memory. Close other programs and give the same command to go on, "
            "or start again with a smaller --crop or fewer --frames."
        ) from error


def _paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | Path) else [*map(Path, given)]
