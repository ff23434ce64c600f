"""Notice that a user's file has changed since it was opened, before anything that was read from it is kept."""

from dataclasses import dataclass
from pathlib import Path

from engines.errors import UserError


class SourceChanged(UserError):
    """A file of the source is no longer the one that was opened."""


@dataclass(frozen=True)
class WatchedFile:
    path: Path
    size: int
    modified: int

    @staticmethod
    def of(path: Path) -> "WatchedFile":
        status = path.stat()
        return WatchedFile(path, status.st_size, status.st_mtime_ns)

    def check(self) -> None:
        try:
            fate = "" if WatchedFile.of(self.path) == self else "was changed"
        except FileNotFoundError:
            fate = "went missing"
        if fate:
            raise SourceChanged(
                f"{self.path} {fate} while it was being read. Put it back, or wait until it is complete, "
                "and start again. Finished work is kept."
            )
