"""Where SparkUI keeps things, and how it writes them so that a crash leaves nothing half done."""

import hashlib
import io
import json
import os
import platform
import re
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial, reduce
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import platformdirs
import psutil
import tenacity
from pydantic import TypeAdapter
from pydantic_core import to_json

from engines.contract import Array, ArrayCache
from sparkui.common.hashing import digest, fingerprint, short_hash

MANIFEST = "manifest.json"

T = TypeVar("T")

# Windows will not replace, rename or delete a file that is open, and pages and virus scanners keep opening ours.
_retried = tenacity.retry(
    retry=tenacity.retry_if_exception_type(PermissionError),
    wait=tenacity.wait_random(0.005, 0.05),
    stop=tenacity.stop_after_delay(5),
    reraise=True,
)


def home() -> Path:
    return Path(os.environ.get("SPARKUI_HOME") or platformdirs.user_data_dir("sparkui", appauthor=False)).resolve()


def users_path(typed: str) -> Path:
    """Return a typed path with ~ expanded. As in a shell, a ~ that names no user is part of the name."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111 - Path's own raises for an unknown user


def checksum(files: Sequence[Path]) -> str:
    """Return the SHA-256 of the files' joined bytes. It is cached, as films and weights take minutes to read."""
    kept = home() / "cache/checksums" / fingerprint(files)
    if not re.fullmatch(r"[0-9a-f]{64}", known := read_cached(kept, bytes.decode) or ""):
        total = hashlib.sha256()
        for file in files:
            with file.open("rb") as opened:
                hashlib.file_digest(opened, lambda: total)
        write_atomically(kept, (known := total.hexdigest()).encode())
    return known


@_retried
def move(path: Path, target: Path) -> None:
    """Rename `path` to `target`, replacing any file there."""
    path.replace(target)


@_retried
def remove(path: Path) -> None:
    """Delete a file or a whole folder, if it exists."""
    with suppress(FileNotFoundError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


@_retried
def read_file(file: Path) -> bytes:
    """Return the content of a file that another process may be replacing."""
    return file.read_bytes()


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """Yield an unused path in `target`'s folder, and delete whatever is left there afterwards."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{process_name()}-{secrets.token_hex(6)}{target.suffix}")
    try:
        yield scratch
    finally:
        with suppress(OSError):  # `remove_partials` gets it later
            remove(scratch)


def process_name() -> str:
    """Return a name for this process, for files that are of use only while it lives."""
    return f"{digest(platform.node())[:6]}_{os.getpid()}"


def has_ended(name: str) -> bool:
    """Return whether the process with that `process_name` has ended. One on another machine counts as running."""
    machine, _, pid = name.partition("_")
    return process_name().startswith(f"{machine}_") and pid.isdecimal() and not psutil.pid_exists(int(pid))


def remove_partials(folder: Path) -> None:
    """Remove what killed processes left half written."""
    for scratch in folder.glob(".partial-*-*"):
        if has_ended(scratch.name.split("-")[1]):
            with suppress(OSError):
                remove(scratch)


def discard(path: Path) -> None:
    """Delete `path`. It is renamed first, so that a half-deleted folder never looks complete."""
    with scratch_beside(path) as scratch, suppress(FileNotFoundError):
        move(path, scratch)


@_retried
def sync(file: Path) -> None:
    """Flush a file to the disk. Without that, a power cut after a rename could leave it empty."""
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())


@contextmanager
def atomic_folder(folder: Path, checksums: bool = True) -> Iterator[Path]:
    """Yield a folder to fill, which then becomes `folder`, with the manifest that `is_complete` checks."""
    with scratch_beside(folder) as scratch:
        scratch.mkdir()
        yield scratch
        listing = {"sizes": _sizes(scratch), "checksums": _checksums(scratch) if checksums else None}
        (scratch / MANIFEST).write_text(json.dumps(listing))
        for file in scratch.iterdir():
            sync(file)
        try:
            if not folder.is_dir():
                move(scratch, folder)
        except OSError:
            if not folder.is_dir():  # if it is, another run has just made the same
                raise


def is_complete(folder: Path, thorough: bool = False) -> bool:
    """Return whether a folder matches its manifest: by sizes, or if `thorough`, by checksums too."""
    listing = read_cached(folder / MANIFEST, json.loads) if folder.is_dir() else None
    if not listing or listing["sizes"] != _sizes(folder):
        return False
    return not thorough or listing["checksums"] == _checksums(folder)


def read_cached(file: Path, parse: Callable[[bytes], T]) -> T | None:
    """Return the parsed file, or None if it is missing or damaged, so that the caller makes it again."""
    try:
        return parse(read_file(file))
    except (FileNotFoundError, ValueError, EOFError):
        return None


def with_checksum(content: bytes | bytearray) -> bytes:
    return b"".join((content, zlib.crc32(content).to_bytes(4)))


def checked(content: bytes) -> bytes:
    """Return what `with_checksum` gave, or raise ValueError if it is damaged. Readers pass over the checksum."""
    if len(content) <= 4 or zlib.crc32(memoryview(content)[:-4]) != int.from_bytes(content[-4:]):
        raise ValueError
    return content


def read_array(file: Path) -> Array | None:
    return read_cached(file, lambda content: np.load(io.BytesIO(checked(content))))


def write_array(file: Path, array: Array) -> None:
    """Save an array as .npy, followed by its checksum."""
    np.save(content := io.BytesIO(), array)
    write_atomically(file, with_checksum(content.getvalue()))


@contextmanager
def atomic_file(target: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `target` once it is complete and on the disk."""
    with scratch_beside(target) as scratch:
        yield scratch
        sync(scratch)
        move(scratch, target)


def write_atomically(target: Path, content: bytes) -> None:
    with atomic_file(target) as scratch:
        scratch.write_bytes(content)


def unused_path(folder: Path, stem: str, suffix: str = "") -> Path:
    """Return the first of STEM, STEM-2, STEM-3 and so on, each with `suffix`, that `folder` does not hold."""
    paths = (folder / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    return next(path for path in paths if not path.exists())


def store(folder: Path, content: bytes, suffix: str) -> Path:
    """Keep `content` under a name made from it, so that the file never changes and can be named in cache keys."""
    file = folder / (short_hash(content) + suffix)
    write_atomically(file, content)
    return file


def disk_cache(folder: Path) -> ArrayCache:
    """Return a cache in which an engine can keep arrays, stored in `folder`."""

    def cached(name: str, make: Callable[[], Array]) -> Array:
        file = folder / f"{digest(name)}.npy"
        if (array := read_array(file)) is None:
            write_array(file, array := make())
        return array

    return cached


def _sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.glob("[!.]*") if file.name != MANIFEST}


def _checksums(folder: Path) -> dict[str, int]:
    def crc(file: Path) -> int:
        with file.open("rb") as opened:
            return reduce(lambda total, block: zlib.crc32(block, total), iter(partial(opened.read, 2**20), b""), 0)

    return {name: crc(folder / name) for name in _sizes(folder)}


def sample_folder() -> Path:
    """Return the sample's folder, which is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return next(folder for folder in (package / "sample", package.parent / "assets/sample") if folder.is_dir())


def load_json(file: Path, kind: type[T]) -> T | None:
    """Return the value that `save_json` saved, or None if the file is missing or damaged."""
    return read_cached(file, _adapter(kind).validate_json)


def save_json(file: Path, value: object) -> None:
    write_atomically(file, to_json(value))


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
