"""Where an export goes. It is checked before rendering, and nothing there is lost that the user did not name."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from engines.errors import UserError
from sparkui.files import move, read_cached, remove, write_atomically
from sparkui.media.formats import CODECS, CONTAINERS, SEQUENCES, Codec
from sparkui.media.writing import frame_name
from sparkui.render.export.parts import Encoding
from sparkui.render.export.record import recorded_frames

UNFINISHED = ".sparkui-unfinished"  # lists the frames that are ours while they are being moved into a folder


@dataclass(frozen=True)
class Destination:
    path: Path
    encoding: Encoding
    overwrite: bool = False


def check_destination(output: str | Path, inputs: Iterable[Path], codec: str | None, overwrite: bool) -> Destination:
    """`inputs` are all the files and folders that the command reads. The first is its source."""
    path = Path(output).resolve()
    # A Path drops its trailing slash, so a name with no suffix means a folder too.
    is_folder = str(output).endswith(("/", os.sep)) or not path.suffix
    if is_folder and codec not in (None, *SEQUENCES):
        raise UserError(
            f"{output} is a folder of pictures. Use --codec {' or '.join(SEQUENCES)}, or name a video file."
        )
    video = None if is_folder else _video_codec(path, codec)
    encoding = Encoding(path.suffix.lower() if video else SEQUENCES[codec or "png"], video)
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


def publish(written: Path, destination: Destination) -> list[str]:
    """Move a finished video or folder of frames into place, and return remarks on that."""
    path = destination.path
    if not destination.overwrite and _is_taken(path):
        raise UserError(
            f"{path} has appeared during the render, and is left alone. Choose another name; the render is kept."
        )
    if not (path.is_dir() and written.is_dir()):
        move(written, path)
        return []
    ours, frames, remarks = _ours_in(path), sorted(written.iterdir()), []
    if others := sorted({*_in_the_way(path, destination.encoding)} - {*ours}):
        names = (f"replaced{f'-{number}' * (number > 1)}" for number in count(1))
        (aside := next(path / name for name in names if not (path / name).exists())).mkdir()
        for file in others:
            move(file, aside / file.name)
        remarks.append(f"Warning: frames that are not as SparkUI wrote them have been moved to {aside.name}/.")
    write_atomically(path / UNFINISHED, json.dumps([file.name for file in (*ours, *frames)]).encode())
    for file in ours:
        remove(file)
    for file in frames:
        move(file, path / file.name)
    remove(path / UNFINISHED)
    return remarks


def _video_codec(file: Path, name: str | None) -> Codec:
    container = CONTAINERS.get(file.suffix.lower())
    if container is None:
        raise UserError(
            f"{file.name} is not a format that can be written. End it in {', '.join(CONTAINERS)}, or / for PNG frames."
        )
    if name not in (None, *container.codecs):
        raise UserError(f"{file.name} cannot hold {name}. Use --codec {' or '.join(container.codecs)}.")
    return CODECS[name or container.codecs[0]]


def _is_taken(path: Path) -> bool:
    """The frames of an export that was killed do not count, so that the same command can finish it."""
    return bool({file.name for file in _numbered_in(path)} - _unfinished_in(path)) if path.is_dir() else path.exists()


def _numbered_in(folder: Path) -> list[Path]:
    return [
        file for file in folder.glob("*") if re.fullmatch(r"\d{6,}", file.stem) and file.suffix in SEQUENCES.values()
    ]


def _in_the_way(folder: Path, encoding: Encoding) -> list[Path]:
    """Files that would be taken for frames of the new sequence."""
    return [file for file in _numbered_in(folder) if file.name == frame_name(int(file.stem), encoding.suffix)]


def _ours_in(folder: Path) -> list[Path]:
    """The frames of an earlier export that nobody has changed since. Nothing else is ever deleted."""
    numbered, unfinished = _numbered_in(folder), _unfinished_in(folder)
    return sorted({*recorded_frames(folder, numbered), *(file for file in numbered if file.name in unfinished)})


def _unfinished_in(folder: Path) -> set[str]:
    return set(read_cached(folder / UNFINISHED, json.loads) or ()) if folder.is_dir() else set()


def _identity(path: Path) -> tuple[int, int]:
    return (status := path.stat()).st_dev, status.st_ino
