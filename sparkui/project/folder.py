"""A project on disk. Every change is saved at once, whole or not at all."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from engines.errors import UserError
from sparkui.common.files import home, load_json, read_file, save_json, unused_path, write_atomically
from sparkui.common.hashing import permanent_id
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
        """Return the file that the document names so."""
        return self.folder / stored.translate(_TO_BYTES)

    def list_exports(self) -> list[Path]:
        """Return the finished exports, newest first."""
        return sorted(self.exports.glob("[!.]*"), key=lambda file: file.stat().st_mtime_ns, reverse=True)

    def read(self) -> Document:
        return self.read_with_warning()[0]

    def read_with_warning(self) -> tuple[Document, str]:
        """Return the document and any warning. If it is damaged, the spare copy that every save makes is read."""
        said = "so the last good save is in use."
        if isinstance(found := _parse(self.file), Document):
            was_damaged = (self.folder / DAMAGED).exists()
            return found, f"{DOCUMENT} was damaged, {said} Delete {DAMAGED} to end this warning." * was_damaged
        if (self.folder / SPARE).exists() and isinstance(spare := _parse(self.folder / SPARE), Document):
            return spare, f"{DOCUMENT} is damaged ({found}), {said}"
        raise UserError(
            f"{self.file} is damaged: {found}. Correct it, put back a copy of it, or open the film as a new project."
        )

    def write(self, document: Document) -> None:
        content = document.model_dump_json(indent=1, exclude_none=True).encode()
        for name in (DOCUMENT, SPARE):
            write_atomically(self.folder / name, content)

    def read_history(self) -> History:
        return load_json(self.history_file, History) or History()  # losing it loses no work

    def edit(self, label: str, change: Callable[[Document], Document], joins: bool = False) -> None:
        """Save an edit of the user's, which can be undone. `label` completes the words "Undo the"."""

        def recorded(history: History, before: Document) -> tuple[History, Document]:
            after = change(before)
            return history if after == before else history.with_edit(label, before, after, joins), after

        self._save(recorded)

    def edit_take(self, label: str, change: Callable[[Take], Take], joins: bool = False) -> None:
        self.edit(label, lambda document: document.replace(take=change(document.take)), joins)

    def amend(self, change: Callable[[Document], Document]) -> None:
        """Save a change that the user did not ask for, which undo passes over."""
        self._save(lambda history, document: (history, change(document)))

    def undo(self) -> None:
        self._save(History.undone)

    def redo(self) -> None:
        self._save(History.redone)

    def _save(self, change: Callable[[History, Document], tuple[History, Document]]) -> None:
        """Apply `change` to the project as it is now, so that pages and the worker never overwrite each other."""
        with FileLock(self.folder / ".lock"):
            history, document = self.read_history(), self.read()
            later_history, later = change(history, document)
            # A crash between the two writes must not leave a change of the document that cannot be taken back.
            if later_history != history:
                save_json(self.history_file, later_history)
            if later != document:
                if not isinstance(_parse(self.file), Document):  # it may hold an edit by hand, with one slip in it
                    write_atomically(self.folder / DAMAGED, self.file.read_bytes())
                self.write(later)


def stored_name(path: Path | str) -> str:
    """Return a path as a document stores it. `Project.locate` undoes this."""
    return str(path).translate(_FROM_BYTES)


def is_project(path: Path) -> bool:
    return (path / DOCUMENT).is_file()


def new_project(title: str) -> Project:
    """Make an empty folder named after `title`. It counts as a project once its document is written."""
    folder = unused_path(home() / "projects", re.sub(r"\W+", "-", title)[:60].strip("-") or "film")
    folder.mkdir(parents=True)
    return Project(folder)


def list_projects() -> list[Project]:
    """Return all projects: the last opened first, wherever they are, and then the rest of the projects folder."""
    notes = sorted(home().glob("recent/[!.]*"), key=lambda note: note.stat().st_mtime_ns, reverse=True)
    folders = [*(Path(os.fsdecode(read_file(note))) for note in notes), *sorted(home().glob("projects/*"))]
    return [Project(folder) for folder in dict.fromkeys(folders) if is_project(folder)]


def note_opened(project: Project) -> None:
    write_atomically(home() / "recent" / permanent_id(str(project.folder)), os.fsencode(project.folder))


def _parse(file: Path) -> Document | str:
    return _parsed(file, read_file(file))


@lru_cache(maxsize=4)  # an edit reads the document several times, and a feature's takes a while to check
def _parsed(file: Path, saved: bytes) -> Document | str:
    """Return the document, or what is wrong with it. Each format has only added fields to the one before."""
    try:
        content = json.loads(saved)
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
