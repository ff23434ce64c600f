"""Cache keys, and the ids by which files are recognized."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import fields
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Any

from pydantic import BaseModel


def digest(*parts: object) -> str:
    """Return a cache key for `parts`. It hashes their data as canonical JSON, so no class's name is in it."""
    return short_hash(json.dumps(parts, sort_keys=True, default=_as_data).encode())


def _as_data(value: Any) -> object:
    if isinstance(value, range):
        return value.start, value.stop
    if isinstance(value, Fraction | PurePath):
        return str(value)
    if isinstance(value, BaseModel):
        return value.model_dump()
    return {field.name: getattr(value, field.name) for field in fields(value)}


def short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def permanent_id(*parts: str | int | bytes | list[str]) -> str:
    """Return a hash that projects and clients store. Unlike a cache key, it must never change."""
    return short_hash(repr(parts).encode())


def fingerprint(files: Iterable[Path]) -> str:
    """Return an id that changes when any of the files does. Films and weights are too large to hash whole."""
    parts = []
    for file in files:
        with file.open("rb") as opened:
            status = os.fstat(opened.fileno())
            parts.append(permanent_id(file.name, status.st_size, status.st_mtime_ns, opened.read(4096)))
    return permanent_id(parts)


def file_stamp(path: Path) -> object:
    """Return a value that changes whenever `path` is saved. The inode tells apart two saves in one clock tick."""
    status = path.stat() if path.exists() else None
    return status and (status.st_ino, status.st_mtime_ns, status.st_size)
