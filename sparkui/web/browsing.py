"""List a folder for the Open dialog."""

import json
import os
from pathlib import Path
from typing import Any

import psutil

from engines.errors import UserError, printable
from sparkui.media import VIDEOS
from sparkui.media.pictures import is_picture
from sparkui.project.folder import is_project
from sparkui.web.library import Library

MOST_LISTED = 500


def list_folder(library: Library, subject: str | None) -> dict[str, Any]:
    """Return the folders and films in the folder that `subject` stands for, or with none, in the first."""
    folder = (Path(json.loads(subject)) if subject else _places(library)[0]).resolve()
    if not library.is_inside(folder):
        raise UserError("That is outside the shared folders. Choose from the list.")
    with os.scandir(folder) as found:
        entries = sorted((Path(each), each.is_dir()) for each in found if not each.name.startswith("."))
    inside = [
        (path, path.name, "browse" if is_folder else "open")
        for path, is_folder in entries
        if is_folder or path.suffix.lower() in VIDEOS
    ]
    inside = sorted(inside, key=lambda entry: (entry[2], entry[1].casefold()))
    places = [(place, str(place), "browse") for place in _places(library) if place != folder]
    above = [(folder.parent, "Up", "browse")] if folder.parent != folder and library.is_inside(folder.parent) else []
    pictures = sum(is_picture(path) for path, _ in entries)
    whole = (
        "Open this project"
        if is_project(folder)
        else f"Open these {pictures:,} pictures as a film"
        if pictures > 1
        else ""
    )
    return {
        "folder": printable(folder),
        "places": [_entry(*each) for each in [*above, *places, *[(folder, whole, "open")] * bool(whole)]],
        "entries": [_entry(*each) for each in inside[:MOST_LISTED] if library.is_inside(each[0])],
        "note": "There are more. Paste the path of any other below."
        if inside[MOST_LISTED:]
        else ""
        if inside
        else "There is no video here.",
    }


def _places(library: Library) -> list[Path]:
    if library.folders is not None:
        return list(library.folders)
    drives = [Path(each.mountpoint) for each in psutil.disk_partitions()] if os.name == "nt" else []
    return [Path.home(), *drives]


def _entry(path: Path, label: str, action: str) -> dict[str, str]:
    # As JSON, which can carry a name that is not valid text.
    return {"subject": json.dumps(str(path)), "label": printable(label), "action": action}
