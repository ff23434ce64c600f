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
    note: str = ""  # sentences for the user, repeated for as long as they hold
    estimate: str = ""  # what the stage was expected to take when it began
    seconds_left: float | None = None  # where that is known better than from the share that is done
    resumable: bool = False  # little is lost if the stage is stopped, so an urgent job may go first


Report = Callable[[Progress], None]


def quiet(_: Progress) -> None:
    pass


def with_progress(items: Iterable[T], stage: str, total: int, report: Report, resumable: bool = False) -> Iterator[T]:
    report(Progress(stage, 0, total, resumable=resumable))
    for done, item in enumerate(items, start=1):
        yield item
        report(Progress(stage, done, total, resumable=resumable))


def sub_progress(report: Report, stage: str, detail: str, done: int, total: int) -> Report:
    """Return a reporter for one of `total` equal tasks, `done` of which came before, so that they show as one bar."""

    def reporting(progress: Progress) -> None:
        percent = 100 * progress.done // max(progress.total, 1)
        report(Progress(stage, 100 * done + percent, 100 * total, detail, progress.note))

    return reporting


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.2g} s" if seconds > 0.1 else "0.1 s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
