"""Train networks side by side until the time is up."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from threading import Event, Thread

import torch
from torch import Tensor, nn

from engines.layers import channels_last
from training.optimizer import Optimizer
from training.pool import Pool

WARM_UP = 200  # steps
REPORTS = 5
CHECKS = 4  # batches to a score


@dataclass(frozen=True)
class Lesson:
    name: str
    network: nn.Module
    rate: float
    judge: Callable[[Pool], tuple[Tensor, Tensor]]  # the loss on a random batch, and its gain in dB over a baseline


class _Learner:
    """On a GPU, a step is one CUDA graph on a stream of its own, so that small kernels fill the gaps of large ones."""

    def __init__(self, lesson: Lesson, pool: Pool) -> None:
        self.lesson, self.pool, self.steps = lesson, pool, 0
        self.device = pool.filled.device
        self.optimizer = Optimizer(channels_last(lesson.network.to(self.device)))
        self.graph: torch.cuda.CUDAGraph | None = None
        self.stream = torch.cuda.Stream() if self.device.type == "cuda" else None  # type: ignore[no-untyped-call]
        if self.stream is not None:
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                for _ in range(3):  # at a rate of 0, to let cuDNN choose its kernels
                    self._learn()
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph, stream=self.stream):
                self._learn()

    def step(self, remaining: float) -> None:
        """Start a step, unless the last is still running. The rate falls with the `remaining` share of the time."""
        if self.stream is not None and not self.stream.query():
            return
        self.steps += 1
        rate = self.lesson.rate * min(self.steps / WARM_UP, remaining)
        if self.graph is None:
            self.optimizer.rate.fill_(rate)
            self._learn()
        else:
            with torch.cuda.stream(self.stream):
                self.optimizer.rate.fill_(rate)
                self.graph.replay()

    def report(self, held_out: Pool) -> None:
        if self.stream is not None:
            self.stream.synchronize()
        with torch.no_grad():
            seen, unseen = (
                sum(float(self._judge(pool)[1]) for _ in range(CHECKS)) / CHECKS for pool in (self.pool, held_out)
            )
        print(f"  {self.lesson.name}: {self.steps} steps, {seen:+.2f} dB, {unseen:+.2f} dB held out", flush=True)
        if not all(weight.isfinite().all() for weight in self.optimizer.parameters):
            raise SystemExit(f"Training diverged in the {self.lesson.name}. The files are as of the last report.")

    def _learn(self) -> None:
        self.optimizer.step(self._judge(self.pool)[0])

    def _judge(self, pool: Pool) -> tuple[Tensor, Tensor]:
        with torch.autocast("cuda", torch.bfloat16, enabled=self.stream is not None, cache_enabled=False):
            return self.lesson.judge(pool)


def train(
    lessons: Sequence[Lesson], supply: Iterator[Sequence[Tensor]], held_out: Pool, seconds: float
) -> Iterator[None]:
    """Pauses after each report, the last of which is the end, for the caller to save the weights."""
    torch.backends.cudnn.benchmark = True
    pool, done = Pool(next(supply), held_out.filled.device), Event()
    learners = [_Learner(lesson, pool) for lesson in lessons]
    for _ in range(held_out.capacity):  # enough that the first steps do not learn a few by heart
        pool.add(next(supply))

    def feed() -> None:
        while not done.is_set():
            pool.add(next(supply))

    feeder = Thread(target=feed, daemon=True)
    feeder.start()
    began = time.monotonic()
    try:
        for report in range(1, REPORTS + 1):
            while (elapsed := time.monotonic() - began) < seconds * report / REPORTS:
                for learner in learners:
                    learner.step(1 - elapsed / seconds)
                time.sleep(0.0002)  # lets the feeder run
            if not feeder.is_alive():
                raise SystemExit("Making examples failed, with the error above.")
            print(f"{elapsed:.0f} s, {pool.added} examples", flush=True)
            for learner in learners:
                learner.report(held_out)
            yield
    finally:
        done.set()
        feeder.join()
