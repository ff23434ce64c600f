"""Time a whole `sparkui restore` of a generated pan, from an empty cache. docs/benchmarks.md has the figures."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from skimage import data

from engines.imaging.pixels import Size, resize
from sparkui.media.pictures import from_levels
from sparkui.media.writing import write_frames


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `sparkui restore`.")
    for name in ("width", "height", "frames"):
        parser.add_argument(name, type=int)
    arguments, options = parser.parse_known_args()
    size, count = Size(arguments.width, arguments.height), arguments.frames
    scene = resize(from_levels(data.coffee()), Size(size.width + count, size.height))
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "source"
        write_frames(source, (scene[:, left : left + size.width] for left in range(count)), deep=False)
        command: list[str | Path] = [
            Path(sys.executable).with_name("sparkui"),
            "restore",
            source,
            "-o",
            f"{scratch}/out.mp4",
            *options,
        ]
        began = time.perf_counter()
        subprocess.run(command, check=True, env=os.environ | {"SPARKUI_HOME": scratch})
        seconds = time.perf_counter() - began
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{count} frames of {size}: {count / seconds:.2f} frames/s, peak memory {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
