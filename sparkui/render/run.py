"""Render a take: plan it for the hardware, do the work, and try again if memory runs out or the cache is damaged."""

from collections.abc import Callable
from dataclasses import replace

from engines.errors import Damaged, OutOfMemory, UserError
from sparkui.project.takes import Take
from sparkui.render.budget import read_budget, save_budget, update_budget
from sparkui.render.estimate import pending
from sparkui.render.export.parts import Encoding
from sparkui.render.film import Film
from sparkui.render.plan import Plan, make_plan
from sparkui.render.preview import Preview, plan_preview
from sparkui.render.progress import Report
from sparkui.render.renderer import Local, Renderer
from sparkui.render.storage import claim, tidy
from sparkui.render.work import do_work, secure

SHRINK = 0.75
LEAST_MEMORY = 2**20
MOST_DAMAGE = 20  # things that are found unreadable in one render, before the disk is blamed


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
                do_work(plan, renderer, encoding, report, preface)
                return plan
            except OutOfMemory:
                pass  # its traceback holds the memory, so the answer comes after it is gone
            except Damaged as error:
                if (damaged := damaged + 1) > MOST_DAMAGE:
                    raise UserError(f"What is written to {film.cache} cannot be read back. Check the disk.") from error
                continue
            renderer.release()
            plan, preface = _smaller(plan, planned), "Memory ran out, so trying a smaller plan."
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
    chores = pending(secure(plan, encoding)[0]) if any(each.is_large for each in plan.treatments) else []
    return None if any(chore.is_large and not renderer.holds(chore.shot.treatment) for chore in chores) else plan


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
