"""What is left to do of a plan, and how much time and disk that will take."""

from dataclasses import dataclass
from itertools import pairwise
from math import prod
from pathlib import Path

from rich.filesize import decimal

from engines.lite import LITE
from sparkui.files import home, read_cached, write_atomically
from sparkui.render.export.parts import Encoding
from sparkui.render.keyframes.steps import Step
from sparkui.render.plan import Plan, Segment, overlap
from sparkui.render.progress import duration, some
from sparkui.render.storage import free_space, read_limit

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
    refusal: str  # why it cannot be done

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


def estimate(plan: Plan, chores: list[Chore], encoding: Encoding | None = None) -> Estimate:
    pixels, segments = prod(plan.size), [chore.item for chore in chores if isinstance(chore.item, Segment)]
    pace = pixels * _pace()
    seconds: float | None = pace * sum(chore.cost for chore in chores if not is_large(chore.item))
    for segment in filter(is_large, segments):
        fit = segment.treatment.fit
        seconds = seconds + len(segment.frames) * fit.seconds_per_frame if fit and seconds is not None else None
    pictures = sum(len(segment.frames) for segment in segments) + len(chores) - len(segments)
    lossless, limit, refusal = BYTES_A_PIXEL[plan.film.source.deep], read_limit(), ""
    size = int(pictures * pixels * lossless)
    if encoding:  # its parts and the joined film are on the disk together
        each = encoding.codec.bytes_a_pixel if encoding.codec else lossless
        size = min(size, limit) + int(2 * len(plan.frames) * pixels * each)
    elif segments and (whole := int(len(plan.frames) * pixels * lossless)) > limit:
        refusal = (
            f"The result would take about {decimal(whole, precision=0)}, and the cache's limit is {decimal(limit)}. "
            "Export it, which works in parts; or trim it, or raise the limit."
        )
    frames = sum(len(segment.frames) for segment in segments)
    frames -= sum(len(overlap(one.frames, other.frames)) for one, other in pairwise(segments))
    return Estimate(frames, seconds, size, free_space(plan.film.cache), refusal)


def is_large(item: Step | Segment) -> bool:
    return isinstance(item, Segment) and item.treatment.is_large


def learn_pace(plan: Plan, chores: list[Chore], seconds: float) -> None:
    if chores and seconds > SHORTEST_TIMING and all(each.choice.engine is LITE for each in plan.treatments):
        pace = seconds / sum(chore.cost for chore in chores) / prod(plan.size)
        write_atomically(_pace_file(), repr(pace).encode())


def _pace() -> float:
    return read_cached(_pace_file(), float) or FIRST_PACE


def _pace_file() -> Path:
    return home() / "cache/pace"
