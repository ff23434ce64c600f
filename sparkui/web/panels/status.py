"""The bar along the bottom: what the job is doing or would take, and the buttons that start and stop it."""

import gradio as gr

from sparkui.render.estimate import estimate, pending
from sparkui.render.jobs import cancel
from sparkui.render.tasks import Propagate
from sparkui.web.parts import button, fault, notice, progress, said
from sparkui.web.wiring import Scene, Values, Wiring, unless


def status_bar(wiring: Wiring) -> gr.HTML:
    status = notice("status")
    wiring.notice("status-notice")
    stop = button("Cancel", scale=0, min_width=100, interactive=False)
    start = button("Propagate", variant="primary", scale=0, min_width=150, interactive=False)
    wiring.on(start.click)(lambda scene: scene.submit(Propagate(take=scene.take)))
    wiring.on(stop.click)(lambda scene: cancel(scene.now.project.folder))

    @wiring.shows(status, start, stop)
    def _show(scene: Scene) -> Values:
        return {
            status: _status(scene),
            start: unless(scene.busy or scene.now.fault),
            stop: unless(not scene.busy and "No job is running."),
        }

    return status


def _status(scene: Scene) -> dict[str, object]:
    job, plan = scene.job, scene.now.plan
    if job and job.running:
        return progress(job)
    if not plan:
        return fault(scene.now.fault)
    if job and job.state == "failed":
        return fault(f"The last job failed. {job.message}")
    last = job.message if job else ""
    if not (chores := pending(plan)):
        return said(f"{last} The result is up to date.")
    return said(f"{last} Press Propagate to carry the keyframes through the film.", str(estimate(plan, chores)))
