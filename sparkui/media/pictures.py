"""Single pictures: files in, PNG and JPEG out, and the step between whole-number levels and 0..1."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from engines.errors import UserError
from engines.pixels import Picture, Plane, Size, resize
from sparkui.media.limits import MOST_PIXELS, check_size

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
    """Upright RGB at the file's own depth."""
    if not file.is_file():
        raise UserError(f"{file} does not exist. Check the name and the folder.")
    content = np.fromfile(file, np.uint8)
    levels = cv2.imdecode(content, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH) if content.size else None
    if levels is None:
        raise UserError(f"{file} is not a picture that can be read. Save it as PNG, TIFF or JPEG.")
    if levels.dtype not in (np.uint8, np.uint16):
        raise UserError(f"{file} holds {levels.dtype} values. Save it with 8 or 16 bits a channel.")
    return levels


def read_picture(file: Path) -> Picture:
    return from_levels(read_levels(file))


def is_whole_png(file: Path) -> bool:
    """By its closing chunk, which a file that is cut short lacks."""
    with file.open("rb") as opened:
        opened.seek(max(file.stat().st_size - 8, 0))
        return opened.read(4) == b"IEND"


def read_users_levels(file: Path) -> Levels:
    """Its size is checked before it is decoded."""
    try:
        with Image.open(file) as image:
            check_size(file, Size(*image.size))
    except Image.DecompressionBombError as error:
        raise UserError(f"{file} is over the limit of {MOST_PIXELS // 10**6} megapixels. Reduce it first.") from error
    except (UnidentifiedImageError, FileNotFoundError):
        pass  # OpenCV reads some that Pillow does not, and says what is wrong with the rest
    return read_levels(file)


def read_with_opacity(file: Path) -> tuple[Levels, Plane | None]:
    """None for an opaque picture."""
    levels = read_users_levels(file)
    # OpenCV gives either the alpha or the EXIF rotation, and multiplies an 8-bit TIFF's colors by their alpha.
    with file.open("rb") as opened, Image.open(opened) as image:
        if not image.has_transparency_data:
            return levels, None
        channels = np.asarray(ImageOps.exif_transpose(image).convert("RGBA"))
    opacity = from_levels(channels[..., 3]) if channels[..., 3].min() < 255 else None
    return levels if levels.dtype == np.uint16 else channels[..., :3].copy(), opacity


def encode(levels: Levels, suffix: str = ".png") -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(levels, cv2.COLOR_RGB2BGR))[1].tobytes()


def encode_proxy(levels: Levels, longest: int) -> bytes:
    """A JPEG for looking at while the picture moves."""
    small = cv2.cvtColor(resize(levels, Size.of(levels).within(longest)), cv2.COLOR_RGB2BGR)
    shallow = cv2.convertScaleAbs(small, alpha=1 / 257) if levels.dtype == np.uint16 else small
    return cv2.imencode(".jpeg", shallow, (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes()
