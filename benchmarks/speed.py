"""Time a whole `sparkui restore` of a generated pan, from an empty cache. docs/benchmarks.md has the figures."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import torch
from skimage import data
from torch import nn

from engines.pixels import Size, resize
from sparkui.media.pictures import from_levels
from sparkui.media.writing import write_frames


def compact_rate(size: Size) -> float:
    """Frames a second of a network shaped like Real-ESRGAN's compact one, with no reading or writing."""
    layers: list[nn.Module] = []
    for inputs in (3, *[64] * 32):
        layers += [nn.Conv2d(inputs, 64, 3, padding=1), nn.PReLU(64)]
    network = nn.Sequential(*layers, nn.Conv2d(64, 48, 3, padding=1), nn.PixelShuffle(4))
    frame = torch.rand(1, size.height, size.width, 3).permute(0, 3, 1, 2)
    with torch.inference_mode():
        return 1 / min(timeit.repeat(lambda: network(frame), number=1, repeat=4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `sparkui restore`.")
    for name in ("width", "height", "frames"):
        parser.add_argument(name, type=int)
    parser.add_argument("--compact", action="store_true", help="compare with Real-ESRGAN's compact network")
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
    if arguments.compact:
        rate = compact_rate(size)
        print(f"The compact network alone: {rate:.2f} frames/s, so {count / seconds / rate:.1f} times as fast")


if __name__ == "__main__":
    main()
