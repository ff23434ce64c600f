"""Keep recent examples on the device while other processes make more.

A GPU takes examples many times as fast as CPUs can make them, so each is used several times, in different crops.
"""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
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
    def __init__(self, first: Sequence[Tensor], device: torch.device, capacity: int | None = None) -> None:
        room = GPU_SHARE * torch.cuda.mem_get_info()[0] if device.type == "cuda" else CPU_BYTES
        self.capacity = capacity or int(room // sum(part.nbytes for part in first))
        self.parts = [torch.empty(self.capacity, *part.shape, dtype=part.dtype, device=device) for part in first]
        self.added = 0
        self.filled = torch.zeros((), device=device)  # a tensor, so that a CUDA graph sees it grow
        self.add(first)

    def add(self, example: Sequence[Tensor]) -> None:
        for stored, part in zip(self.parts, example, strict=True):
            stored[self.added % self.capacity].copy_(part)
        self.added += 1
        self.filled.fill_(min(self.added, self.capacity))

    def pick(self, count: int) -> Tensor:
        """The places of `count` examples, at random."""
        return (torch.rand(count, device=self.filled.device) * (self.filled - 0.01)).long()
