"""Render a take: do whatever work of its plan is not in the cache yet."""

import gc
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

from engines.contract import Restore
from engines.errors import OutOfMemory, UserError
from engines.pixels import Picture
from sparkui.project.takes import Take
from sparkui.render.budget import measure_budget, read_budget, save_budget
from sparkui.render.estimate import estimate, is_large, learn_pace, pending
from sparkui.render.film import Film
from sparkui.render.plan import Plan, Segment, Treatment, make_plan
from sparkui.render.preview import Preview, plan_preview
from sparkui.render.progress import Progress, Report
from sparkui.render.segments import SegmentWriter, restore_segment

SHRINK = 0.75
LEAST_MEMORY = 2**20


@dataclass
class Loader:
    """Holds one engine at a time. A caller that keeps it from one render to the next saves loading the weights."""

    key: object = None
    restore: Restore | None = None

    def holds(self, treatment: Treatment) -> bool:
        return self.key == self._key(treatment)

    def load(self, treatment: Treatment) -> Restore:
        if not (self.restore and self.holds(treatment)):
            self.release()
            self.key, self.restore = self._key(treatment), treatment.choice.engine.load(treatment.choice.setup)
        return self.restore

    def release(self) -> None:
        if self.restore:
            self.key = self.restore = None
            gc.collect()  # one engine's networks must be gone before others load

    @staticmethod
    def _key(treatment: Treatment) -> object:
        setup = treatment.choice.setup
        return treatment.choice.key, setup.options, setup.size, setup.scale, setup.dtype, setup.hardware


def render(
    film: Film, take: Take, report: Report, preview: Preview | None = None, loader: Loader | None = None
) -> Plan:
    def planned() -> Plan:
        return plan_preview(film, take, preview) if preview else make_plan(film, take)

    loader, preface = loader or Loader(), ""
    if not (plan := _without_measuring(film, planned, loader)):
        loader.release()
        measure_budget(film, take.settings.dtype)
        plan = planned()
    while True:
        with suppress(OutOfMemory):
            _do_work(plan, loader, report, preface)
            return plan
        loader.release()
        plan, preface = _smaller(plan, planned), "Memory ran out, so trying a smaller plan. "


def _without_measuring(film: Film, planned: Callable[[], Plan], loader: Loader) -> Plan | None:
    """The plan, unless a large engine has to be loaded. So a finished film exports however little memory is free."""
    try:
        plan = planned()
    except UserError:
        if read_budget(film):  # which may be what it failed on
            return None
        raise
    segments = [chore.item for chore in pending(plan) if isinstance(chore.item, Segment)]
    return None if any(is_large(each) and not loader.holds(each.treatment) for each in segments) else plan


def _smaller(failed: Plan, planned: Callable[[], Plan]) -> Plan:
    """Cut the budget until the plan changes. Planning raises an error of its own once nothing fits."""
    budget, fits = read_budget(failed.film), [treatment.fit for treatment in failed.treatments]
    while budget and budget.memory > LEAST_MEMORY:
        save_budget(failed.film, budget := replace(budget, memory=int(SHRINK * budget.memory)))
        plan = planned()
        if [treatment.fit for treatment in plan.treatments] != fits:
            return plan
    remedy = "Leave out --raw" if failed.treatments[0].settings.raw else "Close other programs"
    raise UserError(f"The engine ran out of memory at {failed.size}. {remedy}, or lower the scale.")


def _do_work(plan: Plan, loader: Loader, report: Report, preface: str) -> None:
    chores, began = pending(plan), time.monotonic()
    chores.sort(key=lambda chore: plan.shots[chore.shot - 1].treatment.choice.key)  # so that no engine is loaded twice
    summaries = dict.fromkeys(f"Plan: {treatment.fit.summary}." for treatment in plan.treatments if treatment.fit)
    note = preface + " ".join([*summaries, str(estimate(plan, chores)), *plan.notes])
    done, total = 0, sum(chore.cost for chore in chores)

    def advance(amount: int, shot: int) -> None:
        nonlocal done
        done += amount
        report(Progress("Rendering", done, total, f"shot {shot} of {len(plan.shots)}", note))

    def counting(pictures: Iterator[Picture], shot: int) -> Iterator[Picture]:
        for picture in pictures:
            yield picture
            advance(1, shot)

    with ThreadPoolExecutor(1) as thread:
        writer = SegmentWriter(plan, thread)
        for chore in chores:
            advance(0, chore.shot)
            if isinstance(item := chore.item, Segment):
                request, pictures = restore_segment(plan, item, loader.load(item.treatment))
                writer.write(item, request, counting(pictures, chore.shot))
            else:
                item.do()
                advance(chore.cost, chore.shot)
        writer.wait()
    if plan.frames == range(len(plan.film.source)):
        learn_pace(plan, chores, time.monotonic() - began)
