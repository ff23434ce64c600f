"""How a video's stored frames are to be shown: cropped to the aperture, mirrored, turned, and in their shape."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from threading import Lock

import av
import av.logging
import numpy as np

from engines.imaging.pixels import Box, Picture, Size, resize

SAME_SHAPE = 0.03  # as a share; the standards for SD pixels differ among themselves by less

_logging = Lock()


@dataclass(frozen=True)
class Display:
    stored: Size  # of the first frame
    aperture: Box  # the part of it that is shown
    pixel_shape: Fraction  # width over height
    mirrored: bool  # left to right, before it is turned
    quarter_turns: int  # counterclockwise

    @staticmethod
    def of(first: av.VideoFrame, pixel_shape: Fraction, margins: tuple[int, int, int, int]) -> "Display":
        """Return the display of a video's first frame. `margins` are those that `hidden_margins` gives."""
        stored, (left, right, top, bottom) = Size(first.width, first.height), margins
        aperture = Box(left, top, stored.width - left - right, stored.height - top - bottom)
        matrix = first.side_data.get("DISPLAYMATRIX")
        (a, b, _), (c, d, _), _ = (np.frombuffer(matrix, np.int32).reshape(3, 3) if matrix else np.eye(3)).tolist()
        sign = -1 if a * d < b * c else 1
        turns = round(-math.atan2(sign * b, sign * a) / (math.pi / 2)) % 4
        shown = aperture if aperture.is_within(stored) else Box(0, 0, *stored)
        return Display(stored, shown, pixel_shape, sign < 0, turns)

    @property
    def size(self) -> Size:
        """The upright size, with square pixels. They are stretched and never squeezed, so that no detail is lost."""
        wider, taller = (self.pixel_shape, 1) if self.pixel_shape > 1 else (1, 1 / self.pixel_shape)
        size = Size(round(self.aperture.width * wider), round(self.aperture.height * taller))
        return Size(size.height, size.width) if self.quarter_turns % 2 else size

    def widening(self, stored: Size, pixel_shape: Fraction) -> float:
        """Return a frame's aspect ratio over the first frame's, or exactly 1 if they are nearly the same."""
        ratio = float(pixel_shape * Fraction(*stored) / (self.pixel_shape * Fraction(*self.stored)))
        return 1 if abs(ratio - 1) < SAME_SHAPE else ratio

    def show(self, picture: Picture, widening: float) -> Picture:
        """Return a stored picture as it is shown. One of another shape than the first stands between black bars."""
        picture = self.aperture.scaled(self.stored, Size.of(picture)).crop(picture)
        upright = np.ascontiguousarray(np.rot90(picture[:, ::-1] if self.mirrored else picture, self.quarter_turns))
        if widening == 1:
            return resize(upright, self.size)
        (width, height), wider = self.size, 1 / widening if self.quarter_turns % 2 else widening
        inner = Size(max(round(width * min(wider, 1)), 1), max(round(height / max(wider, 1)), 1))
        bars = [(spare // 2, spare - spare // 2) for spare in (height - inner.height, width - inner.width)]
        return np.pad(resize(upright, inner), [*bars, (0, 0)])


def hidden_margins(stream: av.VideoStream) -> tuple[int, int, int, int]:
    """Return the pixels that the container crops on the left, right, top and bottom, as for a clean aperture.

    PyAV gives a stream's side data only in the description that FFmpeg logs.
    """
    with _logging:
        level = av.logging.get_level()
        av.logging.set_level(av.logging.INFO)
        try:
            description = stream.container.dumps_format()  # type: ignore[attr-defined]
        finally:
            av.logging.set_level(level)
    own = description.partition(f"\n  Stream #0:{stream.index}")[2].partition("\n  Stream #")[0]
    found = re.search(r"Frame Cropping: (\d+)/(\d+)/(\d+)/(\d+)", own, re.IGNORECASE)
    left, right, top, bottom = map(int, found.groups()) if found else (0, 0, 0, 0)
    return left, right, top, bottom
