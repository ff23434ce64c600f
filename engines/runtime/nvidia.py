"""The NVIDIA card as its driver reports it, and the build of torch that runs on it.

Set-up imports this before anything is installed, so it uses only the standard library.
"""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass

CUDA_12_BUILD = "cu126"  # as uv names it
CUDA_13_CAPABILITY = 7.5  # later builds have no kernels for cards older than this
CUDA_13_DRIVER = 580
CUDA_12_DRIVER = 528
CUDA_12_CAPABILITIES = (5.0, 9.0)  # the oldest and the newest


@dataclass(frozen=True)
class Card:
    name: str
    capability: float  # CUDA's compute capability
    driver: int  # the major version

    @property
    def is_too_old(self) -> bool:
        return self.capability < CUDA_12_CAPABILITIES[0]

    @property
    def needed_driver(self) -> int:
        """The oldest driver on which some build of torch runs this card."""
        return CUDA_12_DRIVER if self.capability <= CUDA_12_CAPABILITIES[1] else CUDA_13_DRIVER

    @property
    def torch_build(self) -> str:
        """The value for uv's `--torch-backend`. Its own `auto` goes by the driver, and ignores the card's age."""
        needs_12 = self.capability < CUDA_13_CAPABILITY or self.driver < CUDA_13_DRIVER
        return CUDA_12_BUILD if needs_12 and self.capability <= CUDA_12_CAPABILITIES[1] else "auto"


def find_card() -> Card | None:
    """Return the newest card that `nvidia-smi` lists, whether or not torch can use it."""
    command = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    rows = re.findall(r"^(.+), (\d+\.\d+), (\d+)\.", listing, re.MULTILINE)
    cards = [Card(name, float(capability), int(driver)) for name, capability, driver in rows]
    return max(cards, key=lambda card: card.capability, default=None)
