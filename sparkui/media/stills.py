"""Read a user's picture as other programs show it: upright, positive, in sRGB, and at its own depth."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import av
import imagecodecs
import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageOps

from engines.errors import UserError
from engines.imaging.pixels import Plane, Size
from sparkui.media.color import to_rgb
from sparkui.media.limits import MOST_PIXELS, check_size
from sparkui.media.pictures import Levels, from_levels, to_levels

TIFF_MARKS, DPX_ORDERS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), {b"SDPX": ">", b"XPDS": "<"}
DPX_ORIENTATIONS = (1, 2, 4, 3, 5, 6, 8, 7)  # as EXIF numbers them
HEAD = 1024  # bytes, which hold all that is read of a header by hand


class Header(NamedTuple):
    deep: bool  # more than 8 bits
    pages: tuple[int, ...]  # that are frames, and not thumbnails or a scanner's infrared


class Still(NamedTuple):
    levels: Levels
    opacity: Plane | None  # None for an opaque picture


class _Stored(NamedTuple):
    colors: Levels  # one channel, three, or the four of CMYK
    alpha: Levels | None = None
    orientation: int = 1
    profile: bytes | None = None


def read_header(file: Path) -> Header:
    with _explaining(file):
        head = _head(file)
        if head[:4] in DPX_ORDERS:
            return Header(head[803] > 8, (0,))
        if head[:4] in TIFF_MARKS:
            with tifffile.TiffFile(file) as tiff:
                first = tiff.pages.first
                pages = [page.index for page in tiff.pages if (page.shape, page.dtype) == (first.shape, first.dtype)]
                return Header(first.bitspersample > 8, tuple(pages))
        with Image.open(file) as image:
            count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)  # a camera's previews
            return Header(_is_deep_png(head), tuple(range(count)))


def read_still(file: Path, page: int = 0) -> Still:
    """Read one page of a picture file. Its size is checked before it is decoded."""
    if not file.is_file():
        raise UserError(f"{file} does not exist. Check the name and the folder.")
    with _explaining(file):
        stored = _read_stored(file, page)
    levels = _in_srgb(stored.colors, stored.profile)
    is_opaque = stored.alpha is None or stored.alpha.min() == np.iinfo(stored.alpha.dtype).max
    opacity = None if stored.alpha is None or is_opaque else from_levels(_upright(stored.alpha, stored.orientation))
    return Still(_upright(levels, stored.orientation), opacity)


@contextmanager
def _explaining(file: Path) -> Iterator[None]:
    """Turn decoders' errors into UserError. A disk failure stays an OSError, so it is never taken for damage."""
    try:
        yield
    except Image.DecompressionBombError as error:
        raise UserError(f"{file} is over the limit of {MOST_PIXELS // 10**6} megapixels. Reduce it first.") from error
    except (UserError, MemoryError):
        raise
    except Exception as error:  # each decoder has its own kinds
        if isinstance(error, OSError) and error.errno and not isinstance(error, av.FFmpegError):
            raise
        raise UserError(f"{file} is not a picture that can be read. Save it as PNG, TIFF or JPEG.") from error


def _read_stored(file: Path, page: int) -> _Stored:
    head = _head(file)
    if order := DPX_ORDERS.get(head[:4]):
        return _read_dpx(file, *struct.unpack_from(f"{order}H2xII", head, 768))
    if head[:4] in TIFF_MARKS:
        with tifffile.TiffFile(file) as tiff:
            found = tiff.pages[page].aspage()
            check_size(file, Size(found.imagewidth, found.imagelength))
            if found.bitspersample >= 8 and found.photometric in (0, 1, 2):  # Pillow knows the other kinds, at 8 bits
                return _read_tiff(file, found)
    with Image.open(file) as image:
        check_size(file, Size(*image.size))
        image.seek(page)
        profile = image.info.get("icc_profile")
        if _is_deep_png(head):  # which Pillow reduces to 8 bits
            channels = np.atleast_3d(imagecodecs.png_decode(file.read_bytes()))
            colors, alpha = (channels, None) if channels.shape[2] % 2 else (channels[..., :-1], channels[..., -1])
            return _Stored(colors, alpha, image.getexif().get(ExifTags.Base.Orientation, 1), profile)
        upright = ImageOps.exif_transpose(image)
    if upright.mode == "CMYK" and profile and _converts(profile):
        return _Stored(np.asarray(upright), profile=profile)
    channels = np.asarray(upright.convert("RGBA" if upright.has_transparency_data else "RGB"))
    return _Stored(channels[..., :3], channels[..., 3] if upright.has_transparency_data else None, profile=profile)


