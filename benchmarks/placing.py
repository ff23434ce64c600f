"""Score automatic keyframes against as many evenly spaced ones, with the truth as their pictures."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from quality import read

from engines.contract import Request, Setup
from engines.lite import LITE
from engines.pixels import Picture, Size, psnr
from sparkui.media import open_source
from sparkui.render.film import Film
from sparkui.render.keyframes.agreement import measure_agreement
from sparkui.render.keyframes.placing import Placer
from sparkui.render.progress import quiet
from sparkui.render.weights import installed_weights

COUNTS = (1, 2, 3)


def score(frames: list[Picture], truth: list[Picture], keyframes: list[int]) -> float:
    """The mean PSNR of the frames that are not keyframes."""
    restore = LITE.load(Setup(installed_weights(LITE), LITE.options(), Size.of(frames[0]), 4))
    result = restore(Request(frames, {frame: truth[frame] for frame in keyframes}, 4, 1))
    return float(np.mean([psnr(picture, truth[at]) for at, picture in enumerate(result) if at not in keyframes]))


def advantages(clip: Path, scratch: Path) -> list[float]:
    film = Film(open_source(clip / "input.mp4"), scratch, scratch)
    frames, truth, sharpness = read(clip / "input.mp4"), read(clip / "truth.mp4"), film.analysis(quiet).sharpness
    placer, gains = Placer(measure_agreement(film, quiet), sharpness, range(len(frames))), []
    for count in COUNTS:
        even = [len(frames) * (2 * part + 1) // (2 * count) for part in range(count)]  # in the middles of equal parts
        gains.append(score(frames, truth, placer.place(set(), count)) - score(frames, truth, even))
    return gains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+", help="folders, each with input.mp4 and a truth.mp4 at ×4")
    print(f"{'keyframes':16}", *(f"{count:>8}" for count in COUNTS))
    rows = []
    for clip in parser.parse_args().clips:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(advantages(clip, Path(scratch)))
        print(f"{clip.name:16}", *(f"{gain:+8.2f}" for gain in rows[-1]), flush=True)
    print(f"{'mean':16}", *(f"{gain:+8.2f}" for gain in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
