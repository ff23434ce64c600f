"""Where SparkUI keeps things, and how it writes them so that a crash leaves nothing half done."""

import hashlib
import io
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import platformdirs

from engines.contract import Array, Remember


def home() -> Path:
    return Path(os.environ.get("SPARKUI_HOME") or platformdirs.user_data_dir("sparkui", appauthor=False)).resolve()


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


def revision(path: Path) -> object:
    """Changes whenever `path` is saved. Saving replaces a file, so its inode tells two saves in one tick apart."""
    status = path.stat() if path.exists() else None
    return status and (status.st_ino, status.st_mtime_ns, status.st_size)


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """An unused path in `target`'s folder. Whatever is left there is removed on leaving."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{secrets.token_hex(6)}{target.suffix}")
    try:
        yield scratch
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def write_atomically(target: Path, content: bytes) -> None:
    with scratch_beside(target) as scratch:
        with scratch.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(target)


def store(folder: Path, content: bytes, suffix: str) -> Path:
    """Keep `content` under a name made from it, so that the file never changes and can be named in cache keys."""
    file = folder / (hashlib.sha256(content).hexdigest()[:24] + suffix)
    write_atomically(file, content)
    return file


def remembering(folder: Path) -> Remember:
    """Lets an engine keep arrays in `folder`."""

    def remember(name: str, make: Callable[[], Array]) -> Array:
        file = folder / f"{digest(name)}.npy"
        if not file.exists():
            np.save(content := io.BytesIO(), make())
            write_atomically(file, content.getvalue())
        return np.load(file)

    return remember
