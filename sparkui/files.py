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
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial, reduce
from pathlib import Path
from typing import TypeVar

import numpy as np
import platformdirs
import psutil
import tenacity

from engines.contract import Array, Remember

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
    """With ~ expanded where it names a user. Otherwise it is part of the name, as in a shell."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111 - Path's own raises for an unknown user


def digest(*parts: object) -> str:
    """A name for whatever is determined by `parts`, which must have stable reprs."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def fingerprint(files: Iterable[Path]) -> str:
    """Changes when any of the files does. Films and weights are too large to hash whole."""
    parts = []
    for file in files:
        with file.open("rb") as opened:
            status = os.fstat(opened.fileno())
            parts.append(digest(file.name, status.st_size, status.st_mtime_ns, opened.read(4096)))
    return digest(parts)


def checksum(files: Sequence[Path]) -> str:
    """Of the files' bytes, one after another. It is kept, as films and weights take minutes to read."""
    kept = home() / "cache/checksums" / fingerprint(files)
    if not re.fullmatch(r"[0-9a-f]{64}", known := read_cached(kept, bytes.decode) or ""):
        total = hashlib.sha256()
        for file in files:
            with file.open("rb") as opened:
                hashlib.file_digest(opened, lambda: total)
        write_atomically(kept, (known := total.hexdigest()).encode())
    return known


def revision(path: Path) -> object:
    """Changes whenever `path` is saved. Saving replaces a file, so its inode tells two saves in one tick apart."""
    status = path.stat() if path.exists() else None
    return status and (status.st_ino, status.st_mtime_ns, status.st_size)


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
    """The content of a file that another process may be replacing."""
    return file.read_bytes()


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """An unused path in `target`'s folder. Whatever is left there is removed on leaving."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{process_name()}-{secrets.token_hex(6)}{target.suffix}")
    try:
        yield scratch
    finally:
        with suppress(OSError):  # `sweep` gets it later
            remove(scratch)


def process_name() -> str:
    """For files that are of use only while this process lives."""
    return f"{digest(platform.node())[:6]}_{os.getpid()}"


def has_ended(name: str) -> bool:
    """Of a `process_name`. Another machine's may be running yet."""
    machine, _, pid = name.partition("_")
    return process_name().startswith(f"{machine}_") and pid.isdecimal() and not psutil.pid_exists(int(pid))


def sweep(folder: Path) -> None:
    """Remove what killed processes left half written."""
    for scratch in folder.glob(".partial-*-*"):
        if has_ended(scratch.name.split("-")[1]):
            with suppress(OSError):
                remove(scratch)


def discard(path: Path) -> None:
    """At a stroke, so that what is half removed is never taken for whole."""
    with scratch_beside(path) as scratch, suppress(FileNotFoundError):
        move(path, scratch)


@_retried
def sync(file: Path) -> None:
    """Before a rename, or a power cut could leave the new name on an empty file."""
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """A folder to fill, which takes the place of `folder` once it is full. `is_whole` can check it from then on."""
    with scratch_beside(folder) as scratch:
        scratch.mkdir()
        yield scratch
        listing = {"sizes": _sizes(scratch), "checksums": _checksums(scratch)}
        (scratch / MANIFEST).write_text(json.dumps(listing))
        for file in scratch.iterdir():
            sync(file)
        try:
            if not folder.is_dir():
                move(scratch, folder)
        except OSError:
            if not folder.is_dir():  # if it is, another run has just made the same
                raise


def is_whole(folder: Path, thorough: bool = False) -> bool:
    """By the sizes of its files, or if `thorough`, by reading them."""
    listing = read_cached(folder / MANIFEST, json.loads) if folder.is_dir() else None
    if not listing or listing["sizes"] != _sizes(folder):
        return False
    return not thorough or listing["checksums"] == _checksums(folder)


def read_cached(file: Path, parse: Callable[[bytes], T]) -> T | None:
    """None if it is missing or damaged, for the caller to make it again."""
    try:
        return parse(read_file(file))
    except (FileNotFoundError, ValueError, EOFError):
        return None


def read_array(file: Path) -> Array | None:
    def parse(content: bytes) -> Array | None:
        is_sound = len(content) > 4 and zlib.crc32(memoryview(content)[:-4]) == int.from_bytes(content[-4:])
        return np.load(io.BytesIO(content)) if is_sound else None

    return read_cached(file, parse)


def write_array(file: Path, array: Array) -> None:
    """As .npy, followed by its checksum."""
    np.save(content := io.BytesIO(), array)
    content.write(zlib.crc32(content.getvalue()).to_bytes(4))
    write_atomically(file, content.getvalue())


def write_atomically(target: Path, content: bytes) -> None:
    with scratch_beside(target) as scratch:
        scratch.write_bytes(content)
        sync(scratch)
        move(scratch, target)


def store(folder: Path, content: bytes, suffix: str) -> Path:
    """Keep `content` under a name made from it, so that the file never changes and can be named in cache keys."""
    file = folder / (hashlib.sha256(content).hexdigest()[:24] + suffix)
    write_atomically(file, content)
    return file


def remembering(folder: Path) -> Remember:
    """Lets an engine keep arrays in `folder`."""

    def remember(name: str, make: Callable[[], Array]) -> Array:
        file = folder / f"{digest(name)}.npy"
        if (array := read_array(file)) is None:
            write_array(file, array := make())
        return array

    return remember


def _sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.glob("[!.]*") if file.name != MANIFEST}


def _checksums(folder: Path) -> dict[str, int]:
    def crc(file: Path) -> int:
        with file.open("rb") as opened:
            return reduce(lambda total, block: zlib.crc32(block, total), iter(partial(opened.read, 2**20), b""), 0)

    return {name: crc(folder / name) for name in _sizes(folder)}
