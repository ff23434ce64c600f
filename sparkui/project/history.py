"""Undo and redo.

An edit is kept as the JSON merge patch (RFC 7386) that takes it back. A patch names only what the edit changed, so it
stays small in a long film, and undoing it spares whatever a job has added to the document since.
"""

from typing import Any, Self

from sparkui.project.document import Document
from sparkui.project.records import Record

DEPTH = 200

Json = dict[str, Any]


class Entry(Record):
    label: str
    patch: Json


class History(Record):
    undo: tuple[Entry, ...] = ()  # the next to be applied is last in each
    redo: tuple[Entry, ...] = ()

    def with_edit(self, label: str, before: Document, after: Document, joins: bool) -> Self:
        """Return the history with an edit added. One that `joins` merges with the last of its label."""
        undo, earlier = self.undo, _json(before)
        if joins and undo and not self.redo and undo[-1].label == label:
            undo, earlier = undo[:-1], _patched(earlier, undo[-1].patch)
        entry = Entry(label=label, patch=_difference(_json(after), earlier))
        return self.replace(undo=(*undo, entry)[-DEPTH:], redo=())

    def undone(self, document: Document) -> tuple[Self, Document]:
        if not self.undo:
            return self, document
        before = _patched(present := _json(document), self.undo[-1].patch)
        redo = (*self.redo, self.undo[-1].replace(patch=_difference(before, present)))
        return self.replace(undo=self.undo[:-1], redo=redo), Document.model_validate(before)

    def redone(self, document: Document) -> tuple[Self, Document]:
        history, document = self.replace(undo=self.redo, redo=self.undo).undone(document)
        return history.replace(undo=history.redo, redo=history.undo), document


def _json(document: Document) -> Json:
    return document.model_dump(mode="json", exclude_none=True)  # in a patch, null means absent


def _difference(start: Json, goal: Json) -> Json:
    patch: Json = dict.fromkeys(start.keys() - goal.keys())
    for key, value in goal.items():
        if (old := start.get(key)) != value:
            patch[key] = _difference(old, value) if isinstance(old, dict) and isinstance(value, dict) else value
    return patch


def _patched(start: Json, patch: Json) -> Json:
    merged = start | patch
    for key, value in patch.items():
        if isinstance(value, dict) and isinstance(start.get(key), dict):
            merged[key] = _patched(start[key], value)
    return {key: value for key, value in merged.items() if value is not None}
