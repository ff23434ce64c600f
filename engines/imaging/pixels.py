"""The one pixel convention, and the operations on it that several parts need."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[Any]
"""float32 RGB in 0..1, shaped [height, width, 3]."""

Plane = NDArray[Any]
"""One float32 value per pixel, shaped [height, width]."""


class Size(NamedTuple):
    width: int
    height: int

    @staticmethod
    def of(picture: Picture) -> "Size":
        return Size(picture.shape[1], picture.shape[0])

    def times(self, scale: int) -> "Size":
        return Size(self.width * scale, self.height * scale)

    def within(self, longest: int) -> "Size":
        """Return the same shape, reduced if need be so that no side exceeds `longest`."""
        factor = min(1, longest / max(self))
        return Size(max(1, round(self.width * factor)), max(1, round(self.height * factor)))

    def has_shape_of(self, other: "Size") -> bool:
        """Return whether the aspect ratios agree to within 1%, since editors and image models round sizes."""
        return abs(self.width * other.height / (self.height * other.width) - 1) <= 0.01

    def __str__(self) -> str:
        return f"{self.width}×{self.height}"


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def size(self) -> Size:
        return Size(self.width, self.height)

    def is_within(self, size: Size) -> bool:
        return all(0 <= at < at + length <= side for at, length, side in zip(self[:2], self.size, size, strict=True))

    def scaled(self, old: Size, new: Size) -> "Box":
        """Return the same part of a picture that has gone from one size to the other."""
        factors = np.divide(new, old)
        start = np.minimum(np.rint(factors * self[:2]), np.subtract(new, 1))
        stop = np.maximum(np.rint(factors * np.add(self[:2], self[2:])), start + 1)
        return Box(*(int(length) for length in (*start, *(stop - start))))

    def crop(self, picture: Picture, scale: int = 1) -> Picture:
        """Return the box's part of a picture that is `scale` times the size that the box was measured on."""
        left, top, width, height = (length * scale for length in self)
        return np.ascontiguousarray(picture[top : top + height, left : left + width])


def resize(picture: Picture, size: Size) -> Picture:
    """Reduce by area or enlarge bicubically."""
    if Size.of(picture) == size:
        return picture
    # OpenCV averages many times as fast by a factor of two, so a large step begins with those.
    while all(side >= 4 * wanted and side % 2 == 0 for side, wanted in zip(Size.of(picture), size, strict=True)):
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    shrinking = size.width < picture.shape[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def blur(picture: Picture, sigma: float) -> Picture:
    return cv2.GaussianBlur(picture, (0, 0), sigma)


def luma(picture: Picture) -> Plane:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def smoothstep(values: Plane, start: float = 0, end: float = 1) -> Plane:
    """Return 0 at `start`, rising smoothly to 1 at `end`."""
    share = ((values - start) / (end - start)).clip(0, 1)
    return share * share * (3 - 2 * share)


def tint_of(change: Picture) -> Plane:
    """Return the color of a change to a picture, as two channels: its red and its blue, less its brightness."""
    return change[..., ::2] - luma(change)[..., None]


def from_tint(tint: Plane) -> Picture:
    """Return the change to a picture that gives it a tint, and leaves its brightness."""
    return cv2.transform(tint, np.array([[1, 0], [-0.299 / 0.587, -0.114 / 0.587], [0, 1]]))


def psnr(picture: Picture, truth: Picture) -> float:
    """Return the PSNR in dB, up to 100 for pictures that are the same."""
    return float(-10 * np.log10(max(np.mean((picture.clip(0, 1) - truth) ** 2, dtype=np.float64), 1e-10)))


def with_color_of(picture: Picture, colored: Picture) -> Picture:
    """Return the brightness of `picture` with the color of `colored`, which may be a single pixel.

    Near black and white the color is weakened until it fits, since clipping it would change the brightness.
    """
    tone, brightness = luma(colored), luma(picture).clip(0, 1)
    red, green, blue = chroma = [plane - tone for plane in cv2.split(colored)]
    above, below = np.maximum(np.maximum(red, green), blue), -np.minimum(np.minimum(red, green), blue)
    room = np.minimum((1 - brightness) / above.clip(1e-6), brightness / below.clip(1e-6)).clip(max=1)
    return cv2.merge([brightness + plane * room for plane in chroma])


def keep_gray(picture: Picture, source: Picture) -> Picture:
    """Hold a restored picture's colors near the range that its source has.

    A gray source has no range, so gray stays gray, and there is no threshold for faintly tinted film to flicker across.
    """
    # Rounded to 16 bits, or the noise of the arithmetic would now and then tip one channel of a gray pixel.
    chroma = cv2.split(cv2.cvtColor(source, cv2.COLOR_RGB2YCrCb))[1:]
    low, high = np.rint(2**16 * np.array([cv2.minMaxLoc(plane)[:2] for plane in chroma]).T) / 2**16
    if (low == 0.5).all() and (high == 0.5).all():
        return cv2.cvtColor(luma(picture), cv2.COLOR_GRAY2RGB)
    margin = (high - low) / 4  # sharpening rightly deepens the color of small things
    least, most = (-np.inf, *(low - margin).tolist(), 0), (np.inf, *(high + margin).tolist(), 0)
    converted = cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)
    if cv2.inRange(converted, least, most).all():  # the way back is not exact at 16 bits
        return picture
    cv2.min(cv2.max(converted, least, converted), most, converted)
    return cv2.cvtColor(converted, cv2.COLOR_YCrCb2RGB, converted)
