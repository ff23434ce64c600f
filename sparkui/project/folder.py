"""A project on disk. Every change is saved at once, whole or not at all."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from filelock import FileLock

from engines.errors import UserError
from sparkui.files import home, write_atomically
from sparkui.project.document import VERSION, Document, Take

DOCUMENT = "project.json"


@dataclass(frozen=True)
class Project:
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / DOCUMENT

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    @property
    def keyframes(self) -> Path:
        return self.folder / "keyframes"

    @property
    def exports(self) -> Path:
        return self.folder / "exports"

    @property
    def source(self) -> Path:
        return self.folder / self.read().source

    def list_exports(self) -> list[Path]:
        """The newest first, without any that is still being written."""
        return sorted(self.exports.glob("[!.]*"), key=lambda file: file.stat().st_mtime_ns, reverse=True)

    def read(self) -> Document:
        file = self.file
        try:
            content = json.loads(file.read_bytes())
            if content["version"] > VERSION:
                raise UserError(f"{file} was saved by a newer SparkUI. Upgrade to open it.")
            return Document.model_validate(content)
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{file} is damaged. Put back a copy of it, or open the film as a new project.") from error

    def write(self, document: Document) -> None:
        write_atomically(self.file, document.model_dump_json(indent=1).encode())

    def edit(self, change: Callable[[Document], Document]) -> None:
        """Apply `change` to the document as it is now, so that pages and the worker never undo each other's edits."""
        with FileLock(self.folder / ".lock"):
            document = self.read()
            if (changed := change(document)) != document:
                self.write(changed)

    def edit_take(self, change: Callable[[Take], Take]) -> None:
        self.edit(lambda document: document.but(take=change(document.take)))


def is_project(path: Path) -> bool:
    return (path / DOCUMENT).is_file()


def new_project(title: str) -> Project:
    """An empty folder, named after `title`. It counts as a project once its document is written."""
    stem = re.sub(r"\W+", "-", title)[:60].strip("-") or "film"
    for number in count(1):
        folder = _projects_folder() / (stem if number == 1 else f"{stem}-{number}")
        if not folder.exists():
            break
    folder.mkdir(parents=True)
    return Project(folder)


def list_projects() -> list[Project]:
    """The most recently changed first."""
    documents = sorted(_projects_folder().glob(f"*/{DOCUMENT}"), key=lambda file: file.stat().st_mtime_ns, reverse=True)
    return [Project(file.parent) for file in documents]


def _projects_folder() -> Path:
    return home() / "projects"
