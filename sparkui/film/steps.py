"""A step: one operation whose result is cached under a name made of all that goes into it, so none is done twice."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sparkui.media.pictures import is_valid_png

StepStage = Literal["upscaling", "retouching", "learning", "carrying", "following", "mixing"]


@dataclass(frozen=True)
class Step:
    path: Path
    needs: tuple[Path, ...]
    write: Callable[[Path], None]
    is_intact: Callable[[Path], bool] = is_valid_png
    stage: StepStage = "mixing"
    amount: float = 1  # of its stage: multiplications for a pixel, frames that are crossed, or steps of learning

    def do(self) -> None:
        self.write(self.path)


def finish(steps: Iterable[Step]) -> Path:
    for step in steps:
        if not step.is_intact(step.path):
            step.do()
    return step.path


def needed_for(steps: Sequence[Step], pictures: Iterable[Path]) -> list[Step]:
    """Return the steps that go into any of `pictures`, in order."""
    wanted = set(pictures)
    for step in reversed(steps):
        if step.path in wanted:
            wanted.update(step.needs)
    return [step for step in steps if step.path in wanted]
