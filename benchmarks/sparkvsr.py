"""Time SparkVSR against the baseline in one run, with random weights, and try the plans under a memory cap on CUDA."""

import argparse
import gc
import time
from dataclasses import replace
from functools import partial

import torch
from contenders import baseline, loop, ours, plan_for
from plans import MACHINES, TAKEN
from plans import SIZE as CAPPED_SIZE
from random_weights import SMALL_TRANSFORMER, random_checkpoint

from engines.cogvideox import published
from engines.cogvideox.inference import restore
from engines.cogvideox.networks import Checkpoint, Networks
from engines.cogvideox.variant import SPARKVSR
from engines.contract import Hardware, Request, Restore
from engines.errors import OutOfMemory
from engines.imaging.pixels import Size
from engines.runtime.hardware import GB, detect_out_of_memory, measure


def seconds(engine: Restore, request: Request) -> float:
    began = time.perf_counter()
    list(engine(request))
    return time.perf_counter() - began


def time_loop(name: str, engine: Restore, frames: int, size: Size, count: int, warm_up: Size) -> list[float]:
    print(f"{name:10} {'loading, warming up':20} {seconds(engine, loop(frames, warm_up)['first render']):8.2f} s")
    times = []
    for label, request in list(loop(frames, size).items())[:count]:
        times.append(seconds(engine, request))
        print(f"{name:10} {label:20} {times[-1]:8.2f} s", flush=True)
    return times


def try_cap(checkpoint: Checkpoint, hardware: Hardware) -> str:
    """Run one window with PyTorch's allocator held to the memory of `hardware`."""
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    torch.cuda.set_per_process_memory_fraction(hardware.memory / torch.cuda.get_device_properties().total_memory)
    plan = plan_for(hardware, CAPPED_SIZE)
    networks = Networks(checkpoint, plan)
    try:
        with detect_out_of_memory():
            _ = networks.vae, networks.transformer  # as they are for every window but the first
        taken = seconds(partial(restore, networks, SPARKVSR), loop(plan.window, CAPPED_SIZE)["first render"])
    except OutOfMemory:
        return "OUT OF MEMORY"
    used, held = torch.cuda.max_memory_allocated() / GB, torch.cuda.max_memory_reserved() / GB
    memory = f"planned {plan.peak / GB:.1f} GB, used {used:.1f}, held {held:.1f}"
    return f"{memory}; {taken:.1f} s, estimated {plan.seconds:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clip", type=int, nargs=3, default=(33, 720, 1280), metavar=("FRAMES", "HEIGHT", "WIDTH"))
    parser.add_argument("--requests", type=int, default=4, help="how many of the loop's four to time")
    parser.add_argument("--small-transformer", action="store_true", help="for a CPU: only the VAE is at full size")
    parser.add_argument("--only-compiled", action="store_true", help="time only ours, with its transformer compiled")
    arguments = parser.parse_args()
    frames, height, width = arguments.clip
    hardware, size = measure(), Size(width, height)
    transformer = SMALL_TRANSFORMER if arguments.small_transformer else published.TRANSFORMER
    checkpoint, plan = random_checkpoint(hardware.device, transformer=transformer), plan_for(hardware, size)
    print(f"PyTorch {torch.__version__}", hardware, plan, sep="\n")
    run = (frames, size, arguments.requests, Size(16, 16) if hardware.device == "cpu" else size)
    if arguments.only_compiled:
        time_loop("compiled", ours(checkpoint, plan, compiled=True), *run)
        return
    own = time_loop("ours", ours(checkpoint, plan), *run)
    gc.collect()
    stock = time_loop("baseline", baseline(checkpoint, hardware.device, getattr(torch, plan.dtype)), *run)
    print("times as fast:", *(f"{before / after:.2f}" for before, after in zip(stock, own, strict=True)))
    if hardware.device == "cuda":
        for card, host in MACHINES:
            if (free := card * GB - TAKEN) <= hardware.memory:
                outcome = try_cap(checkpoint, replace(hardware, memory=free, host_memory=host * GB))
                print(f"{card} GB card, {host} GB host: {outcome}", flush=True)


if __name__ == "__main__":
    main()
