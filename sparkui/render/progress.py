"""How long work reports its progress."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    stage: str  # done and total start afresh with each stage
    done: int
    total: int
    detail: str = ""


Report = Callable[[Progress], None]


def quiet(_: Progress) -> None:
    pass


def counted(items: Iterable[T], stage: str, total: int, report: Report) -> Iterator[T]:
    report(Progress(stage, 0, total))
    for done, item in enumerate(items, start=1):
        yield item
        report(Progress(stage, done, total))
