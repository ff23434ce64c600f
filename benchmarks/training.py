"""Measure what training gains on a worn copy. docs/benchmarks.md has the method and figures."""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import cv2
import numpy as np

import sparkui
from engines.imaging.pixels import Picture, Size, resize
from sparkui.media import open_source
from sparkui.media.pictures import to_levels
from sparkui.media.recompressing import recompress
from sparkui.media.writing import write_frames

SCALE = 2
LONGEST_SIDE = 960


def on_tape(pictures: list[Picture]) -> Iterator[Picture]:
    """Yield frames as a worn tape shows them: smeared along the lines, with an echo, bleeding color and streaks."""
    random = np.random.default_rng(0)
    for picture in pictures:
        size = Size(picture.shape[1] // SCALE, picture.shape[0] // SCALE)
        tone, *color = cv2.split(cv2.cvtColor(resize(picture, size), cv2.COLOR_RGB2YCrCb))
        tone = cv2.GaussianBlur(tone, (0, 1), 0.9)
        streaks = cv2.blur(random.standard_normal(size[::-1], np.float32), (5, 1))
        tone = tone + 0.1 * (np.roll(tone, 3, axis=1) - tone) + 0.03 * streaks
        yield cv2.cvtColor(
            cv2.merge([tone, *(cv2.GaussianBlur(each, (0, 1), 2.5) for each in color)]), cv2.COLOR_YCrCb2RGB
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Train Lite on half of a film and its worn copy, and score the rest.")
    parser.add_argument("film", type=Path, help="a few seconds of sharp film")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--rate", type=float, default=1)
    arguments = parser.parse_args()
    source = open_source(arguments.film)
    size = Size(*(side // 4 * 4 for side in source.size.within(LONGEST_SIDE)))
    good = [resize(picture, size) for picture in source.read(range(len(source)))]
    poor = recompress(np.array([to_levels(each, deep=False) for each in on_tape(good)]), "libx264", crf=20)
    with tempfile.TemporaryDirectory() as name:
        os.environ["SPARKUI_HOME"], folder, half = name, Path(name), len(good) // 2
        for copy, frames in {"good": good, "poor": list(poor)}.items():
            write_frames(folder / f"first-{copy}", frames[:half], deep=False)
            write_frames(folder / f"second-{copy}", frames[half:], deep=False)
        began, length = time.perf_counter(), {"minutes": arguments.minutes, "rate": arguments.rate}
        outcome = sparkui.train("lite", folder / "first-good", folder / "weights", poor=folder / "first-poor", **length)
        print(f"{outcome and outcome.steps} in {time.perf_counter() - began:.0f} s. {outcome}")
        for guidance in (0, 1):
            scores = []
            for model in (None, folder / "weights"):
                settings: dict[str, Any] = {
                    "engine": "lite",
                    "scale": SCALE,
                    "guidance": guidance,
                    "model": model,
                    "overwrite": True,
                }
                result = sparkui.restore(folder / "second-poor", f"{folder}/result/", **settings)
                scores.append(fmean(each.psnr for each in sparkui.score(result, folder / "second-good")))
            print(f"The second half at guidance {guidance}: from {scores[0]:.2f} dB to {scores[1]:.2f} dB")


if __name__ == "__main__":
    main()
