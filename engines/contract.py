"""What an engine or an upscaler declares, and how it is called.

Declarations import no torch: listing engines, drawing their controls and planning a render stay instant.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from engines.pixels import Picture

SCALES = (1, 2, 3, 4)
Dtype = Literal["float32", "bfloat16", "float16"]


class Options(BaseModel):
    """An engine's own settings. Each field becomes an `--option`, a control, and part of the cache key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


OptionsT = TypeVar("OptionsT", bound=Options)


@dataclass(frozen=True)
class Request:
    """One segment's worth of work."""

    frames: Sequence[Picture]
    keyframes: Mapping[int, Picture]  # by position in `frames`, at the result's size
    scale: int
    guidance: float


Restore = Callable[[Request], Iterator[Picture]]
"""Yields one picture for each frame, in order, at `scale` times its size. Values may stray outside 0..1."""

Upscale = Callable[[Picture, int], Picture]
"""Restores one picture at the given scale."""


@dataclass(frozen=True)
class Setup(Generic[OptionsT]):
    """What stays the same for every segment of a render."""

    weights: Path
    options: OptionsT
    dtype: Dtype | None = None  # None leaves it to the engine
    raw: bool = False  # the model as published, with nothing of ours added


@dataclass(frozen=True)
class Spans:
    """Segments run from one keyframe to the next."""

    length: int  # at most this many frames, both ends included


@dataclass(frozen=True)
class Windows:
    """Segments lie on a fixed grid in each shot, wherever the keyframes are."""

    length: int
    overlap: int
    slot: int  # this many frames share one place for a keyframe


@dataclass(frozen=True)
class Weights:
    licence: str
    remedy: str  # a sentence that tells the user how to get them
    files: Callable[[Path], list[Path]]  # lists the files at a location; raises UserError if they are not these weights
    bundled: Path | None = None


@dataclass(frozen=True)
class Engine(Generic[OptionsT]):
    name: str
    title: str
    guided: bool
    segments: Spans | Windows
    weights: Weights
    options: type[OptionsT]
    dtypes: tuple[Dtype, ...]
    load: Callable[[Setup[OptionsT]], Restore]
    revision: int  # raise it when the same request would give other pixels, to retire cached results


AnyEngine = Engine[Any]


@dataclass(frozen=True)
class Upscaler:
    name: str
    title: str
    weights: Path
    load: Callable[[Path], Upscale]
