"""Count SparkVSR's operations for each request of a restorer's loop, beside the baseline's. It needs no GPU."""

from dataclasses import replace

import torch
from contenders import baseline, loop, ours, plan_for
from random_weights import random_checkpoint
from torch.utils.flop_counter import FlopCounterMode
from tracing import AsIfCuda

from engines.contract import Hardware, Request, Restore
from engines.imaging.pixels import Size
from engines.runtime.hardware import GB

FRAMES, SIZE = 33, Size(1280, 720)


def count(restore: Restore, request: Request) -> float:
    with AsIfCuda(), FlopCounterMode(display=False) as counter:
        list(restore(request))
    return counter.get_total_flops() / 1e12


def main() -> None:
    checkpoint = random_checkpoint("meta")
    plan = plan_for(Hardware("cuda", 40 * GB, 64 * GB, "bfloat16", 1e14, 2e13), SIZE)
    engines = ours(checkpoint, replace(plan, device="meta")), baseline(checkpoint, "meta", torch.bfloat16)
    for name, request in loop(FRAMES, SIZE).items():
        own, stock = (count(restore, request) for restore in engines)
        print(f"{name:20} {own:6.0f} TFLOP, baseline {stock:6.0f}: {own / stock:.3f}", flush=True)


if __name__ == "__main__":
    main()
