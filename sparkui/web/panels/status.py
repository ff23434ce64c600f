"""The bar along the bottom: what the job is doing or would take, and the buttons that start and stop it."""

import logging

import gradio as gr

from sparkui.common.notices import Notice, combine, warning
from sparkui.jobs.queue import queue_for
from sparkui.jobs.tasks import Propagate
from sparkui.render.estimate import Estimate, estimate, pending
from sparkui.web.components import button, error_value, notice, notice_value, progress
from sparkui.web.wiring import PageContext, Values, Wiring, disabled_if


def status_bar(wiring: Wiring) -> gr.HTML:
    status = notice("status")
    wiring.notice("status-notice")
    again = button("Continue", variant="primary", scale=0, min_width=100, visible=False)
    stop = button("Cancel", scale=0, min_width=100, interactive=False)
    start = button("Propagate", variant="primary", scale=0, min_width=180, interactive=False)

    @wiring.on(start.click)
    def _start(page: PageContext) -> None:
        cost, part = _cost(page), _part(page)
        task = Propagate(take=page.take, frames=(part.start, part.stop) if part else None)
        page.submit(task, cost.seconds if cost else None)

    @wiring.on(stop.click)
    def _stop(page: PageContext) -> None:
        for job in page.jobs[:1]:
            queue_for(page.project, job.kind).cancel(job.id)

    @wiring.on(again.click)
    def _go_on(page: PageContext) -> None:
        for job in (job for job in page.jobs if job.state == "interrupted"):
            queue_for(page.project, job.kind).resume(job.id)

    @wiring.shows(status, start, stop, again)
    def _show(page: PageContext) -> Values:
        job, cost = next(iter(page.jobs), None), _cost(page)
        interrupted = bool(job and job.state == "interrupted")
        reason = page.picking or page.busy("propagate") or page.snapshot.fault
        return {
            status: _status(page, cost),
            start: disabled_if(
                reason or (cost.refusal if cost else "There is nothing to render."),
                value="Propagate in to out" if _part(page) else "Propagate",
                variant="secondary" if interrupted else "primary",
            ),
            stop: disabled_if((not job or job.ended) and "No job is running."),
            again: gr.update(visible=interrupted),
        }

    return status


def _part(page: PageContext) -> range | None:
    """Return the frames that Propagate is limited to, or None for all."""
    return None if page.snapshot.selected == page.film.kept else page.snapshot.selected


def _cost(page: PageContext) -> Estimate | None:
    """Return the estimate for Propagate, or None if there is nothing to do."""
    plan, work = page.snapshot.plan, page.work
    if plan and (part := _part(page)):
        work = pending(plan := plan.narrowed(part))
    return estimate(plan, work) if plan and work else None


def _status(page: PageContext, cost: Estimate | None) -> dict[str, object]:
    job = next(iter(page.jobs), None)
    if job and job.active:
        return progress(job)
    if job and job.state == "interrupted":
        return notice_value(warning(f"a render was left unfinished. {job.message}"))
    if page.snapshot.fault:
        return error_value(page.snapshot.fault)
    if job and job.state == "failed":
        return error_value(f"The last job failed. {job.message}")
    is_news = job and (job.level > logging.INFO or job.ended >= page.project.file.stat().st_mtime)
    last = combine(warning(page.snapshot.warning), Notice(job.message, job.level) if job and is_news else "")
    where = f" from frame {part[0]:,} to {part[-1]:,}" if (part := _part(page)) else ""
    if not cost:
        rest = "Clear in and out to render the rest." if page.work else ""
        return notice_value(combine(last, f"The result is up to date{where}."), rest)
    is_guided = page.snapshot.plan and any(shot.keyframes for shot in page.snapshot.plan.shots)
    purpose = "carry the keyframes" if is_guided else "restore blind"
    advice = cost.refusal or f"Press Propagate to {purpose}{where or ' through the film'}."
    return notice_value(combine(last, advice), str(cost))
