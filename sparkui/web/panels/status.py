"""The bar along the bottom: what the job is doing or would take, and the next thing to do."""

import logging
from dataclasses import replace

import gradio as gr

from sparkui.common.notices import Notice, combine, warning
from sparkui.export.presets import BUILT_IN
from sparkui.film.needs import describe_needs
from sparkui.jobs.queue import queue_for
from sparkui.jobs.tasks import Propagate
from sparkui.project.delivery import Delivery
from sparkui.render.estimate import Estimate, estimate, pending
from sparkui.web.components import button, error_value, notice, notice_value, progress
from sparkui.web.panels.exporting import submit_export
from sparkui.web.panels.steps import Next, fresh_export, next_action
from sparkui.web.routes import export_url
from sparkui.web.wiring import PageContext, Values, Wiring, disabled_if
from sparkui.workbench.mending import mend, mended, unmended
from sparkui.workbench.snapshot import read_snapshot


def status_bar(wiring: Wiring) -> gr.HTML:
    status = notice("status")
    wiring.notice("status-notice")
    stop = button("Cancel", scale=0, min_width=90, interactive=False)
    start = button("Propagate", variant="primary", scale=0, min_width=170, interactive=False)
    labels: dict[Next, str] = {
        "continue": "Continue",
        "restore": "Restore the film",
        "export": "Export",
        "download": "Download",
    }
    offers = {
        name: button(
            label, variant="primary", scale=0, min_width=170, visible=False, link="#" if name == "download" else None
        )
        for name, label in labels.items()
    }

    wiring.on(start.click)(_propagate)

    @wiring.on(offers["restore"].click)
    def _restore(page: PageContext) -> None:
        mend(page.snapshot)
        _propagate(replace(page, snapshot=read_snapshot(page.project)))

    wiring.on(offers["export"].click)(lambda page: submit_export(page, *_delivery(page)))

    @wiring.on(stop.click)
    def _stop(page: PageContext) -> None:
        for job in page.jobs[:1]:
            queue_for(page.project, job.kind).cancel(job.id)

    @wiring.on(offers["continue"].click)
    def _go_on(page: PageContext) -> None:
        for job in (job for job in page.jobs if job.state == "interrupted"):
            queue_for(page.project, job.kind).resume(job.id)

    @wiring.shows(status, start, stop, *offers.values())
    def _show(page: PageContext) -> Values:
        job, cost, exported = next(iter(page.jobs), None), _cost(page), fresh_export(page)
        action, unready = next_action(page, bool(cost)), page.picking or page.snapshot.fault
        updates: dict[str, dict[str, object]] = {
            "restore": disabled_if(unready or (cost and cost.refusal)),
            "export": disabled_if(unready or page.busy("export"), value=f"Export {_name(*_delivery(page))}"),
            "download": {"link": export_url(page.project, exported)} if exported else {},
        }
        return {
            status: _status(page, cost, action),
            start: disabled_if(
                unready or page.busy("propagate") or (cost.refusal if cost else "There is nothing to render."),
                value="Propagate in to out" if _part(page) else "Propagate",
                variant="primary" if action == "propagate" else "secondary",
            ),
            stop: disabled_if((not job or job.ended) and "No job is running."),
            **{each: gr.update(visible=name == action) | updates.get(name, {}) for name, each in offers.items()},
        }

    return status


def _propagate(page: PageContext) -> None:
    cost, part = _cost(page), _part(page)
    task = Propagate(take=page.take, frames=(part.start, part.stop) if part else None)
    page.submit(task, cost.seconds if cost else None)


def _delivery(page: PageContext) -> tuple[str, Delivery]:
    """Return the format and delivery that the user has chosen, or if there is no choice yet, those for the web."""
    chosen, web = (page.document.format, page.document.delivery), BUILT_IN["web"]
    return (web.format, web.delivery) if chosen == (web.format, Delivery()) else chosen


def _name(format: str, delivery: Delivery) -> str:
    return f"{f'{delivery.height}p ' if delivery.height else ''}{format.split()[0][1:].upper()}"


def _part(page: PageContext) -> range | None:
    """Return the frames that Propagate is limited to, or None for all."""
    return None if page.snapshot.selected == page.film.kept else page.snapshot.selected


def _cost(page: PageContext) -> Estimate | None:
    """Return the estimate for Propagate, or None if there is nothing to do."""
    plan, work = page.snapshot.plan, page.work
    if plan and (part := _part(page)):
        work = pending(plan := plan.narrowed(part))
    return estimate(plan, work) if plan and work else None


def _status(page: PageContext, cost: Estimate | None, action: Next) -> dict[str, object]:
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
    if action == "download":
        return notice_value(combine(last, "Press Download to save it."))
    if not cost:
        rest = "Clear in and out to render the rest." if page.work else ""
        found = mended(page.snapshot)
        rest = rest or (f"Mended: {describe_needs(found)}. Change that under Prepare." if found else "")
        return notice_value(combine(last, f"The result is up to date{where}."), rest)
    if action == "restore" and not cost.refusal:
        advice = f"Press Restore the film to mend {describe_needs(unmended(page.snapshot))}. It then propagates."
        return notice_value(combine(last, advice), f"{cost} Mending adds to that, and can be undone.")
    is_guided = page.snapshot.plan and any(shot.keyframes for shot in page.snapshot.plan.shots)
    purpose = "carry the keyframes" if is_guided else "restore the picture without keyframes"
    advice = cost.refusal or f"Press Propagate to {purpose}{where or ' through the film' * bool(is_guided)}."
    return notice_value(combine(last, advice), str(cost))
