"""A project on disk. Every change is saved at once, whole or not at all."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from filelock import FileLock

from engines.errors import UserError
from sparkui.files import digest, home, write_atomically
from sparkui.project.document import VERSION, Document
from sparkui.project.history import History
from sparkui.project.takes import Take

DOCUMENT = "project.json"


@dataclass(frozen=True)
class Project:
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / DOCUMENT

    @property
    def history_file(self) -> Path:
        return self.folder / "history.json"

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
        write_atomically(self.file, document.model_dump_json(indent=1, exclude_none=True).encode())

    def read_history(self) -> History:
        try:
            return History.model_validate_json(self.history_file.read_bytes())
        except (FileNotFoundError, ValueError):  # losing it loses no work
            return History()

    def edit(self, label: str, change: Callable[[Document], Document], joins: bool = False) -> None:
        """An edit of the user's, which can be undone. `label` ends the words "Undo the"."""

        def recorded(history: History, before: Document) -> tuple[History, Document]:
            after = change(before)
            return history if after == before else history.recording(label, before, after, joins), after

        self._save(recorded)

    def edit_take(self, label: str, change: Callable[[Take], Take], joins: bool = False) -> None:
        self.edit(label, lambda document: document.but(take=change(document.take)), joins)

    def amend(self, change: Callable[[Document], Document]) -> None:
        """A change that the user did not ask for as such, and that undo passes over."""
        self._save(lambda history, document: (history, change(document)))

    def undo(self) -> None:
        self._save(History.undoing)

    def redo(self) -> None:
        self._save(History.redoing)

    def _save(self, change: Callable[[History, Document], tuple[History, Document]]) -> None:
        """Apply `change` to the project as it is now, so that pages and the worker never overwrite each other."""
        with FileLock(self.folder / ".lock"):
            history, document = self.read_history(), self.read()
            later_history, later = change(history, document)
            # A crash between the two writes must not leave a change of the document that cannot be taken back.
            if later_history != history:
                write_atomically(self.history_file, later_history.model_dump_json().encode())
            if later != document:
                self.write(later)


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
    """The last opened first, wherever they are, and then the rest of the projects folder."""
    notes = sorted(_recent_folder().glob("[!.]*"), key=lambda note: note.stat().st_mtime_ns, reverse=True)
    folders = [*(Path(os.fsdecode(note.read_bytes())) for note in notes), *sorted(_projects_folder().glob("*"))]
    return [Project(folder) for folder in dict.fromkeys(folders) if is_project(folder)]


def note_opened(project: Project) -> None:
    write_atomically(_recent_folder() / digest(str(project.folder)), os.fsencode(project.folder))


def _recent_folder() -> Path:
    return home() / "recent"


def _projects_folder() -> Path:
    return home() / "projects"
