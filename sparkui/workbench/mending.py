"""Switch on the repairs that a film was found to need."""

from sparkui.film.needs import known_needs, needed_parts
from sparkui.project.document import Document
from sparkui.project.preparation import PARTS, PreparationSettings
from sparkui.workbench.snapshot import Snapshot


def unmended(snapshot: Snapshot) -> list[str]:
    """Return what was found and is not switched on."""
    return [part for part in needed_parts(snapshot.film) if part not in snapshot.document.preparation.on]


def mended(snapshot: Snapshot) -> list[str]:
    """Return what was found and is switched on."""
    found = [part for part in needed_parts(snapshot.film) if part in snapshot.document.preparation.on]
    return found + ["repeats"] * (snapshot.document.reading.repeats == "drop")


def is_prepared(document: Document) -> bool:
    """Return whether the user has made any choice of preparation."""
    return document.preparation != PreparationSettings() or document.reading.repeats == "drop"


def mend(snapshot: Snapshot) -> None:
    """Switch on all that was found, as one edit to undo."""
    needs, parts = known_needs(snapshot.film), unmended(snapshot)

    def change(document: Document) -> Document:
        chosen = document.preparation
        on = [part for part in PARTS if part in chosen.on or part in parts]
        reading = document.reading.replace(repeats="drop") if "repeats" in parts else document.reading
        chosen = chosen.replace(on=on, crop=chosen.crop or (needs and needs.crop))
        return document.with_preparation(chosen).replace(reading=reading)

    snapshot.project.edit("mending of what was found", change)
