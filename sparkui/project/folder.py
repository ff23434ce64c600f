"""A project on disk. Every change is saved at once, whole or not at all."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from engines.errors import UserError
from sparkui.files import digest, home, read_file, write_atomically
from sparkui.project.document import VERSION, Document
from sparkui.project.history import History
from sparkui.project.takes import Take

DOCUMENT, SPARE, DAMAGED = "project.json", "project.spare.json", "project.damaged.json"
# JSON cannot hold the bytes of a file's name that are not valid text, so private-use characters stand for them.
_TO_BYTES = {0x10FF00 + byte: 0xDC00 + byte for byte in range(128, 256)}
_FROM_BYTES = {surrogate: private for private, surrogate in _TO_BYTES.items()}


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
        return self.locate(self.read().source)

    def locate(self, stored: str) -> Path:
        """The file that the document names so."""
        return self.folder / stored.translate(_TO_BYTES)

    def list_exports(self) -> list[Path]:
        """The newest first, without any that is still being written."""
        return sorted(self.exports.glob("[!.]*"), key=lambda file: file.stat().st_mtime_ns, reverse=True)

    def read(self) -> Document:
        return self.read_with_warning()[0]

    def read_with_warning(self) -> tuple[Document, str]:
        """A damaged document gives way to the spare copy that every save makes."""
        said = "so the last good save is in use."
        if isinstance(found := _parse(self.file), Document):
            was_damaged = (self.folder / DAMAGED).exists()
            return found, f"Warning: {DOCUMENT} was damaged, {said} Delete {DAMAGED} to end this warning." * was_damaged
        if (self.folder / SPARE).exists() and isinstance(spare := _parse(self.folder / SPARE), Document):
            return spare, f"Warning: {DOCUMENT} is damaged ({found}), {said}"
        raise UserError(
            f"{self.file} is damaged: {found}. Correct it, put back a copy of it, or open the film as a new project."
        )

    def write(self, document: Document) -> None:
        content = document.model_dump_json(indent=1, exclude_none=True).encode()
        for name in (DOCUMENT, SPARE):
            write_atomically(self.folder / name, content)

    def read_history(self) -> History:
        try:
            return History.model_validate_json(read_file(self.history_file))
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
            history, (document, warning) = self.read_history(), self.read_with_warning()
            later_history, later = change(history, document)
            # A crash between the two writes must not leave a change of the document that cannot be taken back.
            if later_history != history:
                write_atomically(self.history_file, later_history.model_dump_json().encode())
            if later != document:
                if warning and not isinstance(
                    _parse(self.file), Document
                ):  # it may hold a change by hand, with one slip in it
                    write_atomically(self.folder / DAMAGED, self.file.read_bytes())
                self.write(later)


def stored_name(path: Path | str) -> str:
    """How a document names a file. `Project.locate` undoes it."""
    return str(path).translate(_FROM_BYTES)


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
    folders = [*(Path(os.fsdecode(read_file(note))) for note in notes), *sorted(_projects_folder().glob("*"))]
    return [Project(folder) for folder in dict.fromkeys(folders) if is_project(folder)]


def note_opened(project: Project) -> None:
    write_atomically(_recent_folder() / digest(str(project.folder)), os.fsencode(project.folder))


def _parse(file: Path) -> Document | str:
    """The document, or what is wrong with it. Each format has only added fields to the one before."""
    try:
        content = json.loads(read_file(file))
        if (version := content["version"]) > VERSION:
            raise UserError(f"{file} has format {version}, from a newer SparkUI; this one reads {VERSION}. Upgrade it.")
        return Document.model_validate(content | {"version": VERSION})
    except ValidationError as error:
        fault = error.errors()[0]
        words = "there is no such field" if fault["type"] == "extra_forbidden" else fault["msg"]
        return f"at {'.'.join(map(str, fault['loc']))}, {words}"
    except json.JSONDecodeError as error:
        return f"it is not JSON at line {error.lineno}"
    except (ValueError, KeyError, TypeError):
        return "it has no version"


def _recent_folder() -> Path:
    return home() / "recent"


def _projects_folder() -> Path:
    return home() / "projects"
