"""What a network declares in order to be trained, and what it is given to learn from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from numpy.random import Generator
from torch import Tensor, nn
from torch.optim import Optimizer

from engines.contract import ArrayCache, Degradation, Dtype, Tunable, no_cache
from engines.imaging.pixels import Size
from engines.training.textures import Levels, Photograph

ExampleT = TypeVar("ExampleT")


class Pair(NamedTuple):
    """A few frames as they have come down to us, and as they should be. Each is [time, row, column, 3]."""

    source: Levels
    truth: Levels  # 1, 2 or 4 times the size
    scanned: Levels  # the truth as a good scan at the source's size would show it
    softness: float  # the source's blur beyond that scan's, as a network would be told it

    @property
    def scale(self) -> int:
        return self.truth.shape[1] // self.source.shape[1]


class Material(Protocol):
    """The user's footage."""

    @property
    def photographs(self) -> Sequence[Photograph]:
        """Its pictures, and a frame of each of its clips."""

    def pair(self, frames: int, random: Generator) -> Pair:
        """Return a pair of at most so many frames, from anywhere in it."""

    def degrade(self, truth: Levels, random: Generator) -> Pair:
        """Return made-up frames with a source that is degraded as the footage's are."""


@dataclass(frozen=True)
class Stage:
    name: str
    steps: int  # by default
    rate: float
    frames: int  # of an example
    pictures: float = 0  # the share of examples that are single pictures
    perceptual: bool = False  # it needs DISTS, and gives up some PSNR for the look
    usual: Literal["always", "on a GPU", "never"] = "always"  # when it runs without being named


@dataclass(frozen=True)
class Setup:
    """What a lesson is loaded with."""

    weights: Path | None  # to start from; None is from nothing
    options: Any  # the model's
    device: str = "cpu"
    dtype: Dtype = "float32"  # of what does not learn
    rank: int = 0  # of the LoRA; at 0 the whole network learns
    dists: Callable[[Tensor, Tensor], Tensor] | None = None  # of two batches in 0..1; given for a perceptual stage
    cached: ArrayCache = no_cache
    accessories: Mapping[str, Path] = field(default_factory=dict)


@dataclass(frozen=True)
class Lesson(Generic[ExampleT]):
    """A network that is ready to learn. All chance comes from the generators and torch's, so a run can be repeated."""

    network: nn.Module  # those of its parameters that require a gradient learn
    optimizers: Sequence[Optimizer]
    make: Callable[[Stage, Material, Generator], ExampleT]  # it runs in another thread
    loss: Callable[[Stage, Sequence[ExampleT], Generator], Tensor]  # on the latest examples
    save: Callable[[Path], None]  # into an empty folder
    largest_gradient: float = 0.1  # its norm
    falling: float = 0  # the share of a stage, at its end, over which the rate falls to nothing
    reuse: int = 1  # batches to each new example, where making one costs more than learning from it
    held: int = 1  # how many of the latest examples `loss` is given


class Bulk(NamedTuple):
    """A large network's needs at its published size and usual crop. benchmarks/training_memory.py counts them."""

    weights: float  # how many, in all that is loaded
    learning: float  # how many of those learn, without a LoRA
    per_rank: float  # a LoRA's weights
    working: float  # values that are held at the peak of a step


@dataclass(frozen=True)
class Course:
    """The declaration of a network that `sparkui train` can teach."""

    name: str
    title: str
    model: Tunable  # whose weights it starts from and gives, and which is run to score them
    stages: tuple[Stage, ...]
    crop: Size  # of the truth
    degradation: Degradation
    load: Callable[[Setup], Lesson[Any]]
    guided: bool = False  # it is scored with true keyframes at the ends
    rank: int = 0
    bulk: Bulk | None = None  # None for our own small networks, which can also start from nothing and from photographs
