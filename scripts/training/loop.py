"""Train a network until the time is up."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import torch
from numpy.random import Generator
from torch import Tensor, nn

from engines.runtime.devices import cpu_dtype
from engines.runtime.layers import channels_last
from training.optimizer import Optimizer
from training.pool import Example, Pool
from training.textures import Photograph

WARM_UP = 100  # steps
REPORTS = 10


@dataclass(frozen=True)
class Lesson:
    network: nn.Module
    make: Callable[[list[Photograph], Generator], Iterator[Example]]
    judge: Callable[[Pool], tuple[Tensor, Tensor]]  # the loss on a random batch, and its gain in dB over a baseline
    rate: float
    reuse: int  # steps to each new example, since making one costs more than learning from it


def train(lesson: Lesson, supply: Iterator[Sequence[Tensor]], held_out: Pool, seconds: float) -> Iterator[None]:
    """Pauses after each report, the last of which is the end, for the caller to save the weights."""
    device = held_out.device
    pool, optimizer = Pool(supply, held_out.capacity, device), Optimizer(channels_last(lesson.network.to(device)))

    def judge(examples: Pool) -> tuple[Tensor, Tensor]:
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda" or cpu_dtype() == "bfloat16"):
            return lesson.judge(examples)

    began, steps = time.monotonic(), 0
    for report in range(1, REPORTS + 1):
        while (elapsed := time.monotonic() - began) < seconds * report / REPORTS:
            steps += 1
            optimizer.step(judge(pool)[0], lesson.rate * min(steps / WARM_UP, 1 - elapsed / seconds))
            if steps % lesson.reuse == 0:
                pool.add(next(supply))
        with torch.no_grad(), torch.random.fork_rng([]):
            torch.manual_seed(0)  # the same pieces every time, so that reports can be compared
            gain = fmean(float(judge(held_out)[1]) for _ in range(held_out.capacity // 2 + 1))
        print(f"{elapsed:.0f} s, {steps} steps, {pool.added} examples: {gain:+.2f} dB held out", flush=True)
        if not all(weight.isfinite().all() for weight in optimizer.parameters):
            raise SystemExit("Training diverged. The file is as of the last report.")
        yield


def distance(errors: Tensor) -> Tensor:
    """Each picture's root mean square. Unlike the square itself, it lets nearly clean pictures count too."""
    return (errors.square().mean(dim=(1, 2, 3)) + 1e-5).sqrt()
