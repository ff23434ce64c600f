"""What is left to do of a plan, and how much time and disk that will take."""

from dataclasses import dataclass
from itertools import pairwise
from math import prod
from pathlib import Path

from rich.filesize import decimal

from engines.lite import LITE
from sparkui.common.files import home, read_cached, write_atomically
from sparkui.common.progress import duration, plural
from sparkui.film.film import overlap
from sparkui.film.steps import Step
from sparkui.film.storage import free_space, read_limit
from sparkui.render.plan import Plan, ShotPlan
from sparkui.render.segment import Segment

STEP_COST = 3  # making a keyframe takes about as long as Lite takes for this many frames
SOURCE_COST = 12  # Lite's networks run at the source's size, so a pixel of it costs this many of the result
FIRST_PACE = 0.13e-6  # Lite's seconds for a pixel of the result, on two cores; used until it has been timed here
SHORTEST_TIMING = 5  # seconds; less is mostly loading
BYTES_A_PIXEL = {False: 1.7, True: 5.0}  # of a cached frame, by whether the film is deep


@dataclass(frozen=True)
class WorkItem:
    shot: ShotPlan
    target: Step | Segment

    @property
    def cost(self) -> int:
        """The time that it takes, counted in Lite's frames."""
        return len(self.target.frames) if isinstance(self.target, Segment) else STEP_COST

    @property
    def is_large(self) -> bool:
        return isinstance(self.target, Segment) and self.shot.config.is_large


@dataclass(frozen=True)
class Estimate:
    frames: int
    of: int  # frames, with those that are rendered already
    seconds: float | None  # None if a large engine has yet to measure the hardware
    size: int  # in bytes
    free: int
    refusal: str  # why it cannot be done

    def __str__(self) -> str:
        if not self.frames:
            return "Only regions are left to follow."
        frames = f"{self.frames:,} of " * (self.frames < self.of) + plural(self.of, "frame")
        time = "" if self.seconds is None else f"about {duration(self.seconds)} and "
        short = f", but only {decimal(self.free)} is free" if self.size > self.free else ""
        return f"{frames} to render: {time}{decimal(self.size, precision=0)} of disk{short}."


def pending(plan: Plan) -> list[WorkItem]:
    cached = plan.film.listing("segments", "keyframes", "tracks")
    work: dict[str, WorkItem] = {}
    for shot in plan.shots:
        items: list[Step | Segment] = [*shot.steps, *shot.segments]
        work |= {item.path.name: WorkItem(shot, item) for item in items}
    return [item for name, item in work.items() if name not in cached]


def estimate(plan: Plan, work: list[WorkItem], export_size: int = 0) -> Estimate:
    """Estimate the time and disk that `work` takes. With an `export_size`, segments may be evicted on the way."""
    pixels, segments = prod(plan.size), [item.target for item in work if isinstance(item.target, Segment)]
    pictures = sum(len(segment.frames) for segment in segments) + len(work) - len(segments)
    lossless, limit, refusal = BYTES_A_PIXEL[plan.film.source.deep], read_limit(), ""
    size = int(pictures * pixels * lossless)
    if export_size:
        size = min(size, limit) + export_size
    elif segments and (whole := int(len(plan.frames) * pixels * lossless)) > limit:
        refusal = (
            f"The result would take about {decimal(whole, precision=0)}, and the cache's limit is {decimal(limit)}. "
            "Export it, which works in parts; or mark a part with In and Out, or raise the limit."
        )
    runs = [overlap(segment.frames, plan.frames) for segment in segments]
    frames = sum(map(len, runs)) - sum(len(overlap(*neighbors)) for neighbors in pairwise(runs))
    return Estimate(frames, len(plan.frames), _seconds(plan, work), size, free_space(plan.film.cache), refusal)


def record_speed(plan: Plan, work: list[WorkItem], seconds: float) -> None:
    """Save Lite's speed for later estimates. A preview's box does not count, as its keyframes are full-size."""
    is_lite = all(each.resolved.engine is LITE for each in plan.configs)
    if work and is_lite and seconds > SHORTEST_TIMING and not plan.film.source.transform.box:
        write_atomically(_pace_file(), repr(seconds / _pixels(plan, work)).encode())


def _seconds(plan: Plan, work: list[WorkItem]) -> float | None:
    pace = read_cached(_pace_file(), float) or FIRST_PACE
    seconds = pace * _pixels(plan, [item for item in work if not item.is_large])
    for item in (item for item in work if item.is_large):
        if not item.shot.config.hardware_plan:
            return None
        seconds += item.cost * item.shot.config.hardware_plan.seconds_per_frame
    return seconds


def _pixels(plan: Plan, work: list[WorkItem]) -> int:
    return sum(item.cost for item in work) * (prod(plan.size) + SOURCE_COST * prod(plan.film.source.size))


def _pace_file() -> Path:
    return home() / "cache/lite-pace"
