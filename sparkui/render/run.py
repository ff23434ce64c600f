"""Render a take: do whatever work of its plan is not in the cache yet."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from math import prod

from engines.errors import Damaged, OutOfMemory, UserError
from sparkui.files import discard, is_whole
from sparkui.media.pictures import is_whole_png
from sparkui.project.takes import Take
from sparkui.render.budget import read_budget, save_budget, update_budget
from sparkui.render.estimate import BYTES_A_PIXEL, estimate, is_large, learn_pace, pending
from sparkui.render.export.parts import Encoding, Part, PartWriter, claim_parts, lay_out_parts
from sparkui.render.film import Film
from sparkui.render.plan import Plan, Segment, make_plan
from sparkui.render.preview import Preview, plan_preview
from sparkui.render.progress import Progress, Report
from sparkui.render.renderer import Local, Renderer
from sparkui.render.storage import claim, make_room, note_use, read_limit, tidy

SHRINK = 0.75
LEAST_MEMORY = 2**20
MOST_DAMAGE = 20  # things that are found unreadable in one render, before the disk is blamed
EVICTIONS = 20  # in the time that it takes to fill the cache


def render(
    film: Film,
    take: Take,
    report: Report,
    preview: Preview | None = None,
    renderer: Renderer | None = None,
    encoding: Encoding | None = None,
) -> Plan:
    """With an encoding, it is the parts of an export that are sure to be in the cache afterwards, not the segments."""

    def planned() -> Plan:
        return plan_preview(film, take, preview) if preview else make_plan(film, take)

    renderer, preface, damaged = renderer or Local(), "", 0
    tidy(film.cache)
    try:
        if not (plan := _without_measuring(film, planned, renderer, encoding)):
            renderer.release()
            update_budget(film, renderer.measure(take.settings.dtype))
            plan = planned()
        while True:
            try:
                _do_work(plan, renderer, encoding, report, preface)
                return plan
            except OutOfMemory:
                pass  # its traceback holds the memory, so the answer comes after it is gone
            except Damaged as error:
                if (damaged := damaged + 1) > MOST_DAMAGE:
                    raise UserError(f"What is written to {film.cache} cannot be read back. Check the disk.") from error
                continue
            renderer.release()
            plan, preface = _smaller(plan, planned), "Memory ran out, so trying a smaller plan. "
    finally:
        claim(film.cache, ())


def _without_measuring(
    film: Film, planned: Callable[[], Plan], renderer: Renderer, encoding: Encoding | None
) -> Plan | None:
    """The plan, unless a large engine has to be loaded. So a finished film exports however little memory is free."""
    try:
        plan = planned()
    except UserError:
        if read_budget(film):  # which may be what it failed on
            return None
        raise
    segments = [chore.item for chore in pending(_secure(plan, encoding)[0]) if isinstance(chore.item, Segment)]
    return None if any(is_large(each) and not renderer.holds(each.treatment) for each in segments) else plan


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


def _secure(plan: Plan, encoding: Encoding | None) -> tuple[Plan, list[Part]]:
    """Claim what is needed of the cache, and throw out what is damaged. The plan is cut to the parts that it lacks."""
    parts = []
    if encoding:
        parts = lay_out_parts(plan, encoding)
        claim_parts(plan, encoding, parts)
        parts = [part for part in parts if not is_whole(part.path)]
        wanted = {segment.path for part in parts for segment in part.segments}
        plan = plan.with_only(lambda segment: segment.path in wanted)
    _claim(plan.film, plan.segments)
    folders = [part.path for part in parts] + [segment.path for segment in plan.segments]
    folders = [folder for folder in folders if folder.exists() and not is_whole(folder)]
    steps = [step.path for shot in plan.shots for step in shot.steps if step.path.exists()]
    for path in (*folders, *(path for path in steps if not is_whole_png(path))):
        discard(path)
    note_use(segment.path for segment in plan.segments)
    return plan, parts


def _claim(film: Film, segments: Iterable[Segment]) -> None:
    claim(film.cache, (path for segment in segments for path in (segment.path, segment.workings)))


def _do_work(whole: Plan, renderer: Renderer, encoding: Encoding | None, report: Report, preface: str) -> None:
    (plan, parts), film, began = _secure(whole, encoding), whole.film, time.monotonic()
    chores = pending(plan)
    if not encoding:  # so that no engine is loaded twice; parts need theirs in the film's order
        chores.sort(key=lambda chore: plan.shots[chore.shot - 1].treatment.choice.key)
    if refusal := (cost := estimate(plan, chores, encoding)).refusal:
        raise UserError(refusal)
    summaries = dict.fromkeys(f"Plan: {treatment.fit.summary}." for treatment in plan.treatments if treatment.fit)
    note = preface + " ".join([*summaries, str(cost), *plan.notes])
    done, total, shot, evicted = 0, sum(chore.cost for chore in chores), 1, 0
    between_evictions = read_limit() / EVICTIONS / (prod(plan.size) * BYTES_A_PIXEL[film.source.deep])

    def advance(amount: int = 0, detail: str = "") -> None:
        nonlocal done
        done += amount
        where = f"shot {shot} of {len(plan.shots)}{detail and ', '}{detail}"
        report(Progress("Rendering", done, total, where, note))

    def segments() -> Iterator[Segment]:
        """Each once its keyframes are made, and there is room for it."""
        nonlocal shot, evicted
        for chore in chores:
            shot = chore.shot
            advance()
            if not isinstance(chore.item, Segment):
                chore.item.do()
                advance(chore.cost)
                continue
            writer.keep_up(advance)
            if done - evicted > between_evictions:
                if encoding:
                    _claim(film, (segment for part in writer.unwritten for segment in part.segments))
                make_room(film.cache)
                evicted = done
            yield chore.item

    with PartWriter(whole, encoding, parts) as writer:
        renderer.render(plan, segments(), advance)
        if len(whole.frames) == len(film.source) and not film.source.preparation.box:
            learn_pace(plan, chores, time.monotonic() - began)
        before = writer.written
        left = sum(len(part.frames) for part in parts) - before
        writer.keep_up(lambda: report(Progress("Encoding", writer.written - before, left)), to_the_end=True)
    if encoding:
        claim(film.cache, ())
    if chores or parts:
        make_room(film.cache)
