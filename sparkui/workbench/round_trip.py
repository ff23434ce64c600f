"""Take keyframes to an outside editor and back, as PNG files with frame numbers in their names."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from zipfile import BadZipFile, ZipFile

from engines.errors import UserError, printable
from sparkui.common.notices import Notice, combine, warning
from sparkui.common.progress import Report, plural, with_progress
from sparkui.film.steps import finish
from sparkui.media.hdr import for_display
from sparkui.media.pictures import encode, from_levels, is_picture, to_levels
from sparkui.workbench.retouching import Change, edit_keyframes, import_change
from sparkui.workbench.snapshot import Snapshot
from sparkui.workbench.working_picture import unfinished_steps, working_picture

WARNINGS_TO_SHOW = 3


def picture_name(snapshot: Snapshot, frame: int) -> str:
    return f"{printable(snapshot.film.source.path.stem)}-frame{frame:06}.png"


def picture_file(snapshot: Snapshot, frame: int) -> bytes:
    """Return the frame's working picture as a PNG, tone-mapped if it is HDR, as an editor expects."""
    levels, color = working_picture(snapshot, frame), snapshot.film.source.color
    return encode(to_levels(for_display(from_levels(levels), color), deep=True) if color.is_hdr else levels)


def finish_keyframe(snapshot: Snapshot, frame: int) -> None:
    if steps := unfinished_steps(snapshot, frame):
        finish(steps)


def write_zip(snapshot: Snapshot, file: Path, report: Report) -> None:
    with ZipFile(file, "w") as archive:
        for frame in with_progress(snapshot.keyframes, "Exporting keyframes", len(snapshot.keyframes), report):
            finish_keyframe(snapshot, frame)
            archive.writestr(picture_name(snapshot, frame), picture_file(snapshot, frame))


def import_pictures(snapshot: Snapshot, files: Sequence[Path], playhead: int) -> Notice:
    """Import pictures and zips of them, all or none, and say what came of it.

    Each goes to the frame in its name. A single picture with no such name goes to `playhead`.
    """
    changes: dict[int, Change | None] = {}
    warnings, alone = [], len(files) == 1 and not _is_zip(files[0])
    for file in _unpacked(files):
        frame = _frame_named(file.name, alone)
        if frame is None and not alone:
            raise UserError(f"{file.name} has no frame number in its name. Name it like {picture_name(snapshot, 48)}.")
        frame = playhead if frame is None else frame
        if frame in changes:
            raise UserError(f"There are two pictures for frame {frame}, one of them {file.name}. Keep one.")
        snapshot.film.time(frame)
        try:
            changes[frame], mismatch = import_change(snapshot, frame, file)
        except UserError as error:
            raise UserError(str(error).replace(str(file), file.name)) from error
        warnings += [warning(mismatch)] if mismatch else []
    if not changes:
        raise UserError(f"{files[0].name} holds no pictures. Save them as PNG, TIFF or JPEG.")
    changed = {frame: change for frame, change in changes.items() if change}
    edit_keyframes(snapshot.project, snapshot.film, "import", changed)
    what = f"frame {min(changed)}" if len(changed) == 1 else plural(len(changed), "keyframe")
    unchanged = [f"{len(changes) - len(changed):,} had not changed."] if len(changed) < len(changes) else []
    more = [f"And {plural(len(warnings[WARNINGS_TO_SHOW:]), 'more warning')}."] if warnings[WARNINGS_TO_SHOW:] else []
    return combine(f"Imported {what}.", *unchanged, *warnings[:WARNINGS_TO_SHOW], *more)


def _frame_named(name: str, alone: bool) -> int | None:
    """Return the frame number in a name, past endings such as " (2)". A lone picture's must follow "frame"."""
    stem = PurePath(name).stem
    numbers = re.findall(r"frame(\d{6,})", stem) or ([] if alone else re.findall(r"\d+", stem))
    return int(max(reversed(numbers), key=len)) if numbers else None


def _is_zip(file: Path) -> bool:
    return file.suffix.lower() == ".zip"


def _unpacked(files: Sequence[Path]) -> Iterator[Path]:
    """Yield the pictures, unpacking zip members one at a time. Each is deleted when the next is asked for."""
    for file in files:
        if not _is_zip(file):
            yield file
            continue
        try:
            with ZipFile(file) as archive:
                for member in archive.namelist():
                    name = PurePath(member.replace("\\", "/")).name
                    if is_picture(Path(name)) and not name.startswith("."):  # macOS adds a hidden twin of each
                        with tempfile.TemporaryDirectory() as folder:
                            with archive.open(member) as packed, (picture := Path(folder, name)).open("wb") as copy:
                                shutil.copyfileobj(packed, copy)
                            yield picture
        except (BadZipFile, RuntimeError) as error:
            raise UserError(f"{file.name} is damaged, or needs a password. Zip the pictures again.") from error
