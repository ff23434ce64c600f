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
from sparkui.render.plan import Plan, Segment, ShotPlan, overlap
from sparkui.render.progress import duration, some
from sparkui.render.storage import free_space, read_limit

STEP_COST = 3  # making a keyframe takes about as long as Lite takes for this many frames
SOURCE_COST = 12  # Lite's networks run at the source's size, so a pixel of it costs this many of the result
FIRST_PACE = 0.13e-6  # Lite's seconds for a pixel of the result, on two cores; used until it has been timed here
SHORTEST_TIMING = 5  # seconds; less is mostly loading
BYTES_A_PIXEL = {False: 1.7, True: 5.0}  # of a cached frame, by whether the film is deep


@dataclass(frozen=True)
class Chore:
    shot: ShotPlan
    item: Step | Segment

    @property
    def cost(self) -> int:
        """In frames."""
        return len(self.item.frames) if isinstance(self.item, Segment) else STEP_COST

    @property
    def is_large(self) -> bool:
        return isinstance(self.item, Segment) and self.shot.treatment.is_large


@dataclass(frozen=True)
class Estimate:
    frames: int
    of: int  # frames, with those that are rendered already
    seconds: float | None  # None if a large engine has yet to measure the hardware
    size: int  # in bytes
    free: int
    refusal: str  # why it cannot be done

    def __str__(self) -> str:
        frames = f"{self.frames:,} of " * (self.frames < self.of) + some(self.of, "frame")
        time = "" if self.seconds is None else f"about {duration(self.seconds)} and "
        short = f", but only {decimal(self.free)} is free" if self.size > self.free else ""
        return f"{frames} to render: {time}{decimal(self.size, precision=0)} of disk{short}."


def pending(plan: Plan) -> list[Chore]:
    cached = plan.film.listing("segments") | plan.film.listing("keyframes")
    chores: dict[str, Chore] = {}
    for shot in plan.shots:
        items: list[Step | Segment] = [*shot.steps, *shot.segments]
        chores |= {item.path.name: Chore(shot, item) for item in items}
    return [chore for name, chore in chores.items() if name not in cached]


def estimate(plan: Plan, chores: list[Chore], encoding: Encoding | None = None) -> Estimate:
    pixels, segments = prod(plan.size), [chore.item for chore in chores if isinstance(chore.item, Segment)]
    pictures = sum(len(segment.frames) for segment in segments) + len(chores) - len(segments)
    lossless, limit, refusal = BYTES_A_PIXEL[plan.film.source.deep], read_limit(), ""
    size = int(pictures * pixels * lossless)
    if encoding:  # its parts and the joined film are on the disk together
        each = encoding.codec.bytes_a_pixel if encoding.codec else lossless
        size = min(size, limit) + int(2 * len(plan.frames) * pixels * each)
    elif segments and (whole := int(len(plan.frames) * pixels * lossless)) > limit:
        refusal = (
            f"The result would take about {decimal(whole, precision=0)}, and the cache's limit is {decimal(limit)}. "
            "Export it, which works in parts; or mark a part with In and Out, or raise the limit."
        )
    runs = [overlap(segment.frames, plan.frames) for segment in segments]
    frames = sum(map(len, runs)) - sum(len(overlap(*neighbors)) for neighbors in pairwise(runs))
    return Estimate(frames, len(plan.frames), _seconds(plan, chores), size, free_space(plan.film.cache), refusal)


def learn_pace(plan: Plan, chores: list[Chore], seconds: float) -> None:
    """Not from a preview's box, whose keyframes are made at the size of the whole frame."""
    is_lite = all(each.choice.engine is LITE for each in plan.treatments)
    if chores and is_lite and seconds > SHORTEST_TIMING and not plan.film.source.preparation.box:
        write_atomically(_pace_file(), repr(seconds / _pixels(plan, chores)).encode())


def _seconds(plan: Plan, chores: list[Chore]) -> float | None:
    pace = read_cached(_pace_file(), float) or FIRST_PACE
    seconds = pace * _pixels(plan, [chore for chore in chores if not chore.is_large])
    for chore in (chore for chore in chores if chore.is_large):
        if not chore.shot.treatment.fit:
            return None
        seconds += chore.cost * chore.shot.treatment.fit.seconds_per_frame
    return seconds


def _pixels(plan: Plan, chores: list[Chore]) -> int:
    return sum(chore.cost for chore in chores) * (prod(plan.size) + SOURCE_COST * prod(plan.film.source.size))


def _pace_file() -> Path:
    return home() / "cache/lite-pace"
