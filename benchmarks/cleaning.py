"""Score the removal of scratches, noise and blocks, and interpolation. docs/benchmarks.md has the figures."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from quality import tabulate

from engines.imaging.interpolation import interpolator
from engines.imaging.pixels import Picture, blur, psnr
from sparkui.media import open_source
from sparkui.media.pictures import from_levels, to_levels
from sparkui.media.repairs import repaired_source
from sparkui.media.repairs.survey import Survey
from sparkui.media.transform import Repairs

COLUMNS = ("scratch %", "clean dB", "noise dB", "clean dB", "blocks dB", "between dB")
FRAMES, STRENGTH = 11, 0.5


def scratched(frames: Picture, random: Generator) -> Picture:
    frames, (height, width) = frames.copy(), frames.shape[1:3]
    for level in (0, 1, 0, 1):
        places = random.uniform(20, width - 20) + random.normal(0, 0.25, len(frames)).cumsum()
        sigma, depth = random.uniform(0.5, 1.8), random.uniform(0.2, 0.75)
        for frame, place in zip(frames, places, strict=True):
            along = cv2.resize(depth * random.uniform(0.7, 1.2, (9, 1)), (1, height))
            frame += (along * np.exp(-(((np.arange(width) - place) / sigma) ** 2) / 2))[..., None] * (level - frame)
    return frames


def grainy(frame: Picture, random: Generator) -> Picture:
    grain = blur(random.standard_normal(frame.shape[:2], np.float32), 0.6)
    return (frame + 8 / 255 * grain[..., None] / grain.std()).clip(0, 1)


def blocky(frame: Picture) -> Picture:
    content = cv2.imencode(".jpeg", to_levels(frame, deep=False), (cv2.IMWRITE_JPEG_QUALITY, 25))[1]
    return from_levels(np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR)))


def score(clip: Path, scratch: Path) -> list[float]:
    source, random = open_source(clip / "truth.mp4").timing_of(range(FRAMES)), np.random.default_rng(1)
    clean = np.array(list(source.read(range(FRAMES))))

    def repaired(frames: Picture, repairs: Repairs) -> Picture:
        survey = Survey(replace(source, decode=lambda start: iter(frames[start:])), scratch / str(random.random()))
        return np.array(list(repaired_source(survey, repairs).read(range(FRAMES))))

    lines, noise = scratched(clean, random), np.array([grainy(frame, random) for frame in clean])
    blocks, marked = np.array([blocky(frame) for frame in clean]), np.abs(lines - clean) > 4 / 255
    scratches, denoise, deblock = Repairs(scratches=STRENGTH), Repairs(denoise=STRENGTH), Repairs(deblock=STRENGTH)
    between = np.array([interpolator(*pair)(0.5) for pair in zip(clean[:-2:2], clean[2::2], strict=True)])
    return [
        100 * (1 - np.abs(repaired(lines, scratches) - clean)[marked].sum() / np.abs(lines - clean)[marked].sum()),
        psnr(repaired(clean, scratches) + 1e-4, clean),
        psnr(repaired(noise, denoise), clean) - psnr(noise, clean),
        psnr(repaired(clean, denoise), clean),
        psnr(repaired(blocks, deblock), clean) - psnr(blocks, clean),
        psnr(between, clean[1::2]) - psnr((clean[:-2:2] + clean[2::2]) / 2, clean[1::2]),
    ]


if __name__ == "__main__":
    tabulate(__doc__, COLUMNS, score)
