"""Time a render on one Ray worker with one core, and on two with two. It needs Linux, to hold them to their cores."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from skimage import data

from sparkui import restore
from sparkui.common.progress import Progress
from sparkui.media.writing import write_frames

FRAMES, WIDTH, HEIGHT = 400, 192, 108


def seconds_on(cores: list[int], source: Path, scratch: Path) -> tuple[float, float]:
    """For rendering and encoding once every worker has started, and for all of the command."""
    os.sched_setaffinity(0, cores)
    os.environ["SPARKUI_HOME"] = str(scratch)
    began, times = time.perf_counter(), dict[str, float]()

    def note(progress: Progress) -> None:
        if progress.stage == "Rendering" and progress.done > progress.total / 4:
            times.setdefault("warm", time.perf_counter())
        if progress.stage == "Joining":
            times.setdefault("done", time.perf_counter())

    restore(source, scratch / "out.mp4", engine="lite", keyframes="every:20", ray=f"local:{len(cores)}", progress=note)
    return times["done"] - times["warm"], time.perf_counter() - began


def main() -> None:
    photograph, cores = data.coffee().astype(np.float32) / 255, sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        lefts = (abs(frame % 200 - 100) for frame in range(FRAMES))
        write_frames(source := Path(folder, "film"), (photograph[:HEIGHT, x : x + WIDTH] for x in lefts), deep=False)
        one, two = (seconds_on(cores[:count], source, Path(folder, str(count))) for count in (1, 2))
    for name, alone, together in zip(("the last three quarters", "the whole command"), one, two, strict=True):
        print(f"{name:24} {alone:6.1f} s {together:6.1f} s {alone / together:5.2f}×")


if __name__ == "__main__":
    main()
