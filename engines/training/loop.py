"""The training loop, on any number of processes. Each step depends only on its number, so a run can be continued."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice
from math import ceil
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from numpy.random import Generator
from torch import Tensor, nn

from engines.errors import UserError
from engines.training.course import Lesson, Material, Stage
from engines.training.descent import Schedule, descend

WARM_UP = 100  # steps, or a tenth of a short stage
FIRST_EXAMPLES = 32  # that are made before the first step, if so many are held
TRIAL_EXAMPLES = 2  # that are used up while steps are timed
EXAMPLES, BATCHES = range(2)  # streams of chance


class _Loss(nn.Module):
    """A lesson as one module, which is what accelerate can share between processes."""

    def __init__(self, lesson: Lesson[Any]) -> None:
        super().__init__()
        self.network, self.loss = lesson.network, lesson.loss

    def forward(self, stage: Stage, examples: Sequence[Any], random: Generator) -> Tensor:
        torch.manual_seed(random.integers(2**63))
        return self.loss(stage, examples, random)


@dataclass(frozen=True)
class Trainer:
    lesson: Lesson[Any]
    material: Material
    accelerator: Accelerator
    batches: int = 1  # that each process adds up for a step
    seed: int = 0

    def steps(self, stage: Stage, start: int = 0, ahead: int | None = None) -> Iterator[float]:
        """Take a stage's steps from `start` on, with `ahead` examples made first, and yield the loss after each."""
        lesson, accelerator = self.lesson, self.accelerator
        schedule = Schedule(stage.rate, stage.steps, min(WARM_UP, stage.steps // 10 + 1), lesson.falling)
        with closing(self._held_examples(stage, start * self.batches, ahead or FIRST_EXAMPLES)) as supply:
            for step in range(start, stage.steps):
                total = torch.zeros((), device=accelerator.device)
                for number in range(step * self.batches, (step + 1) * self.batches):
                    with accelerator.no_sync(self._loss) if (number + 1) % self.batches else nullcontext():
                        loss = self._loss(stage, next(supply), self._random(stage, BATCHES, number)) / self.batches
                        accelerator.backward(loss)
                    total += loss.detach()
                if not nn.utils.clip_grad_norm_(self._learning.values(), lesson.largest_gradient).isfinite():
                    raise UserError(f"Training broke down at step {step + 1:,}. Start again with a lower --rate.")
                descend(lesson.optimizers, schedule.at(step))
                yield float(accelerator.reduce(total, "mean"))

    def time_step(self, stage: Stage) -> float:
        """Return the seconds that a step will take, by taking a few that learn nothing.

        Their number is fixed, since every process must take as many.
        """
        timed = ceil(TRIAL_EXAMPLES * self.lesson.reuse / self.batches)
        ends = [time.perf_counter() for _ in self.steps(replace(stage, rate=0, steps=1 + timed), ahead=1)]
        for optimizer in self.lesson.optimizers:
            optimizer.state.clear()
        return (ends[-1] - ends[0]) / timed

    def state(self) -> dict[str, Any]:
        """Return all that learning has changed."""
        optimizers = [optimizer.state_dict() for optimizer in self.lesson.optimizers]
        return {"weights": {name: weight.detach() for name, weight in self._learning.items()}, "optimizers": optimizers}

    def load_state(self, state: dict[str, Any]) -> None:
        self.lesson.network.load_state_dict(state["weights"], strict=False)
        for optimizer, saved in zip(self.lesson.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)

    @cached_property
    def _loss(self) -> Any:
        return self.accelerator.prepare(_Loss(self.lesson))

    @cached_property
    def _learning(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.lesson.network.named_parameters() if weight.requires_grad}

    def _random(self, stage: Stage, stream: int, number: int) -> Generator:
        """Return the chance for one of this process's examples or batches. Processes take turns in one sequence."""
        place = number * self.accelerator.num_processes + self.accelerator.process_index
        return np.random.default_rng([self.seed, int(stage.perceptual), stream, place])

    def _held_examples(self, stage: Stage, first_batch: int, ahead: int) -> Any:
        """Yield the latest examples for each batch."""
        lesson, ahead = self.lesson, min(self.lesson.held, ahead)
        made, held = max(first_batch // lesson.reuse + ahead - lesson.held, 0), deque[Any](maxlen=lesson.held)
        supply = _in_threads(lambda at: lesson.make(stage, self.material, self._random(stage, EXAMPLES, at)), made)
        with closing(supply):
            for batch in count(first_batch):
                held.extend(islice(supply, (wanted := batch // lesson.reuse + ahead) - made))
                made = wanted
                yield list(held)


def _in_threads(make: Callable[[int], Any], first: int) -> Any:
    """Yield what `make` gives for each number from `first` on, while the next few are being made."""
    with ThreadPoolExecutor(_threads()) as pool:
        coming = deque(pool.submit(make, first + number) for number in range(_threads()))
        for number in count(first + len(coming)):
            coming.append(pool.submit(make, number))
            yield coming.popleft().result()


def _threads() -> int:
    return min(max(torch.get_num_threads() - 1, 1), 8)
