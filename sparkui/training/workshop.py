"""The folder in which an unfinished run keeps its state. It lies beside the output, and goes when that is done."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from engines.errors import UserError
from sparkui.common.files import atomic_file, home, load_json, remove_partials, save_json
from sparkui.common.hashing import digest
from sparkui.training.curating import Clip

SAVING_SECONDS = 30  # between saves, unless saving is slow
SAVING_SHARE = 0.05  # of the time, at most


@dataclass(frozen=True)
class Run:
    """What has been settled, so that a continued run does the same."""

    key: str  # stands for the request, the footage and the weights
    clips: list[Clip]
    steps: list[int] = field(default_factory=list)  # of each stage, once they have been timed


class Workshop:
    def __init__(self, output: Path) -> None:
        self.folder = output.with_name(f"{output.name}.unfinished")
        self._state, self._next_save = self.folder / "state.pt", 0.0

    @contextmanager
    def claimed(self) -> Iterator[None]:
        lock = home() / "cache/training" / f"{digest(self.folder)}.lock"
        try:
            with FileLock(lock, blocking=False):
                remove_partials(self.folder)
                yield
        except Timeout as error:
            raise UserError(
                f"Another run is training into {self.folder}. Wait for it, or name another output."
            ) from error

    def read_run(self, key: str) -> Run | None:
        """Return the run to go on with. Raises UserError if the folder holds another's work, or anything else."""
        if (run := load_json(self.folder / "run.json", Run)) and run.key == key:
            return run
        if self._state.exists() or (not run and any(self.folder.glob("[!.]*"))):
            raise UserError(
                f"{self.folder} holds unfinished work with other footage, weights or options. "
                "Give the command that began it, or delete that folder."
            )
        return None

    def save_run(self, run: Run) -> None:
        save_json(self.folder / "run.json", run)

    def read_state(self) -> dict[str, Any] | None:
        return torch.load(self._state, map_location="cpu", weights_only=True) if self._state.exists() else None

    @property
    def is_save_due(self) -> bool:
        return time.monotonic() >= self._next_save

    def save_state(self, state: dict[str, Any]) -> None:
        began = time.monotonic()
        with atomic_file(self._state) as scratch:
            torch.save(state, scratch)
        self._next_save = began + max(SAVING_SECONDS, (time.monotonic() - began) / SAVING_SHARE)
