"""One step of learning, and how its rate changes. Training takes such steps, and so does fitting Lite to a shot."""

from collections.abc import Iterable
from dataclasses import dataclass

from torch.optim import Optimizer


@dataclass(frozen=True)
class Schedule:
    rate: float
    steps: int
    warm_up: int  # steps
    falling: float = 0  # the share of the steps, at the end, over which the rate falls to nothing

    def at(self, step: int) -> float:
        left = (1 - step / self.steps) / self.falling if self.falling else 1
        return self.rate * min((step + 1) / self.warm_up, 1, left)


def descend(optimizers: Iterable[Optimizer], rate: float) -> None:
    """Follow the gradients that have been gathered, and forget them."""
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()
        optimizer.zero_grad()
