"""A folder of numbered pictures, or one picture, as a source."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from math import gcd
from pathlib import Path

import av
import numpy as np

from engines.errors import UserError, listed
from engines.pixels import Picture, Size
from sparkui.files import fingerprint
from sparkui.media.color import is_deep, to_picture
from sparkui.media.containers import open_container, open_stream
from sparkui.media.limits import check_length, check_size
from sparkui.media.pictures import from_levels, is_picture, read_users_levels
from sparkui.media.prepare import Preparation
from sparkui.media.source import Companion, Source

DEFAULT_FPS = Fraction(24)
LONGEST_GAP = 1000  # frames; numbers that leap further are labels, such as dates, and do not count frames


def open_pictures(path: Path, fps: Fraction | None, sound: Path | None, sound_offset: Fraction) -> Source:
    """The sound starts `sound_offset` seconds after the first frame."""
    files = _numbered_pictures(path) if path.is_dir() else [path]
    first, deep = _read(files[0])
    size, rate, places = Size.of(first), fps or DEFAULT_FPS, _places(files)
    times, damaged = tuple(place / rate for place in places), set[Fraction]()

    def readable(index: int) -> Picture:
        try:
            return _read(files[index])[0]
        except UserError:
            damaged.add(times[index])
            return next(readable(earlier) for earlier in reversed(range(index)) if times[earlier] not in damaged)

    def decode(start: int) -> Iterator[Picture]:
        for index in range(start, len(files)):
            if Size.of(picture := readable(index)) != size:
                raise UserError(
                    f"{files[index]} is {Size.of(picture)}, but {files[0].name} is {size}. Resize it or move it out."
                )
            yield picture

    gaps = [files[index].name for index, (one, other) in enumerate(pairwise(places)) if other - one > 1]
    return Source(
        path=path,
        fingerprint=fingerprint(files),
        times=times,
        rate=rate,
        deep=deep,
        preparation=Preparation(size),
        decode=decode,
        companion=Companion(_checked_sound(sound), -sound_offset, has_sound=True) if sound else None,
        notes=(f"Pictures are missing after {listed(gaps)}. Each is held until the next, to keep time.",)
        if gaps
        else (),
        damaged=damaged,
    )


def _read(file: Path) -> tuple[Picture, bool]:
    """And whether it is deep."""
    if file.suffix.lower() != ".dpx":
        levels = read_users_levels(file)
        return from_levels(levels), levels.dtype == np.uint16
    try:
        with open_stream(file) as (container, stream):
            check_size(file, Size(stream.width, stream.height))
            frame = next(container.decode(stream))
    except (av.FFmpegError, StopIteration) as error:
        raise UserError(f"{file} is damaged, or is not a DPX picture. Copy or export it again.") from error
    return to_picture(frame), is_deep(frame)


def _numbered_pictures(folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if is_picture(file) and not file.name.startswith(".")]
    if not files:
        raise UserError(f"{folder} holds no DPX, TIFF, PNG or JPEG pictures. Name a video, or a folder of them.")
    check_length(folder, len(files))
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.name.lower()))


def _places(files: list[Path]) -> list[int]:
    """In frames from the first, by the last number in each name. If those do not rise, the pictures just follow on."""
    numbers = [int(found[-1]) if (found := re.findall(r"\d+", file.stem)) else 0 for file in files]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if not steps or min(steps) <= 0 or min(steps) != (unit := gcd(*steps)) or max(steps) > unit * LONGEST_GAP:
        return list(range(len(files)))
    return [(number - numbers[0]) // unit for number in numbers]


def _checked_sound(file: Path) -> Path:
    if not file.is_file():
        raise UserError(f"{file} does not exist. Check the name and the folder.")
    with suppress(av.FFmpegError), open_container(file) as container:
        if container.streams.audio:
            return file
    raise UserError(f"{file} holds no sound that can be read. Save it as WAV or FLAC.")
