"""Keep recent examples on the device while other processes make more."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

Example = Sequence[NDArray[Any]]
"""Arrays whose shapes are the same every time."""

Maker = Callable[[Generator], Iterator[Example]]

CPU_BYTES = 2**31
GPU_SHARE = 0.5  # of its free memory


class _Examples(IterableDataset[Example]):
    def __init__(self, make: Maker, seed: int) -> None:
        self.make, self.seed = make, seed

    def __iter__(self) -> Iterator[Example]:
        cv2.setNumThreads(0)
        worker = get_worker_info()
        random = np.random.default_rng([self.seed, worker.id if worker else 0])
        while True:
            yield from self.make(random)


def examples(make: Maker, seed: int) -> Iterator[Sequence[Tensor]]:
    """An endless supply, from all cores but one."""
    gc.collect()  # a forked process that collected what an earlier stage left on the GPU would crash
    workers = max((os.cpu_count() or 1) - 1, 1)
    return iter(DataLoader(_Examples(make, seed), None, num_workers=workers, prefetch_factor=2, in_order=False))


class Pool:
    """Starts with `count` examples. It has room for those alone if it is `fixed`, and else for as many as will fit."""

    def __init__(
        self, supply: Iterator[Sequence[Tensor]], count: int, device: torch.device, fixed: bool = False
    ) -> None:
        first, self.device, self.added = next(supply), device, 0
        room = GPU_SHARE * torch.cuda.mem_get_info()[0] if device.type == "cuda" else CPU_BYTES
        self.capacity = count if fixed else int(room // sum(part.nbytes for part in first))
        self.parts = [torch.empty(self.capacity, *part.shape, dtype=part.dtype, device=device) for part in first]
        for example in chain([first], islice(supply, count - 1)):
            self.add(example)

    def add(self, example: Sequence[Tensor]) -> None:
        for stored, part in zip(self.parts, example, strict=True):
            stored[self.added % self.capacity].copy_(part)
        self.added += 1

    def pick(self, count: int) -> Tensor:
        """The places of `count` examples, at random."""
        return torch.randint(min(self.added, self.capacity), (count,)).to(self.device)
