"""A folder of numbered pictures, or one picture, as a source."""

import re
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np

from engines.errors import UserError
from engines.pixels import Picture, Size
from sparkui.files import fingerprint
from sparkui.media.pictures import is_picture, read_levels, read_picture
from sparkui.media.prepare import Preparation
from sparkui.media.source import Source

DEFAULT_FPS = Fraction(24)


def open_pictures(path: Path, fps: Fraction | None) -> Source:
    files = _numbered_pictures(path) if path.is_dir() else [path]
    first = read_levels(files[0])
    size, rate = Size.of(first), fps or DEFAULT_FPS

    def decode(start: int) -> Iterator[Picture]:
        for file in files[start:]:
            picture = read_picture(file)
            if Size.of(picture) != size:
                raise UserError(
                    f"{file} is {Size.of(picture)}, but {files[0].name} is {size}. Resize it or move it out."
                )
            yield picture

    return Source(
        path=path,
        fingerprint=fingerprint(files),
        times=tuple(index / rate for index in range(len(files))),
        rate=rate,
        deep=first.dtype == np.uint16,
        preparation=Preparation(size),
        decode=decode,
    )


def _numbered_pictures(folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if is_picture(file) and not file.name.startswith(".")]
    if not files:
        raise UserError(
            f"{folder} holds no PNG, TIFF or JPEG pictures. Name a video, or a folder of numbered pictures."
        )
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.name.lower()))
