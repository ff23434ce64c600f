"""The projects that a page may open. Pages name them by id, and by path only where the app is not shared."""

from dataclasses import dataclass, field
from pathlib import Path

from engines.errors import UserError
from sparkui.files import digest
from sparkui.project.folder import Project, list_projects
from sparkui.render.snapshot import Snapshot, snapshot

SHARED = "Paths are off while the app is open to other machines. Upload the file, or name it when starting SparkUI."


@dataclass(frozen=True)
class Library:
    local: bool  # only this machine can reach the app
    _found: dict[str, Project] = field(default_factory=dict)  # so that no frame waits for a search of the disk

    def open(self, wanted: str) -> Snapshot:
        if wanted not in self._found:
            self._found.update({project_id(project): project for project in list_projects()})
        if wanted not in self._found or not self._found[wanted].file.exists():
            raise UserError("That project has been moved or deleted. Open another." if wanted else "Open a film first.")
        return snapshot(self._found[wanted])

    def path(self, typed: str) -> Path:
        """As file managers copy it, perhaps in quotes."""
        if not self.local:
            raise UserError(SHARED)
        if not (bare := typed.strip().strip("\"'")):
            raise UserError("Type or paste a path first.")
        return Path(bare).expanduser()


def project_id(project: Project) -> str:
    return digest(str(project.folder))[:12]
