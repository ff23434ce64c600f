"""What this machine has to offer a large engine. Planning only reads the record, and so needs no torch."""

import gc
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import psutil

from engines.contract import Dtype, Hardware
from engines.errors import OutOfMemory, UserError
from engines.runtime.devices import find_device

FLOAT32: Dtype = "float32"
GB = 2**30  # as graphics cards are sold
USABLE = 0.85  # of free memory; the rest is for the allocator's gaps and the libraries' workspaces
CAPPED = 0.97  # of free memory; the rest is for kernels that are loaded later, outside the allocator
EFFICIENCY = 0.7  # of the speed of a plain matrix product
OUT_OF_MEMORY = "out of memory|DefaultCPUAllocator|ALLOC_FAILED|Insufficient memory|bad_alloc|can't start new thread"
BYTES = {"float32": 4, "bfloat16": 2, "float16": 2, "float8_e4m3fn": 1}


def measure(dtype: Dtype | None = None) -> Hardware:
    """Measure the device's free memory and its speed, in `dtype` or else in its own precision."""
    import torch

    device = find_device()
    gc.collect()  # an engine that has just been let go may still hold memory
    release_cached_memory(device.kind)
    free, is_apart = psutil.virtual_memory().available, device.kind == "cuda"
    memory = torch.cuda.mem_get_info()[0] if is_apart else min(free, device.memory)
    speeds = {each: _speed(device.kind, each) for each in dict.fromkeys([dtype or device.dtype, FLOAT32])}
    speed, host_memory = speeds[dtype or device.dtype], free if is_apart else None
    return Hardware(device.kind, memory, host_memory, device.dtype, speed, speeds[FLOAT32])


def release_cached_memory(device: str) -> None:
    """Give back what torch keeps for reuse. Plans count only live tensors, and the next ones may not fit its gaps."""
    import torch

    if device in ("cuda", "mps"):
        getattr(torch, device).empty_cache()


def cap_cuda_memory(capped: bool) -> None:
    """Make an allocation beyond what is free now fail, so that a smaller plan is tried.

    Windows' driver would spill into system memory instead, and the render would crawl. The cap is not the plan's
    budget, because a smaller plan under a cap that is smaller in proportion would fail in the same way.
    """
    import torch

    free, total = torch.cuda.mem_get_info()
    share = (CAPPED * free + torch.cuda.memory_reserved()) / total
    torch.cuda.set_per_process_memory_fraction(min(share, 1.0) if capped else 1.0)


def peak_memory(device: str) -> int:
    """Return the most that this process has held on `device`."""
    if device == "cuda":
        import torch

        return torch.cuda.max_memory_reserved()
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


@contextmanager
def detect_out_of_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise OutOfMemory from error
    except (RuntimeError, cv2.error) as error:
        # Only CUDA's allocator has an exception of its own. The other allocators and libraries say it in words.
        if re.search(OUT_OF_MEMORY, str(error)):
            raise OutOfMemory from error
        raise


@contextmanager
def memory_errors_for_user() -> Iterator[None]:
    """Turn running out of memory into a UserError, for work that has no smaller plan to try."""
    try:
        with detect_out_of_memory():
            yield
    except OutOfMemory as error:
        raise UserError(
            "Memory ran out. Close other programs, or lower the scale or crop the film. Finished work is kept."
        ) from error


def _speed(device: str, dtype: Dtype) -> float:
    """Multiply ever larger matrices, until one takes long enough to time. Constant ones would flatter a GPU."""
    import torch

    for side in (256, 512, 1024, 2048, 4096, 8192):
        matrix, times = torch.randn(side, side, device=device, dtype=getattr(torch, dtype)), []
        for _ in range(3):
            began = time.perf_counter()
            (matrix @ matrix)[0, 0].item()
            times.append(time.perf_counter() - began)
        if min(times) > 0.01:
            break
    return 2 * side**3 / min(times)
