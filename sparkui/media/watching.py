"""Notice that a user's file has changed since it was opened, before anything that was read from it is kept."""

from dataclasses import dataclass
from pathlib import Path

from engines.errors import UserError


class Changed(UserError):
    """A file of the source is no longer the one that was opened."""


@dataclass(frozen=True)
class Watched:
    path: Path
    size: int
    modified: int

    @staticmethod
    def of(path: Path) -> "Watched":
        status = path.stat()
        return Watched(path, status.st_size, status.st_mtime_ns)

    def check(self) -> None:
        try:
            fate = "" if Watched.of(self.path) == self else "was changed"
        except FileNotFoundError:
            fate = "went missing"
        if fate:
            raise Changed(
                f"{self.path} {fate} while it was being read. Put it back, or wait until it is complete, "
                "and start again. Finished work is kept."
            )
