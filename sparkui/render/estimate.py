"""What is left to do of a plan, and how much time and disk that will take."""

import shutil
from dataclasses import dataclass
from math import prod
from pathlib import Path

from rich.filesize import decimal

from sparkui.files import home, write_atomically
from sparkui.render.keyframes.steps import Step
from sparkui.render.plan import Plan, Segment
from sparkui.render.progress import duration, some

STEP_COST = 3  # making a keyframe takes about as long as Lite takes for this many frames
FIRST_PACE = 0.3e-6  # Lite's seconds for a pixel of the result, on two cores; used until it has been timed here
SHORTEST_TIMING = 5  # seconds; less is mostly loading
BYTES_A_PIXEL = {False: 1.7, True: 5.0}  # of a cached frame, by whether the film is deep


@dataclass(frozen=True)
class Chore:
    shot: int  # from 1
    item: Step | Segment

    @property
    def cost(self) -> int:
        """In frames."""
        return len(self.item.frames) if isinstance(self.item, Segment) else STEP_COST


@dataclass(frozen=True)
class Estimate:
    frames: int
    seconds: float | None  # None if a large engine has yet to measure the hardware
    size: int  # in bytes
    free: int

    def __str__(self) -> str:
        time = "" if self.seconds is None else f"about {duration(self.seconds)} and "
        short = f", but only {decimal(self.free)} is free" if self.size > self.free else ""
        return f"{some(self.frames, 'frame')} to render: {time}{decimal(self.size, precision=0)} of disk{short}."


def pending(plan: Plan) -> list[Chore]:
    cached = plan.film.listing("segments") | plan.film.listing("keyframes")
    chores: dict[str, Chore] = {}
    for number, shot in enumerate(plan.shots, start=1):
        items: list[Step | Segment] = [*shot.steps, *shot.segments]
        chores |= {item.path.name: Chore(number, item) for item in items}
    return [chore for name, chore in chores.items() if name not in cached]


def estimate(plan: Plan, chores: list[Chore]) -> Estimate:
    pixels, segments = prod(plan.size), [chore.item for chore in chores if isinstance(chore.item, Segment)]
    pace = pixels * _pace()
    seconds: float | None = pace * sum(chore.cost for chore in chores if not is_large(chore.item))
    for segment in filter(is_large, segments):
        fit = segment.treatment.fit
        seconds = seconds + len(segment.frames) * fit.seconds_per_frame if fit and seconds is not None else None
    pictures = sum(len(segment.frames) for segment in segments) + len(chores) - len(segments)
    return Estimate(
        frames=len({frame for segment in segments for frame in segment.frames}),
        seconds=seconds,
        size=int(pictures * pixels * BYTES_A_PIXEL[plan.film.source.deep]),
        free=shutil.disk_usage(next(folder for folder in plan.film.cache.parents if folder.exists())).free,
    )


def is_large(item: Step | Segment) -> bool:
    """It is for an engine that plans its memory, and so estimates its own time."""
    return isinstance(item, Segment) and bool(item.treatment.choice.engine.fit)


def learn_pace(plan: Plan, chores: list[Chore], seconds: float) -> None:
    if seconds > SHORTEST_TIMING and not any(is_large(chore.item) for chore in chores):
        pace = seconds / sum(chore.cost for chore in chores) / prod(plan.size)
        write_atomically(_pace_file(), repr(pace).encode())


def _pace() -> float:
    return float(_pace_file().read_bytes()) if _pace_file().exists() else FIRST_PACE


def _pace_file() -> Path:
    return home() / "cache/pace"
