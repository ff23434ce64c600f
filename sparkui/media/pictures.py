"""Single pictures: files in, PNG and JPEG out, and the step between whole-number levels and 0..1."""

from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import PngImagePlugin

from engines.errors import UserError
from engines.imaging.pixels import Picture, Size, resize
from sparkui.common.files import checked, with_checksum

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".dpx")

Levels = NDArray[Any]
"""uint8 or uint16 RGB, shaped like a Picture."""


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def from_levels(levels: Levels | Picture) -> Picture:
    if levels.dtype.kind == "f":
        return levels
    return np.multiply(levels, 1 / np.iinfo(levels.dtype).max, dtype=np.float32)


def to_levels(picture: Picture | Levels, deep: bool) -> Levels:
    """Return the picture scaled, rounded and clipped. Levels of that depth are returned as they are."""
    white, dtype, depth = (65535, np.uint16, cv2.CV_16U) if deep else (255, np.uint8, cv2.CV_8U)
    if picture.dtype == dtype:
        return picture
    factor = white if picture.dtype.kind == "f" else white / np.iinfo(picture.dtype).max
    return cv2.addWeighted(picture, factor, picture, 0, 0, dtype=depth).reshape(picture.shape)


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


def pack(levels: Levels) -> bytes:
    """Return a frame for the cache: a TIFF with Zstandard, as small as a PNG and far quicker. Gray is one plane."""
    is_gray = all(np.array_equal(part[..., :2], part[..., 1:]) for part in (levels[::16, ::16], levels))
    planes = np.ascontiguousarray(levels[..., 0]) if is_gray else levels
    return with_checksum(imagecodecs.tiff_encode(planes, compression="zstd", level=1, predictor=True, rowsperstrip=64))


def unpack(content: bytes) -> Levels:
    """Return the frame that `pack` was given. Raises ValueError if it is damaged."""
    levels = imagecodecs.tiff_decode(checked(content))
    return cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB) if levels.ndim == 2 else levels


def encode_proxy(levels: Levels, longest: int) -> bytes:
    """Return a JPEG for looking at while the picture moves."""
    small = cv2.cvtColor(resize(levels, Size.of(levels).within(longest)), cv2.COLOR_RGB2BGR)
    shallow = cv2.convertScaleAbs(small, alpha=1 / 257) if levels.dtype == np.uint16 else small
    return cv2.imencode(".jpeg", shallow, (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes()
