"""What this machine has to offer a large engine. Planning only reads the record, and so needs no torch."""

import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Literal

import psutil

from engines.errors import OutOfMemory

Dtype = Literal["float32", "bfloat16", "float16"]
GB = 2**30  # as graphics cards are sold
USABLE = 0.85  # of free memory; the rest is for the allocator's gaps and the libraries' workspaces
EFFICIENCY = 0.7  # of the speed of a plain matrix product
BYTES = {"float32": 4, "bfloat16": 2, "float16": 2, "float8_e4m3fn": 1}


@dataclass(frozen=True)
class Hardware:
    device: str  # cuda, mps or cpu
    memory: int  # free bytes on the device
    host_memory: int | None  # None where the device's memory is the host's
    dtype: Dtype  # the narrowest that it is fast in
    speed: float  # operations a second


def best_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


@cache
def gpu_memory() -> int:
    """All of it, free or not. Unlike `measure`, this takes none itself."""
    import torch

    if best_device() == "mps":
        return torch.mps.recommended_max_memory()
    return torch.cuda.get_device_properties().total_memory if best_device() == "cuda" else 0


def measure(dtype: Dtype | None = None) -> Hardware:
    """The speed is measured in `dtype`, or else in the device's own."""
    import torch

    gc.collect()  # an engine that has just been let go may still hold memory
    memory = free = psutil.virtual_memory().available
    own: Dtype
    if (device := best_device()) == "cuda":
        torch.cuda.empty_cache()
        memory = torch.cuda.mem_get_info()[0]
        own = "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    elif device == "mps":
        torch.mps.empty_cache()
        own, memory = "bfloat16", min(free, gpu_memory())
    else:
        own = "bfloat16" if _speed("cpu", "bfloat16") > 1.5 * _speed("cpu", "float32") else "float32"
    return Hardware(device, memory, free if device == "cuda" else None, own, _speed(device, dtype or own))


def peak_memory(device: str) -> int:
    """The most that this process has held on `device`."""
    if device == "cuda":
        import torch

        return torch.cuda.max_memory_reserved()
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


@contextmanager
def noticing_out_of_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise OutOfMemory from error
    except RuntimeError as error:
        # Only CUDA's allocator has an exception of its own. MPS, the CPU and CUDA's libraries say it in words.
        if any(words in str(error) for words in ("out of memory", "DefaultCPUAllocator", "ALLOC_FAILED")):
            raise OutOfMemory from error
        raise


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
