"""A folder of numbered pictures, or one picture, as a source."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av

from engines.errors import UserError
from engines.imaging.pixels import Picture, Size
from sparkui.common.files import home, load_json, save_json
from sparkui.common.hashing import fingerprint
from sparkui.media.containers import open_container
from sparkui.media.limits import check_length
from sparkui.media.pictures import from_levels, is_picture
from sparkui.media.sequence import Sequence, arrange
from sparkui.media.source import SoundSource, Source
from sparkui.media.stills import Header, read_header, read_still
from sparkui.media.transform import FrameTransform
from sparkui.media.watched_file import SourceChanged, WatchedFile

DEFAULT_FPS = Fraction(24)
FEWEST_TO_REMEMBER = 1000  # files; fewer headers are read at once


def open_pictures(
    path: Path, fps: Fraction | None, sound: Path | None, sound_offset: Fraction, anchor_fps: Fraction | None
) -> Source:
    """Open pictures as a source. Its sound starts at `sound_offset`, and its anchors count at any `anchor_fps`."""
    sequence = arrange(_pictures_in(path)) if path.is_dir() else Sequence([path], [0], [])
    watched, name = [WatchedFile.of(file) for file in sequence.files], fingerprint(sequence.files)
    headers = _headers(sequence.files, name)
    pages = [(file, page) for file, header in zip(watched, headers, strict=True) for page in header.pages]
    check_length(path, len(pages))
    places, rate = sequence.places if len(pages) == len(watched) else range(len(pages)), fps or DEFAULT_FPS
    times, damaged, changed = tuple(place / rate for place in places), set[Fraction](), set[Path]()

    def read(index: int) -> Picture:
        file, page = pages[index]
        try:
            try:
                return from_levels(read_still(file.path, page).levels)
            finally:
                file.check()
        except SourceChanged:
            changed.add(file.path)
            raise

    def readable(index: int) -> Picture:
        """Return the picture, or if it will not decode, the last one before it that does."""
        for earlier in range(index, 0, -1):
            if times[earlier] not in damaged:
                try:
                    return read(earlier)
                except SourceChanged:
                    raise
                except UserError:
                    damaged.add(times[earlier])
        return read(0)

    size = Size.of(read(0))

    def decode(start: int) -> Iterator[Picture]:
        for index in range(start, len(pages)):
            if Size.of(picture := readable(index)) != size:
                file, first = pages[index][0].path, sequence.files[0]
                raise UserError(f"{file} is {Size.of(picture)}, but {first.name} is {size}. Resize it or move it out.")
            yield picture

    return Source(
        path=path,
        files=tuple(watched),
        fingerprint=name,
        times=times,
        anchors=tuple(place / anchor_fps for place in places) if anchor_fps else times,
        rate=rate,
        deep=any(header.deep for header in headers),
        transform=FrameTransform(size),
        decode=decode,
        sound_source=SoundSource(_checked_sound(sound), -sound_offset, True, times[-1] + 1 / rate) if sound else None,
        notes=tuple(sequence.notes),
        damaged=damaged,
        changed=changed,
    )


def _pictures_in(folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if is_picture(file) and not file.name.startswith(".")]
    if not files:
        raise UserError(f"{folder} holds no DPX, TIFF, PNG or JPEG pictures. Name a video, or a folder of them.")
    check_length(folder, len(files))
    return files


def _headers(files: list[Path], name: str) -> list[Header]:
    """Return the files' headers, cached under `name`. A damaged picture counts as one 8-bit frame."""

    def header(file: Path) -> Header:
        with suppress(UserError):
            return read_header(file)
        return Header(False, (0,))

    kept = home() / "cache/headers" / name
    if not (headers := load_json(kept, list[Header])):
        headers = [header(file) for file in files]
        if len(files) >= FEWEST_TO_REMEMBER:
            save_json(kept, headers)
    return headers


def _checked_sound(file: Path) -> WatchedFile:
    if not file.is_file():
        raise UserError(f"{file} does not exist. Check the name and the folder.")
    with suppress(av.FFmpegError), open_container(file) as container:
        if container.streams.audio:
            return WatchedFile.of(file)
    raise UserError(f"{file} holds no sound that can be read. Save it as WAV or FLAC.")
