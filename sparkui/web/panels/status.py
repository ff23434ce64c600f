"""The bar along the bottom: what the job is doing or would take, and the buttons that start and stop it."""

import gradio as gr

from sparkui.render.estimate import Estimate, estimate, pending
from sparkui.render.jobs.queue import queue_for
from sparkui.render.jobs.tasks import Propagate
from sparkui.web.parts import button, fault, notice, progress, said
from sparkui.web.wiring import Scene, Values, Wiring, unless


def status_bar(wiring: Wiring) -> gr.HTML:
    status = notice("status")
    wiring.notice("status-notice")
    again = button("Continue", variant="primary", scale=0, min_width=100, visible=False)
    stop = button("Cancel", scale=0, min_width=100, interactive=False)
    start = button("Propagate", variant="primary", scale=0, min_width=180, interactive=False)

    @wiring.on(start.click)
    def _start(scene: Scene) -> None:
        cost, part = _cost(scene), _part(scene)
        task = Propagate(take=scene.take, frames=(part.start, part.stop) if part else None)
        scene.submit(task, cost.seconds if cost else None)

    @wiring.on(stop.click)
    def _stop(scene: Scene) -> None:
        for job in scene.jobs[:1]:
            queue_for(scene.now.project, job.kind).cancel(job.id)

    @wiring.on(again.click)
    def _go_on(scene: Scene) -> None:
        for job in (job for job in scene.jobs if job.state == "interrupted"):
            queue_for(scene.now.project, job.kind).go_on(job.id)

    @wiring.shows(status, start, stop, again)
    def _show(scene: Scene) -> Values:
        job, cost = next(iter(scene.jobs), None), _cost(scene)
        interrupted = bool(job and job.state == "interrupted")
        reason = scene.picking or scene.busy("propagate") or scene.now.fault
        return {
            status: _status(scene, cost),
            start: unless(
                reason or (cost.refusal if cost else "There is nothing to render."),
                value="Propagate in to out" if _part(scene) else "Propagate",
                variant="secondary" if interrupted else "primary",
            ),
            stop: unless((not job or job.ended) and "No job is running."),
            again: gr.update(visible=interrupted),
        }

    return status


def _part(scene: Scene) -> range | None:
    """That Propagate is held to."""
    return None if scene.now.selected == scene.now.film.kept else scene.now.selected


def _cost(scene: Scene) -> Estimate | None:
    """None if there is nothing to do."""
    plan, chores = scene.now.plan, scene.chores
    if plan and (part := _part(scene)):
        chores = pending(plan := plan.narrowed(part))
    return estimate(plan, chores) if plan and chores else None


def _status(scene: Scene, cost: Estimate | None) -> dict[str, object]:
    job = next(iter(scene.jobs), None)
    if job and job.active:
        return progress(job)
    if job and job.state == "interrupted":
        return said(f"Warning: a render was left unfinished. {job.message}")
    if scene.now.fault:
        return fault(scene.now.fault)
    if job and job.state == "failed":
        return fault(f"The last job failed. {job.message}")
    is_news = job and ("Warning:" in job.message or job.ended >= scene.now.project.file.stat().st_mtime)
    last, part = f"{scene.now.warning} {job.message if job and is_news else ''}", _part(scene)
    where = f" from frame {part[0]:,} to {part[-1]:,}" if part else ""
    if not cost:
        rest = "Clear in and out to render the rest." if scene.chores else ""
        return said(f"{last} The result is up to date{where}.", rest)
    is_guided = scene.now.plan and any(shot.keyframes for shot in scene.now.plan.shots)
    purpose = "carry the keyframes" if is_guided else "restore blind"
    advice = cost.refusal or f"Press Propagate to {purpose}{where or ' through the film'}."
    return said(f"{last} {advice}", str(cost))
