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

    def recording(self, label: str, before: Document, after: Document, joins: bool) -> Self:
        """An edit that `joins` is undone together with one of the same label just before it, as moves of a slider."""
        undo, earlier = self.undo, _json(before)
        if joins and undo and not self.redo and undo[-1].label == label:
            undo, earlier = undo[:-1], _patched(earlier, undo[-1].patch)
        return self.but(undo=(*undo, Entry(label=label, patch=_difference(_json(after), earlier)))[-DEPTH:], redo=())

    def undoing(self, document: Document) -> tuple[Self, Document]:
        undo, redo, document = _step(self.undo, self.redo, document)
        return self.but(undo=undo, redo=redo), document

    def redoing(self, document: Document) -> tuple[Self, Document]:
        redo, undo, document = _step(self.redo, self.undo, document)
        return self.but(undo=undo, redo=redo), document


def _step(
    onward: tuple[Entry, ...], back: tuple[Entry, ...], document: Document
) -> tuple[tuple[Entry, ...], tuple[Entry, ...], Document]:
    if not onward:
        return onward, back, document
    now = _json(document)
    then = _patched(now, onward[-1].patch)
    return onward[:-1], (*back, onward[-1].but(patch=_difference(then, now))), Document.model_validate(then)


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
