"""Single pictures: files in, PNG and JPEG out, and the step between whole-number levels and 0..1."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import PngImagePlugin

from engines.errors import UserError
from engines.imaging.pixels import Picture, Size, resize

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".dpx")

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
    """Read a picture that SparkUI wrote, as RGB at its own depth. Users' pictures go through `stills`."""
    if not file.is_file():
        raise UserError(f"{file} does not exist. Check the name and the folder.")
    content = np.fromfile(file, np.uint8)
    levels = cv2.imdecode(content, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH) if content.size else None
    if levels is None:
        raise UserError(f"{file} is not a picture that can be read. Save it as PNG, TIFF or JPEG.")
    return levels


def read_picture(file: Path) -> Picture:
    return from_levels(read_levels(file))


def is_valid_png(file: Path) -> bool:
    """Return whether the file is a PNG whose chunks all have the right checksums."""
    try:
        with PngImagePlugin.PngImageFile(file) as image:
            image.verify()
    except (OSError, SyntaxError, ValueError):
        return False
    return True


def encode(levels: Levels, suffix: str = ".png") -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(levels, cv2.COLOR_RGB2BGR))[1].tobytes()


def encode_proxy(levels: Levels, longest: int) -> bytes:
    """Return a JPEG for looking at while the picture moves."""
    small = cv2.cvtColor(resize(levels, Size.of(levels).within(longest)), cv2.COLOR_RGB2BGR)
    shallow = cv2.convertScaleAbs(small, alpha=1 / 257) if levels.dtype == np.uint16 else small
    return cv2.imencode(".jpeg", shallow, (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes()
