"""Score automatic keyframes against as many evenly spaced ones, with the truth as their pictures."""

from pathlib import Path

import numpy as np
from quality import read, tabulate

from engines.contract import EngineConfig, Request
from engines.imaging.pixels import Picture, Size, psnr
from engines.lite import LITE
from sparkui.common.progress import quiet
from sparkui.film.film import Film
from sparkui.keyframes.agreement import measure_agreement
from sparkui.keyframes.placing import KeyframePlacer
from sparkui.media import open_source
from sparkui.models.weights import installed_weights

COUNTS = (1, 2, 3)


def score(frames: list[Picture], truth: list[Picture], keyframes: list[int]) -> float:
    """The mean PSNR of the frames that are not keyframes."""
    restore = LITE.load(EngineConfig(installed_weights(LITE), LITE.options(), Size.of(frames[0]), 4))
    result = restore(Request(frames, {frame: truth[frame] for frame in keyframes}, 4, 1))
    return float(np.mean([psnr(picture, truth[at]) for at, picture in enumerate(result) if at not in keyframes]))


def advantages(clip: Path, scratch: Path) -> list[float]:
    film = Film(open_source(clip / "input.mp4"), scratch, scratch)
    frames, truth, sharpness = read(clip / "input.mp4"), read(clip / "truth.mp4"), film.analysis(quiet).sharpness
    placer, gains = KeyframePlacer(measure_agreement(film, quiet), sharpness, range(len(frames))), []
    for count in COUNTS:
        even = [len(frames) * (2 * part + 1) // (2 * count) for part in range(count)]  # in the middles of equal parts
        gains.append(score(frames, truth, placer.place(set(), count)) - score(frames, truth, even))
    return gains


if __name__ == "__main__":
    tabulate(__doc__, COUNTS, advantages)
