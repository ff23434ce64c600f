"""Time the whole `sparkui restore` command from an empty cache, beside a peer. docs/benchmarks.md has the figures."""

import argparse
import os
import sys
import tempfile
import time
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import NamedTuple

import psutil
import torch
from footage import SAMPLE, make_film
from spandrel.architectures.Compact import Compact

from engines.imaging.pixels import Size
from engines.runtime.devices import find_device

TILE = Size(320, 240)  # the peer takes larger frames in tiles, so its time grows with their area


class Job(NamedTuple):
    size: Size
    frames: int
    scale: int
    is_scan: bool = False  # from DPX to ProRes, and not from and to H.264


JOBS = {
    "web": Job(Size(480, 360), 240, 4),
    "dvd": Job(Size(720, 576), 150, 2),
    "2k": Job(Size(2048, 1556), 40, 1, is_scan=True),
    "4k": Job(Size(4096, 3112), 10, 1, is_scan=True),
}


def run_command(arguments: list[str | Path], home: Path) -> tuple[float, float]:
    """Return the seconds that `sparkui` takes, and its peak memory in GB."""
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as said:
        command, environment = Path(sys.executable).with_name("sparkui"), os.environ | {"SPARKUI_HOME": str(home)}
        process = psutil.Popen([command, *arguments], env=environment, stdout=said, stderr=said)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
        if process.returncode:
            said.seek(0)
            sys.exit(said.read())
    return time.perf_counter() - began, peak / 1e9


@torch.inference_mode()
def peer_seconds_a_pixel() -> float:
    """Time Real-ESRGAN's compact network alone, on the best device and in its fastest precision."""
    device = find_device()
    placing = {"device": device.kind, "dtype": getattr(torch, device.dtype), "memory_format": torch.channels_last}
    network, tile = Compact(num_feat=64, num_conv=32).eval().to(**placing), torch.rand(1, 3, *TILE[::-1]).to(**placing)
    times = []
    for _ in range(3):
        began = time.perf_counter()
        network(tile).sum().item()
        times.append(time.perf_counter() - began)
    return min(times) / prod(TILE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `sparkui restore`.")
    parser.add_argument("--job", choices=JOBS, action="append", help="repeatable; the default is all")
    parser.add_argument("--film", type=Path, default=SAMPLE, help="what the sources show")
    parser.add_argument("--frames", type=int, help="in place of each job's own")
    arguments, options = parser.parse_known_args()
    for name in arguments.job or JOBS:
        job = JOBS[name]._replace(frames=arguments.frames or JOBS[name].frames)
        with tempfile.TemporaryDirectory() as folder:
            source = make_film(arguments.film, job.size, job.frames, scratch := Path(folder), job.is_scan)
            output = scratch / ("out.mov" if job.is_scan else "out.mp4")
            seconds, memory = run_command(
                ["restore", source, "-o", output, "--scale", str(job.scale), *options], scratch
            )
        ratio = peer_seconds_a_pixel() * prod(job.size) * job.frames / seconds
        print(
            f"{name:4} {job.frames / seconds:6.2f} frames/s, {ratio:5.1f} times the peer's, {memory:.1f} GB", flush=True
        )


if __name__ == "__main__":
    main()
