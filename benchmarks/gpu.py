"""Measure on a CUDA card all that docs/benchmarks.md marks as not measured, in ten minutes. It needs no weights."""

import subprocess
import sys
import time
from pathlib import Path

from engines.runtime.devices import find_device

MINUTES = 10
# In the order of their worth. Each has a process of its own, so that it starts with an empty card.
PARTS = {
    "Lite": "speed.py --job web --job 2k --frames 40",
    "Lite, with the card's encoder": "speed.py --job web --frames 40 --gpu-encoder",
    "DC-VSR and StableVSR": "sampling_costs.py --time",
    "SparkVSR and its memory plans": "sparkvsr.py",
    "SparkVSR, compiled": "sparkvsr.py --only-compiled",
}


def main() -> None:
    if (device := find_device()).kind != "cuda":
        sys.exit("This needs an NVIDIA card. See `sparkui doctor`.")
    print(f"{device.name}, {device.memory / 2**30:.0f} GB, {device.dtype}")
    end = time.monotonic() + 60 * MINUTES
    for title, command in PARTS.items():
        script, *options = command.split()
        print(f"\n{title}: benchmarks/{command}", flush=True)
        try:
            arguments = [sys.executable, "-u", str(Path(__file__).with_name(script)), *options]
            subprocess.run(arguments, timeout=max(end - time.monotonic(), 0), check=False)
        except subprocess.TimeoutExpired:
            print("The time is up. Run that command by itself for the rest.")


if __name__ == "__main__":
    main()
