"""Do what a plan lacks: make its keyframes' pictures, hand its segments to a renderer, and encode any parts."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from math import prod
from typing import Protocol

from engines.errors import UserError
from sparkui.common.files import discard, is_complete
from sparkui.common.notices import combine
from sparkui.common.progress import Progress, Report
from sparkui.film.detail import find_reduction
from sparkui.film.film import Film
from sparkui.film.storage import claim, evict, mark_used, read_limit
from sparkui.render.estimate import BYTES_A_PIXEL, Forecast, WorkItem, estimate, pending
from sparkui.render.pace import probe_networks, record_paces
from sparkui.render.plan import Plan, ShotPlan
from sparkui.render.renderer import Renderer
from sparkui.render.segment import Segment

EVICTIONS = 20  # in the time that it takes to fill the cache


class Consumer(Protocol):
    """Takes up segments as they are rendered, so that they need not all stay in the cache. An export is one."""

    size: int  # of what it writes, in bytes
    frames: int  # that it has to write
    written: int
    seconds_a_frame: float  # on the reference machine

    def needed(self) -> list[Segment]: ...
    def keep_up(self, next_frame: int, waiting: Callable[[], None]) -> None: ...
    def finish(self, waiting: Callable[[], None]) -> None: ...
    def close(self) -> None: ...


def do_work(whole: Plan, renderer: Renderer, consumer: Consumer | None, report: Report, preface: str) -> None:
    """Make the keyframes and segments that are not in the cache. `preface` goes before the notes on the render."""
    plan = reserve_cache(whole, consumer)
    work = pending(plan)
    if not consumer:  # so that no engine is loaded twice; a consumer needs its segments in the film's order
        work.sort(key=lambda item: item.shot.config.resolved.key)
    if any(item.shot.config.resolved.engine.learner for item in work):
        find_reduction(plan.film, plan.scale)  # these two are for the estimate
        probe_networks()
    size, encoding = (consumer.size, consumer.frames * consumer.seconds_a_frame) if consumer else (0, 0)
    if refusal := (cost := estimate(plan, work, size, encoding)).refusal:
        raise UserError(refusal)
    summaries = dict.fromkeys(f"Plan: {each.hardware_plan.summary}." for each in plan.configs if each.hardware_plan)
    note, total = combine(preface, *summaries, *plan.notes).text, sum(item.count for item in work)
    progress = Progress("Rendering", 0, total, "", note, str(cost), resumable=True)
    meter = _ProgressMeter(report, progress, Forecast(plan, work, encoding))
    with closing(consumer) if consumer else nullcontext():
        renderer.render(plan, _ready_segments(plan, work, consumer, meter), meter.advance)
        if not plan.film.source.transform.box:  # whose keyframes are of the whole frame
            record_paces(meter.forecast.measured())
        if consumer:
            before = consumer.written
            consumer.finish(
                lambda: report(
                    Progress("Encoding", consumer.written - before, consumer.frames - before, resumable=True)
                )
            )
            claim(plan.film.cache, ())
    if work or consumer:
        evict(plan.film.cache)


def reserve_cache(plan: Plan, consumer: Consumer | None) -> Plan:
    """Claim the cached work that is needed, and discard what is damaged. Return the plan, cut to what is needed."""
    if consumer:
        wanted = {segment.path for segment in consumer.needed()}
        plan = plan.with_only(lambda segment: segment.path in wanted)
    _claim(plan.film, plan.segments)
    # A segment's frames have checksums of their own, which are checked as they are read.
    for segment in (each for each in plan.segments if each.path.exists() and not is_complete(each.path)):
        discard(segment.path)
    for shot in plan.shots:
        _discard_damaged_steps(shot)
    mark_used(segment.path for segment in plan.segments)
    return plan


def _discard_damaged_steps(shot: ShotPlan) -> None:
    """Discard damaged keyframe pictures. Only those still needed are read, so this costs less than the render."""
    wanted = {file for segment in shot.segments if not segment.path.exists() for file in segment.inputs}
    for step in reversed(shot.steps):
        if step.path in wanted and step.path.exists() and not step.is_intact(step.path):
            discard(step.path)
        if not step.path.exists():
            wanted.update(step.needs)


@dataclass
class _ProgressMeter:
    report: Report
    progress: Progress
    forecast: Forecast
    item: WorkItem | None = None
    shot: str = ""
    last: float | None = None  # when work was last done

    def advance(self, count: int = 0, /, detail: str = "") -> None:
        """Report that so many more frames of a segment are done, or one step."""
        if count and self.item:
            # The time that the first took went mostly into loading, and says nothing of the pace.
            done, now = count * self.forecast.seconds(self.item), time.monotonic()
            self.forecast.advance(self.item.stage, done, None if self.last is None else now - self.last)
            self.last = now
        where, left = f"{self.shot}, {detail}" if detail else self.shot, self.forecast.seconds_left()
        self.progress = replace(self.progress, done=self.progress.done + count, detail=where, seconds_left=left)
        self.report(self.progress)


def _ready_segments(
    plan: Plan, work: list[WorkItem], consumer: Consumer | None, meter: _ProgressMeter
) -> Iterator[Segment]:
    """Yield each segment once its keyframes are made and there is room for it in the cache."""
    film, evicted = plan.film, 0
    between_evictions = read_limit() / EVICTIONS / (prod(plan.size) * BYTES_A_PIXEL[film.source.deep])
    for item in work:
        meter.item, meter.shot = item, plan.name_shot(item.shot)
        meter.advance()
        if not isinstance(item.target, Segment):
            item.target.do()
            meter.advance(1)
            continue
        if consumer:
            consumer.keep_up(item.target.frames.start, meter.advance)
        if meter.progress.done - evicted > between_evictions:
            if consumer:  # what it has taken up already may go
                _claim(film, consumer.needed())
            evict(film.cache)
            evicted = meter.progress.done
        yield item.target


def _claim(film: Film, segments: Iterable[Segment]) -> None:
    claim(film.cache, (path for segment in segments for path in (segment.path, segment.latents)))
