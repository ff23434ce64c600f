"""Choose the device that networks run on, and the precision that it is fast in."""

import platform
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Literal

import psutil

from engines.contract import Dtype


@dataclass(frozen=True)
class Device:
    kind: Literal["cuda", "mps", "cpu"]
    name: str
    memory: int  # bytes, free or not
    dtype: Dtype  # the narrowest that it is fast in


@cache
def find_device() -> Device:
    """Return a graphics card if this build of torch runs on one, or else the CPU. It takes no card memory."""
    import torch

    with warnings.catch_warnings(action="ignore"):  # torch's advice on an old card or driver; ours is in the doctor
        if torch.cuda.is_available():
            card = torch.cuda.get_device_properties()
            if torch.version.hip or _has_kernels(card.major, card.minor, torch.cuda.get_arch_list()):
                dtype: Dtype = "bfloat16" if card.major >= 8 else "float16" if card.major == 7 else "float32"
                return Device("cuda", card.name, card.total_memory, dtype)
    if torch.backends.mps.is_available():
        return Device("mps", "Apple silicon", torch.mps.recommended_max_memory(), "bfloat16")
    return Device("cpu", f"{platform.machine()} CPU", psutil.virtual_memory().total, cpu_dtype())


def cpu_dtype() -> Dtype:
    """Return the CPU's fastest dtype. bfloat16 is twice as fast where it is native, and far slower elsewhere."""
    import torch

    return "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32"


def _has_kernels(major: int, minor: int, architectures: list[str]) -> bool:
    """Return whether a build runs on a card. `sm_86` runs within its major version, and `compute_86` on all later."""
    for architecture in architectures:
        kind, _, version = architecture.partition("_")
        built = divmod(int(version.rstrip("af")), 10)
        if built <= (major, minor) and (kind == "compute" or built[0] == major):
            return True
    return False
