"""Render a take: do whatever work of its plan is not in the cache yet."""

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache

from engines.contract import Upscale, Upscaler
from engines.errors import OutOfMemory, UserError
from engines.pixels import Picture, keep_gray, resize
from engines.propagation import carry
from sparkui.files import write_atomically
from sparkui.media.pictures import encode, read_picture, to_levels
from sparkui.project.document import Settings, Take
from sparkui.render.budget import measure_budget, save_budget
from sparkui.render.derive import Carry, Enlarge, Mix, Step
from sparkui.render.film import Film
from sparkui.render.models import choose_upscaler, resolve_engine
from sparkui.render.plan import Plan, Segment, make_plan
from sparkui.render.preview import Preview, narrow
from sparkui.render.progress import Progress, Report, duration
from sparkui.render.segments import SegmentWriter, restore_segment

STEP_COST = 3  # making a keyframe takes about as long as Lite takes for this many frames
SHRINK = 0.75
LEAST_MEMORY = 2**20


def render(film: Film, shots: Sequence[range], take: Take, report: Report, preview: Preview | None = None) -> Plan:
    def planned() -> Plan:
        plan = make_plan(film, shots, take)
        return narrow(plan, preview) if preview else plan

    if resolve_engine(take.settings.engine)[0].fit:
        with suppress(UserError):  # a finished film must export however little memory is free now
            if not _pending(plan := planned()):
                return plan
        measure_budget(film, take.settings.dtype)
    plan, preface = planned(), ""
    while True:
        with suppress(OutOfMemory):
            _do_work(plan, report, preface)
            return plan
        plan, preface = _smaller(plan, planned), "Memory ran out, so trying a smaller plan. "


def make_picture(film: Film, settings: Settings, step: Step) -> None:
    source, size = film.source, film.source.size.times(settings.scale)
    match step:
        case Enlarge():
            frame = source.frame(step.frame)
            picture = keep_gray(_load_upscaler(choose_upscaler(settings))(frame, settings.scale), frame)
        case Carry():
            frames = list(source.read(range(min(step.origin, step.frame), max(step.origin, step.frame) + 1)))
            onward = frames if step.origin < step.frame else frames[::-1]
            picture = carry(resize(read_picture(step.picture), size), onward, read_picture(step.beneath))
        case Mix():
            picture = read_picture(step.earlier) * (1 - step.share) + read_picture(step.later) * step.share
    write_atomically(step.path, encode(to_levels(picture, source.deep)))


def _smaller(failed: Plan, planned: Callable[[], Plan]) -> Plan:
    """Cut the budget until the plan changes. Planning raises an error of its own once nothing fits."""
    gc.collect()  # the networks that failed must be gone before others load
    budget = failed.choice.setup.hardware
    while budget and budget.memory > LEAST_MEMORY:
        save_budget(failed.film, budget := replace(budget, memory=int(SHRINK * budget.memory)))
        if (plan := planned()).fit != failed.fit:
            return plan
    remedy = "Leave out --raw" if failed.settings.raw else "Close other programs"
    raise UserError(f"{failed.choice.engine.title} ran out of memory at {failed.size}. {remedy}, or lower the scale.")


def _pending(plan: Plan) -> list[tuple[int, Step | Segment]]:
    """Each with the number of its shot."""
    pending = {item.path: (shot, item) for shot, work in enumerate(plan.work, start=1) for item in work}
    return [each for path, each in pending.items() if not path.exists()]


def _do_work(plan: Plan, report: Report, preface: str) -> None:
    pending, step_cost = _pending(plan), 0 if plan.fit else STEP_COST  # beside a large engine, steps take no time
    total = sum(len(item.frames) if isinstance(item, Segment) else step_cost for _, item in pending)
    note = preface + " ".join([*_estimate(plan, total), *plan.notes])
    done, restore = 0, None

    def advance(amount: int, shot: int) -> None:
        nonlocal done
        done += amount
        report(Progress("Rendering", done, total, f"shot {shot} of {len(plan.work)}", note))

    def counting(pictures: Iterator[Picture], shot: int) -> Iterator[Picture]:
        for picture in pictures:
            yield picture
            advance(1, shot)

    with ThreadPoolExecutor(1) as thread:
        writer = SegmentWriter(plan, thread)
        for shot, item in pending:
            advance(0, shot)
            if isinstance(item, Segment):
                restore = restore or plan.choice.engine.load(plan.choice.setup)
                request, pictures = restore_segment(plan, item, restore)
                writer.write(item, request, counting(pictures, shot))
            else:
                make_picture(plan.film, plan.settings, item)
                advance(step_cost, shot)
        writer.wait()


def _estimate(plan: Plan, frames: int) -> list[str]:
    if not plan.fit:
        return []
    return [
        f"Plan: {plan.fit.summary}.",
        f"Roughly {duration(frames * plan.fit.seconds_per_frame)}, less what is cached.",
    ]


@cache
def _load_upscaler(upscaler: Upscaler) -> Upscale:
    return upscaler.load(upscaler.weights)
