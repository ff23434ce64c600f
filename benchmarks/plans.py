"""Hold the memory planner's figures against traced allocations, for common cards. It needs no GPU."""

import math
import sys
from dataclasses import replace

from contenders import SCALE, loop, plan_for
from random_weights import random_checkpoint
from torch import nn
from tracing import Allocations, AsIfCuda

from engines.cogvideox.inference import restore
from engines.cogvideox.networks import Networks
from engines.cogvideox.planner import MemoryPlan, canvas_cells, describe
from engines.cogvideox.variant import SPARKVSR
from engines.contract import Dtype, Hardware
from engines.imaging.pixels import Size
from engines.runtime.hardware import GB, USABLE

SIZE = Size(1440, 1080)
MACHINES = ((8, 10), (8, 24), (12, 24), (16, 24), (24, 24))  # the card, and free system memory, in GB
WITHOUT_BFLOAT16: tuple[tuple[int, int, Dtype], ...] = ((8, 24, "float16"), (11, 24, "float16"))  # RTX 2080 and Ti
TAKEN = 1 * GB  # of a card, by the desktop and by CUDA itself


def trace(plan: MemoryPlan) -> int:
    """The peak on the device. Weights cannot leave the meta device, so offloaded blocks but one are subtracted."""
    networks = Networks(random_checkpoint("meta"), replace(plan, device="meta", offload=False))
    with AsIfCuda(), Allocations() as allocations:
        blocks, _ = networks.transformer.transformer_blocks, networks.vae
        allocations.peak = allocations.held  # networks are built on the meta device, which is no allocation on a GPU
        list(restore(networks, SPARKVSR, loop(plan.window, SIZE)["first render"]))
    return allocations.peak - (_bytes(blocks[1:]) if plan.offload else 0)


def _bytes(network: nn.Module) -> int:
    return sum(math.prod(tensor.shape) * tensor.element_size() for tensor in network.state_dict().values())


def main() -> None:
    cells, failed = canvas_cells(SPARKVSR, Size(SIZE.width // SCALE, SIZE.height // SCALE), SCALE), False
    machines: list[tuple[int, int, Dtype]] = [(card, host, "bfloat16") for card, host in MACHINES]
    for card, host, dtype in [*machines, *WITHOUT_BFLOAT16]:
        free = card * GB - TAKEN
        plan = plan_for(Hardware("cuda", free, host * GB, dtype, 6e13, 1e13), SIZE)
        peak = trace(plan)
        failed |= peak > USABLE * free
        print(f"{card} GB card, {host} GB host: {describe(plan, cells)}; traced {peak / GB:.1f} GB", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
