"""What is left to do of a plan, and how much time and disk that will take."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from math import prod

from rich.filesize import decimal

from sparkui.common.progress import duration, plural
from sparkui.film.detail import known_reduction
from sparkui.film.film import overlap
from sparkui.film.steps import Step
from sparkui.film.storage import free_space, read_limit
from sparkui.render.pace import SHORTEST_TIMING, first_pace, frame_seconds, read_paces, step_seconds
from sparkui.render.plan import Plan, ShotPlan
from sparkui.render.segment import Segment

LOADING = 3  # seconds, for torch and the weights
BYTES_A_PIXEL = {False: 1.7, True: 5.0}  # of a cached frame, by whether the film is deep


@dataclass(frozen=True)
class WorkItem:
    shot: ShotPlan
    target: Step | Segment

    @property
    def count(self) -> int:
        """A segment's frames, or 1 for a step."""
        return len(self.target.frames) if isinstance(self.target, Segment) else 1

    @property
    def stage(self) -> str:
        """The name under which the pace of such work is kept."""
        if not isinstance(self.target, Segment):
            return f"upscaling {self.target.amount:g}" if self.target.stage == "upscaling" else self.target.stage
        return self.shot.config.resolved.engine.name + " with keyframes" * bool(self.target.keyframes)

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
            return (
                "Only regions are left to follow." if self.seconds is None else f"About {duration(self.seconds)} to go."
            )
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


def estimate(plan: Plan, work: list[WorkItem], export_size: int = 0, encoding: float = 0) -> Estimate:
    """Estimate the time and disk that `work` takes, with any export: its size, and its reference seconds to encode."""
    pixels, segments = prod(plan.size), [item.target for item in work if isinstance(item.target, Segment)]
    pictures = sum(len(segment.frames) for segment in segments) + len(work) - len(segments)
    lossless, limit, refusal = BYTES_A_PIXEL[plan.film.source.deep], read_limit(), ""
    size = int(pictures * pixels * lossless)
    if export_size:  # segments may be evicted on the way
        size = min(size, limit) + export_size
    elif segments and (whole := int(len(plan.frames) * pixels * lossless)) > limit:
        refusal = (
            f"The result would take about {decimal(whole, precision=0)}, and the cache's limit is {decimal(limit)}. "
            "Export it, which works in parts; or mark a part with In and Out, or raise the limit."
        )
    runs = [overlap(segment.frames, plan.frames) for segment in segments]
    frames = sum(map(len, runs)) - sum(len(overlap(*neighbors)) for neighbors in pairwise(runs))
    is_known = all(item.shot.config.hardware_plan for item in work if item.is_large)
    seconds = LOADING * bool(work) + Forecast(plan, work, encoding).seconds_left() if is_known else None
    return Estimate(frames, len(plan.frames), seconds, size, free_space(plan.film.cache), refusal)


class Forecast:
    """The time that is left of some work. As each stage is timed, its own pace takes over from the last one known."""

    def __init__(self, plan: Plan, work: list[WorkItem], encoding: float) -> None:
        self._film, self._reduction = plan.film, known_reduction(plan.film, plan.scale)
        self._by_shot: dict[range, float] = {}  # all of a shot's frames cost the same
        frames = sum(len(item.target.frames) for item in work if isinstance(item.target, Segment))
        # The encoder shares the cores with an engine on the CPU, so its time counts as that of their frames.
        self._encoding = encoding / max(frames, len(plan.frames))
        self._left, self._done, self._spent = (defaultdict[str, float](float) for _ in range(3))
        for item in work:
            self._left[item.stage] += self.seconds(item) * item.count
        self._left["encoding"] = encoding - self._encoding * frames
        large, known = {item.stage for item in work if item.is_large}, read_paces()
        self._paces = {each: 1 if each in large else known.get(each) or first_pace(each, known) for each in self._left}

    def seconds(self, item: WorkItem) -> float:
        """Return the reference seconds of a step, or of one frame of a segment."""
        if not isinstance(item.target, Segment):
            return step_seconds(item.target, self._film, self._reduction)
        if (shot := item.shot.frames) not in self._by_shot:
            self._by_shot[shot] = frame_seconds(item.target, self._film, self._reduction)
        return self._by_shot[shot] + self._encoding * (not item.is_large)

    def advance(self, stage: str, done: float, spent: float | None) -> None:
        """Note that so many reference seconds of a stage have been done, in so many real ones if that is known."""
        self._left[stage] -= done
        if spent is not None:
            self._done[stage] += done
            self._spent[stage] += spent

    def seconds_left(self) -> float:
        return sum(max(left, 0) * self._pace(stage) for stage, left in self._left.items())

    def measured(self) -> dict[str, float]:
        """Return the paces of the stages that have run for long enough to tell."""
        return {
            each: self._pace(each) for each, done in self._done.items() if done and self._spent[each] > SHORTEST_TIMING
        }

    def _pace(self, stage: str) -> float:
        before = self._paces.get(stage, 1)
        return (self._spent[stage] + SHORTEST_TIMING) / (self._done[stage] + SHORTEST_TIMING / before)
