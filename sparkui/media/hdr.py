"""Tone-map HDR pictures to BT.709 and back. The curves and constants are those of ITU-R BT.2100.

HDR film is worked on as it is stored. It is tone-mapped for the screen, for 8-bit exports and for SDR models.
"""

import cv2
import numpy as np

from engines.imaging.pixels import Picture, Size, resize
from sparkui.media.source import PQ, ColorTags

SDR = ColorTags(primaries=1, transfer=1)
WHITE, PEAK = 203, 1000  # in nits: paper white in HDR, and the brightest that is told apart
KNEE = 0.5  # of white; below it, light is left as it is
BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
MOST = (PEAK / WHITE - KNEE) / (1 - KNEE)  # the peak's height above the knee, in the room that is left there
BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593], np.float32)


def for_display(picture: Picture, tags: ColorTags) -> Picture:
    return tone_map(picture, tags) if tags.is_hdr else picture


def from_display(changed: Picture, original: Picture, tags: ColorTags) -> Picture:
    """Undo `for_display` on a picture that was made from `original`'s. What tone mapping clipped is taken from that."""
    if not tags.is_hdr:
        return changed
    original = resize(original, Size.of(changed))
    return original + expand(changed, tags) - expand(tone_map(original, tags), tags)


def expand(picture: Picture, tags: ColorTags) -> Picture:
    """Convert an SDR picture to HDR, as the inverse of `tone_map`."""
    light = picture.clip(0, 1) ** 2.4
    rolled = light.max(axis=2, keepdims=True).clip(1e-6)
    height = (rolled - KNEE).clip(0) / (1 - KNEE)
    over = 2 * height / (1 - height + np.sqrt((1 - height) ** 2 + 4 * height / MOST**2))
    largest = np.minimum(rolled, KNEE) + (1 - KNEE) * over
    nits = cv2.transform(WHITE * light * largest / rolled, np.linalg.inv(BT2020_TO_BT709)).clip(0)
    return _pq_signal(nits) if tags.transfer == PQ else _hlg_signal(nits)


def tone_map(picture: Picture, tags: ColorTags) -> Picture:
    signal = picture.clip(0, 1)
    nits = _pq_nits(signal) if tags.transfer == PQ else _hlg_nits(signal)
    light = cv2.transform(nits, BT2020_TO_BT709).clip(0) / WHITE
    # By the largest channel, so that a highlight keeps its hue.
    largest = light.max(axis=2, keepdims=True).clip(1e-6)
    over = (largest - KNEE).clip(0) / (1 - KNEE)
    rolled = np.minimum(largest, KNEE) + (1 - KNEE) * over * (1 + over / MOST**2) / (1 + over)
    return (light * rolled / largest).clip(0, 1) ** (1 / 2.4)


def _pq_nits(signal: Picture) -> Picture:
    root = signal ** (1 / 78.84375)
    return 10000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)


def _hlg_nits(signal: Picture) -> Picture:
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return PEAK * scene * (scene @ BT2020_LUMA)[..., None] ** 0.2


def _pq_signal(nits: Picture) -> Picture:
    root = (nits / 10000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * root) / (1 + 18.6875 * root)) ** 78.84375


def _hlg_signal(nits: Picture) -> Picture:
    scene = nits / PEAK / (nits @ BT2020_LUMA / PEAK).clip(1e-9)[..., None] ** (1 / 6)
    bright = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-6)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)
