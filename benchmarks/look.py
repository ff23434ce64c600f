"""Set Lite beside its upscaler run on every frame: how each looks, and how long it takes. See docs/benchmarks.md."""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from quality import read

from engines.imaging.pixels import Picture, blur, luma
from engines.perception import PERCEPTUAL
from engines.perception.distances import Distances
from sparkui import restore
from sparkui.media.writing import write_frames
from sparkui.models.upscalers import resolve_upscaler
from sparkui.models.weights import required_weights
from sparkui.scoring import mean_score, score_frames

SCALE, JUDGED_EVERY = 4, 8
COLUMNS = ("seconds", "LPIPS", "DISTS", "PSNR", "flicker", "detail", "least")


def detail(picture: Picture) -> float:
    return float(np.abs(luma(picture) - blur(luma(picture), 1.5)).mean())


def measure(
    write: Callable[[Path], object], folder: Path, truth: Sequence[Picture], distances: Distances
) -> list[float]:
    """Return the figure for each of COLUMNS."""
    began = time.perf_counter()
    write(folder)
    seconds, result = time.perf_counter() - began, read(folder)
    pairs = list(zip(result, truth, strict=True))
    lpips, dists = np.mean([distances(*pair) for pair in pairs[JUDGED_EVERY // 2 :: JUDGED_EVERY]], axis=0)
    score = mean_score([each for each in score_frames(result, truth) if each])
    details = [detail(picture) / detail(true) for picture, true in pairs]
    return [seconds, lpips, dists, score.psnr, score.flicker or 0, fmean(details), min(details) / max(details)]


def compare(clip: Path, upscaler: str, distances: Distances, scratch: Path) -> dict[str, list[float]]:
    source, truth, upscale = clip / "input.mp4", read(clip / "truth.mp4"), resolve_upscaler(upscaler, {}).upscale
    upscale(read(source)[0][:16, :16], SCALE)  # so that neither pays for loading it
    contenders: dict[str, Callable[[Path], object]] = {
        "every frame": lambda folder: write_frames(folder, (upscale(each, SCALE) for each in read(source)), deep=False),
        "Lite": lambda folder: restore(source, folder, engine="lite", upscaler=upscaler, scale=SCALE),
        "Lite, bundled": lambda folder: restore(source, folder, engine="lite", upscaler="bundled", scale=SCALE),
    }
    return {name: measure(write, scratch / name, truth, distances) for name, write in contenders.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("upscaler", type=Path, help="a model file")
    parser.add_argument("clips", type=Path, nargs="+", help="folders, each with input.mp4 and a truth.mp4 at ×4")
    arguments, distances, results = parser.parse_args(), Distances(required_weights(PERCEPTUAL)), []

    def show(title: str, rows: dict[str, list[float]]) -> None:
        for name, figures in rows.items():
            print(f"{title:14}{name:14}", *(f"{figure:8.3f}" for figure in figures), flush=True)

    print(" " * 28, *(f"{column:>8}" for column in COLUMNS))
    for clip in arguments.clips:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["SPARKUI_HOME"] = scratch
            results.append(compare(clip, str(arguments.upscaler.resolve()), distances, Path(scratch)))
        show(clip.name, results[-1])
    show("mean", {name: np.mean([each[name] for each in results], axis=0).tolist() for name in results[0]})


if __name__ == "__main__":
    main()
