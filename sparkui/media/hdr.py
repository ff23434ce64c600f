"""Tone-map HDR pictures to BT.709, for outputs of 8 bits. The curves and constants are those of ITU-R BT.2100."""

import cv2
import numpy as np

from engines.pixels import Picture
from sparkui.media.source import PQ, ColorTags

SDR = ColorTags(primaries=1, transfer=1)
WHITE, PEAK = 203, 1000  # in nits: paper white in HDR, and the brightest that is told apart
KNEE = 0.5  # of white; below it, light is left as it is
BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


def tone_map(picture: Picture, tags: ColorTags) -> Picture:
    signal = picture.clip(0, 1)
    light = (
        cv2.transform(_pq_nits(signal) if tags.transfer == PQ else _hlg_nits(signal), BT2020_TO_BT709).clip(0) / WHITE
    )
    # By the largest channel, so that a highlight keeps its hue.
    largest = light.max(axis=2, keepdims=True).clip(1e-6)
    over, most = (largest - KNEE).clip(0) / (1 - KNEE), (PEAK / WHITE - KNEE) / (1 - KNEE)
    rolled = np.minimum(largest, KNEE) + (1 - KNEE) * over * (1 + over / most**2) / (1 + over)
    return (light * rolled / largest).clip(0, 1) ** (1 / 2.4)


def _pq_nits(signal: Picture) -> Picture:
    root = signal ** (1 / 78.84375)
    return 10000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)


def _hlg_nits(signal: Picture) -> Picture:
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return PEAK * scene * (scene @ np.array([0.2627, 0.6780, 0.0593], np.float32))[..., None] ** 0.2
