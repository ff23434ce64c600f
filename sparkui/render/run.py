"""Render a take: plan it for the hardware, do the work, and try again if memory runs out or the cache is damaged."""

from collections.abc import Callable
from dataclasses import replace

from engines.errors import CacheDamaged, OutOfMemory, UserError
from sparkui.common.progress import Report
from sparkui.film.film import Film
from sparkui.film.storage import claim, remove_all_partials
from sparkui.project.takes import Take
from sparkui.render.budget import read_budget, save_budget, update_budget
from sparkui.render.estimate import pending
from sparkui.render.plan import Plan, make_plan
from sparkui.render.preview import Preview, plan_preview
from sparkui.render.renderer import Local, Renderer
from sparkui.render.work import Consumer, do_work, reserve_cache

SHRINK = 0.75
LEAST_MEMORY = 2**20
MOST_DAMAGE = 20  # things that are found unreadable in one render, before the disk is blamed


def render(
    film: Film,
    take: Take,
    report: Report,
    preview: Preview | None = None,
    renderer: Renderer | None = None,
    consume: Callable[[Plan], Consumer] | None = None,
) -> Plan:
    """Render a take and return its plan. `consume` gives each plan a consumer, so segments may be evicted."""

    def planned() -> Plan:
        return plan_preview(film, take, preview) if preview else make_plan(film, take)

    renderer, preface, damaged = renderer or Local(), "", 0
    remove_all_partials(film.cache)
    try:
        if not (plan := _without_measuring(film, planned, renderer, consume)):
            renderer.release()
            update_budget(film, renderer.measure(take.settings.dtype))
            plan = planned()
        while True:
            try:
                do_work(plan, renderer, consume(plan) if consume else None, report, preface)
                return plan
            except OutOfMemory:
                pass  # its traceback holds the memory, so the answer comes after it is gone
            except CacheDamaged as error:
                if (damaged := damaged + 1) > MOST_DAMAGE:
                    raise UserError(f"What is written to {film.cache} cannot be read back. Check the disk.") from error
                continue
            renderer.release()
            plan, preface = _smaller(plan, planned), "Memory ran out, so trying a smaller plan."
    finally:
        claim(film.cache, ())


def _without_measuring(
    film: Film, planned: Callable[[], Plan], renderer: Renderer, consume: Callable[[Plan], Consumer] | None
) -> Plan | None:
    """Return the plan, or None if a large engine must be loaded. So a finished film exports with little free memory."""
    try:
        plan = planned()
    except UserError:
        if read_budget(film):  # which may be what it failed on
            return None
        raise
    if not any(each.is_large for each in plan.configs):
        return plan
    work = pending(reserve_cache(plan, consume(plan) if consume else None))
    return None if any(item.is_large and not renderer.holds(item.shot.config) for item in work) else plan


def _smaller(failed: Plan, planned: Callable[[], Plan]) -> Plan:
    """Cut the budget until the plan changes. Planning raises an error of its own once nothing fits."""
    budget, fits = read_budget(failed.film), [config.hardware_plan for config in failed.configs]
    while budget and budget.memory > LEAST_MEMORY:
        save_budget(failed.film, budget := replace(budget, memory=int(SHRINK * budget.memory)))
        plan = planned()
        if [config.hardware_plan for config in plan.configs] != fits:
            return plan
    remedy = "Leave out --raw" if failed.configs[0].settings.raw else "Close other programs"
    raise UserError(f"The engine ran out of memory at {failed.size}. {remedy}, or lower the scale.")