def _read_dpx(file: Path, orientation: int, width: int, height: int) -> _Stored:
    check_size(file, Size(width, height))
    # Opened as a container, it would be decoded once more, only to be probed.
    (frame,) = av.CodecContext.create("dpx", "r").decode(av.Packet(file.read_bytes()))
    known = orientation < len(DPX_ORIENTATIONS)
    return _Stored(to_rgb(frame), None, DPX_ORIENTATIONS[orientation] if known else 1)


def _read_tiff(file: Path, page: tifffile.TiffPage) -> _Stored:
    if page.dtype not in (np.uint8, np.uint16):
        raise UserError(f"{file} holds {page.dtype} values. Save it with 8 or 16 bits a channel.")
    samples, white = page.asarray(squeeze=False), np.iinfo(page.dtype).max
    channels = np.concatenate(samples[:, 0], axis=2)  # whether they are stored together or in planes
    if (most := 2**page.bitspersample - 1) != white:
        channels = to_levels(channels / np.float32(most), deep=True)
    count = 3 if page.photometric == tifffile.PHOTOMETRIC.RGB else 1
    colors, extra = channels[..., :count], next(iter(page.extrasamples), tifffile.EXTRASAMPLE.UNSPECIFIED)
    alpha = channels[..., count] if extra != tifffile.EXTRASAMPLE.UNSPECIFIED else None
    if alpha is not None and extra == tifffile.EXTRASAMPLE.ASSOCALPHA:
        colors = to_levels(from_levels(colors) / from_levels(alpha.clip(1))[..., None], white > 255)
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        colors = white - colors
    return _Stored(colors, alpha, page.tags.valueof("Orientation", 1), page.iccprofile)


def _in_srgb(colors: Levels, profile: bytes | None) -> Levels:
    """Return the colors as three channels of sRGB."""
    needed = {b"GRAY": 1, b"RGB ": 3, b"CMYK": 4}.get(profile[16:20]) if profile and _converts(profile) else None
    if profile and needed in (1, colors.shape[2]):
        colors = _transform(colors[..., :needed], profile)
        colors = colors[..., 1:2] if needed == 1 else colors  # so that gray stays exactly gray
    return colors.repeat(3, axis=2) if colors.shape[2] == 1 else colors


@lru_cache(maxsize=8)
def _converts(profile: bytes) -> bool:
    """Return whether a profile changes colors. A damaged one does not, nor do the many that describe sRGB."""
    count = {b"GRAY": 1, b"CMYK": 4}.get(profile[16:20], 3)
    probe = np.random.default_rng(0).integers(256, size=(16, 16, count), dtype=np.uint8)
    with suppress(imagecodecs.CmsError, ValueError):
        return bool(np.abs(_transform(probe, profile).astype(int) - probe[..., :3]).max() > 1)
    return False


def _transform(colors: Levels, profile: bytes) -> Levels:
    space = {1: "gray", 3: "rgb", 4: "cmyk"}[colors.shape[2]]
    given, srgb = np.ascontiguousarray(colors[..., 0] if space == "gray" else colors), imagecodecs.cms_profile("srgb")
    return imagecodecs.cms_transform(given, profile, srgb, colorspace=space, outcolorspace="rgb", planar=False)


def _upright(stored: Levels, orientation: int) -> Levels:
    """Apply an EXIF orientation."""
    turned = stored.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else stored
    down, across = (-1 if orientation in flipped else 1 for flipped in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return np.require(turned[::down, ::across], requirements=["C", "W"])


def _head(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(HEAD)


def _is_deep_png(head: bytes) -> bool:
    return head.startswith(b"\x89PNG") and head[24:25] == b"\x10"
