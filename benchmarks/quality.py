"""Score Lite against ground truth. docs/benchmarks.md has the method and the figures."""

import argparse
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from engines.imaging.pixels import Picture, Size, psnr, resize
from sparkui import restore
from sparkui.media import open_source
from sparkui.media.pictures import encode, to_levels

TRUE_KEYFRAME_EVERY = 16
COLUMNS = ("blind", "automatic", "true keys")


def read(path: Path) -> list[Picture]:
    source = open_source(path)
    return list(source.read(range(len(source))))


def score(clip: Path, scratch: Path) -> list[float]:
    """The gain over bicubic in dB, for each of COLUMNS."""
    source, truth = clip / "input.mp4", read(clip / "truth.mp4")
    bicubic = [resize(frame, Size.of(truth[0])) for frame in read(source)]
    given = {frame: scratch / f"{frame}.png" for frame in range(0, len(truth), TRUE_KEYFRAME_EVERY)}
    for frame, file in given.items():
        file.write_bytes(encode(to_levels(truth[frame], deep=False)))

    def gain(guidance: float, keyframes: str, references: dict[int, Path]) -> float:
        output = scratch / "result"
        restore(
            source, output, engine="lite", guidance=guidance, keyframes=keyframes, references=references, overwrite=True
        )
        result, scored = read(output), [frame for frame in range(len(truth)) if frame not in references]
        return float(np.mean([psnr(result[n], truth[n]) - psnr(bicubic[n], truth[n]) for n in scored]))

    return [gain(0, "none", {}), gain(1, "auto", {}), gain(1, "auto", given)]


def tabulate(description: str | None, columns: Sequence[object], measure: Callable[[Path, Path], list[float]]) -> None:
    """A row for each clip on the command line. `measure` gets the clip, and an empty folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("clips", type=Path, nargs="+", help="folders, each with input.mp4 and a truth.mp4 at ×4")
    print(f"{'':16}", *(f"{column:>10}" for column in columns))
    rows = []
    for clip in parser.parse_args().clips:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["SPARKUI_HOME"] = scratch
            rows.append(measure(clip, Path(scratch)))
        print(f"{clip.name:16}", *(f"{gain:+10.2f}" for gain in rows[-1]), flush=True)
    print(f"{'mean':16}", *(f"{gain:+10.2f}" for gain in np.mean(rows, axis=0)))


if __name__ == "__main__":
    tabulate(__doc__, COLUMNS, score)
