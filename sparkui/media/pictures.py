"""Single pictures: files in, PNG and JPEG out, and the step between whole-number levels and 0..1."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from engines.errors import UserError
from engines.pixels import Picture

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp")

Levels = NDArray[Any]
"""uint8 or uint16 RGB, shaped like a Picture."""


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def from_levels(levels: Levels) -> Picture:
    return np.multiply(levels, 1 / np.iinfo(levels.dtype).max, dtype=np.float32)


def to_levels(picture: Picture, deep: bool) -> Levels:
    dtype = np.uint16 if deep else np.uint8
    scaled = picture.clip(0, 1)
    scaled *= np.iinfo(dtype).max
    return np.rint(scaled, out=scaled).astype(dtype)


def read_levels(file: Path) -> Levels:
    """Upright RGB at the file's own depth."""
    levels = _decode(file, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
    if levels.dtype not in (np.uint8, np.uint16):
        raise UserError(f"{file} holds {levels.dtype} values. Save it with 8 or 16 bits a channel.")
    return levels


def read_picture(file: Path) -> Picture:
    return from_levels(read_levels(file))


def has_transparency(file: Path) -> bool:
    channels = np.atleast_3d(_decode(file, cv2.IMREAD_UNCHANGED))
    return channels.shape[2] == 4 and bool(from_levels(channels[..., 3]).min() < 1)


def encode(levels: Levels, suffix: str = ".png") -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(levels, cv2.COLOR_RGB2BGR))[1].tobytes()


def _decode(file: Path, flags: int) -> Levels:
    if not file.is_file():
        raise UserError(f"{file} does not exist. Check the name and the folder.")
    content = np.fromfile(file, np.uint8)
    levels = cv2.imdecode(content, flags) if content.size else None
    if levels is None:
        raise UserError(f"{file} is not a picture that can be read. Save it as PNG, TIFF or JPEG.")
    return levels
