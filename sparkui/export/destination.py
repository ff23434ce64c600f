"""Where an export goes. It is checked before rendering, and nothing there is lost that the user did not name."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from engines.errors import UserError
from sparkui.common.files import move, read_cached, remove, unused_path, write_atomically
from sparkui.common.notices import Notice, warning
from sparkui.export.encoding import Encoding
from sparkui.export.record import recorded_frames
from sparkui.media.formats import CONTAINERS, SEQUENCES
from sparkui.media.writing import frame_name
from sparkui.project.delivery import Delivery

UNFINISHED = ".sparkui-unfinished"  # lists the frames that are ours while they are being moved into a folder


@dataclass(frozen=True)
class Destination:
    path: Path
    encoding: Encoding
    overwrite: bool = False


def check_destination(
    output: str | Path, inputs: Iterable[Path], codec: str | None, overwrite: bool, delivery: Delivery
) -> Destination:
    """Return the destination, or raise UserError. `inputs` are all that the command reads, starting with its source."""
    path = Path(output).resolve()
    # A Path drops its trailing slash, so a name with no suffix means a folder too.
    is_folder = str(output).endswith(("/", os.sep)) or not path.suffix
    if is_folder and codec not in (None, *SEQUENCES):
        raise UserError(
            f"{output} is a folder of pictures. Use --codec {' or '.join(SEQUENCES)}, or name a video file."
        )
    format = f".zip {codec or 'png'}" if is_folder else f"{path.suffix.lower()} {_video_codec(path, codec)}"
    encoding = Encoding.of(format, delivery)
    if path.exists():
        replaced = {_identity(file) for file in (path, *_ours_in(path), *_in_the_way(path, encoding))}
        for number, file in enumerate(inputs):
            if file.exists() and _identity(file) in replaced:
                what = "one of its inputs" if number else "its source"
                raise UserError(
                    f"Writing to {output} would put the result onto {what}, {file.name}. Choose another name."
                )
    if path.exists() and path.is_dir() != is_folder:
        raise UserError(f"{output} is a {'file' if is_folder else 'folder'} already. Choose another name.")
    if not overwrite and _is_taken(path):
        raise UserError(f"{output} exists already. Choose another name, or pass --overwrite to replace it.")
    nearest = path if path.is_dir() else next(folder for folder in path.parents if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UserError(
            f"{output} cannot be written, as {nearest} is not a folder that you may write to. Choose another."
        )
    return Destination(path, encoding, overwrite)


def publish(written: Path, destination: Destination) -> Notice:
    """Move a finished video or folder of frames into place. Return a warning if other frames were moved aside."""
    path = destination.path
    if not destination.overwrite and _is_taken(path):
        raise UserError(f"{path} has appeared meanwhile, and is left alone. Choose another name; the render is kept.")
    if not (path.is_dir() and written.is_dir()):
        move(written, path)
        return Notice()
    ours, frames, aside = _ours_in(path), sorted(written.iterdir()), unused_path(path, "replaced")
    for file in (others := {*_in_the_way(path, destination.encoding)} - {*ours}):
        aside.mkdir(exist_ok=True)
        move(file, aside / file.name)
    write_atomically(path / UNFINISHED, json.dumps([file.name for file in (*ours, *frames)]).encode())
    for file in ours:
        remove(file)
    for file in frames:
        move(file, path / file.name)
    remove(path / UNFINISHED)
    return warning(f"frames that are not as SparkUI wrote them have been moved to {aside.name}/." if others else "")


def _video_codec(file: Path, name: str | None) -> str:
    container = CONTAINERS.get(file.suffix.lower())
    if container is None:
        raise UserError(
            f"{file.name} is not a format that can be written. End it in {', '.join(CONTAINERS)}, or / for PNG frames."
        )
    if name not in (None, *container.codecs):
        raise UserError(f"{file.name} cannot hold {name}. Use --codec {' or '.join(container.codecs)}.")
    return name or container.codecs[0]


def _is_taken(path: Path) -> bool:
    """Return whether `path` holds an export. A killed one does not count, so that the same command can finish it."""
    return bool({file.name for file in _numbered_in(path)} - _unfinished_in(path)) if path.is_dir() else path.exists()


def _numbered_in(folder: Path) -> list[Path]:
    pictures = (file for file in folder.glob("*") if file.suffix in SEQUENCES.values())
    return [file for file in pictures if re.fullmatch(r"\d{6,}", file.stem)]


def _in_the_way(folder: Path, encoding: Encoding) -> list[Path]:
    """Return files that would be taken for frames of the new sequence."""
    return [file for file in _numbered_in(folder) if file.name == frame_name(int(file.stem), encoding.suffix)]


def _ours_in(folder: Path) -> list[Path]:
    """Return the frames of an earlier export that nobody has changed since. Nothing else is ever deleted."""
    numbered, unfinished = _numbered_in(folder), _unfinished_in(folder)
    return sorted({*recorded_frames(folder, numbered), *(file for file in numbered if file.name in unfinished)})


def _unfinished_in(folder: Path) -> set[str]:
    return set(read_cached(folder / UNFINISHED, json.loads) or ()) if folder.is_dir() else set()


def _identity(path: Path) -> tuple[int, int]:
    return (status := path.stat()).st_dev, status.st_ino
