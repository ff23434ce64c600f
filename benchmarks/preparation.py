"""Score preparation on clips with made-up damage. docs/benchmarks.md has the method and the figures."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from quality import tabulate

from engines.imaging.pixels import Picture, Plane, Size, blur, luma, psnr, resize
from sparkui.media import open_source
from sparkui.media.repairs import repaired_source
from sparkui.media.repairs.survey import Survey
from sparkui.media.transform import Repairs

STRENGTH = 0.5
COLUMNS = ("flicker %", "dust %", "weave %", "clean dB", "its worst", "deflick dB", "moved px")
SPECKS, HAIRS = 20, 3  # in each frame
WEAVE = 1.5  # pixels, as a sigma


def flickering(frame: Picture, random: Generator) -> Picture:
    gain = random.normal(1, 0.06) + resize(random.normal(0, 0.015, (2, 2)), Size.of(frame))[..., None]
    return (frame * gain + random.normal(0, 0.01)).clip(0, 1).astype(np.float32)


def dusty(frame: Picture, random: Generator) -> Picture:
    for level in (0, 1):
        marks = np.zeros(frame.shape[:2], np.uint8)
        for center in random.uniform(0, Size.of(frame), (SPECKS // 2, 2)):
            cv2.ellipse(marks, (center.tolist(), random.uniform(2, 10, 2).tolist(), random.uniform(0, 180)), 255, -1)
        for start in random.uniform(0, Size.of(frame), (HAIRS, 2)):
            bends = start + np.cumsum(random.normal(0, 8, (4, 2)), axis=0)
            cv2.polylines(marks, [bends.astype(np.int32)], False, 255, 1, cv2.LINE_AA)
        frame = frame + random.uniform(0.6, 1) * blur(marks / np.float32(255), 0.6)[..., None] * (level - frame)
    return frame


def weaving(frame: Picture, random: Generator) -> Picture:
    offsets = np.column_stack([np.eye(2), random.normal(0, WEAVE, 2)])
    return cv2.warpAffine(frame, offsets, Size.of(frame), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT).clip(0, 1)


def exposure_errors(frames: list[Picture], clean: list[Picture]) -> Plane:
    return np.array([resize(luma(frame - own), Size(8, 6)) for frame, own in zip(frames, clean, strict=True)])


def displacements(frames: list[Picture], clean: list[Picture]) -> Plane:
    """By a method that steadying does not use."""
    pairs = ((luma(own)[16:-16, 16:-16], luma(frame)[16:-16, 16:-16]) for frame, own in zip(frames, clean, strict=True))
    window = cv2.createHanningWindow(Size.of(clean[0][16:-16, 16:-16]), cv2.CV_32F)
    return np.array([cv2.phaseCorrelate(*pair, window)[0] for pair in pairs])


def jitter(errors: Plane) -> float:
    return float(np.sqrt(np.mean(np.diff(errors, axis=0) ** 2)))


def score(clip: Path, scratch: Path) -> list[float]:
    source, random = open_source(clip / "truth.mp4"), np.random.default_rng(0)
    clean = list(source.read(range(len(source))))

    def repaired(frames: list[Picture], repairs: Repairs) -> list[Picture]:
        survey = Survey(replace(source, decode=lambda start: iter(frames[start:])), scratch / str(random.random()))
        return list(repaired_source(survey, repairs).read(range(len(frames))))

    flicker, dust, weave = ([damage(frame, random) for frame in clean] for damage in (flickering, dusty, weaving))
    deflicker, dusting, steady = Repairs(deflicker=STRENGTH), Repairs(dust=STRENGTH), Repairs(steady=STRENGTH)
    marked = np.array(dust) != clean
    left = [
        jitter(exposure_errors(repaired(flicker, deflicker), clean)) / jitter(exposure_errors(flicker, clean)),
        np.abs(np.subtract(repaired(dust, dusting), clean))[marked].sum() / np.abs(np.subtract(dust, clean)).sum(),
        jitter(displacements(repaired(weave, steady), clean)) / jitter(displacements(weave, clean)),
    ]
    dusted, evened = np.array(repaired(clean, dusting)), np.array(repaired(clean, deflicker))
    return [
        *(100 * (1 - share) for share in left),
        psnr(dusted + 1e-5, np.array(clean)),
        min(psnr(frame + 1e-5, own) for frame, own in zip(dusted, clean, strict=True)),
        psnr(evened + 1e-5, np.array(clean)),
        float(np.sqrt(np.mean(displacements(repaired(clean, steady), clean) ** 2))),
    ]


if __name__ == "__main__":
    tabulate(__doc__, COLUMNS, score)
