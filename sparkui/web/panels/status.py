"""The bar along the bottom: what the job is doing, and the buttons that start and stop it."""

import gradio as gr

from sparkui.render.jobs import Job, cancel, submit
from sparkui.render.progress import duration
from sparkui.render.result import rendered_runs
from sparkui.render.tasks import Propagate
from sparkui.web.panels import Press, Scene, Values, Wiring
from sparkui.web.panels.settings import Controls

TEMPLATE = """
{{#if value.running}}<progress max="100" value="{{value.percent}}"></progress>{{/if}}
<span role="status" class="{{#if value.fault}}fault{{/if}}">{{value.text}}</span>
<small>{{value.note}}</small>
"""


def status_bar(wiring: Wiring, controls: Controls) -> gr.HTML:
    status = status_line("status")
    stop = gr.Button("Cancel", size="md", scale=0, min_width=100, interactive=False)
    start = gr.Button("Propagate", variant="primary", size="md", scale=0, min_width=150, interactive=False)

    @wiring.on(start.click, reading=controls.all)
    def _propagate(press: Press) -> None:
        submit(press.project.folder, Propagate(take=controls.save(press)))

    @wiring.on(stop.click)
    def _cancel(press: Press) -> None:
        cancel(press.project.folder)

    @wiring.shows(status, start, stop)
    def _show(scene: Scene) -> Values:
        return {
            status: _status(scene),
            start: gr.update(interactive=not scene.busy),
            stop: gr.update(interactive=scene.busy),
        }

    return status


def status_line(elem_id: str) -> gr.HTML:
    """Shows what `fault` or `progress` gives, or {"text": ...}."""
    return gr.HTML(
        {}, html_template=TEMPLATE, js_on_load=None, apply_default_css=False, elem_id=elem_id, elem_classes="status"
    )


def fault(message: str) -> dict[str, object]:
    return {"text": message, "fault": True}


def _status(scene: Scene) -> dict[str, object]:
    job, now = scene.job, scene.now
    if job and job.running:
        return progress(job)
    if now.fault:
        return fault(now.fault)
    if job and job.state == "failed":
        return fault(f"The last job failed. {job.message}")
    complete = rendered_runs(now.plan) == [(0, len(now.film.source))]
    advice = "The result is up to date." if complete else "Press Propagate to carry the keyframes through the film."
    return {"text": f"{job.message if job else ''} {advice}"}


def progress(job: Job) -> dict[str, object]:
    if not (job.progress and job.progress.total):
        return {"running": True, "percent": 0, "text": "Starting"}
    percent = 100 * job.progress.done // job.progress.total
    parts = [f"{job.progress.stage} {job.progress.detail}".strip(), f"{percent}%"]
    if job.seconds_left is not None:
        parts.append(f"{duration(job.seconds_left)} left")
    return {"running": True, "percent": percent, "text": " · ".join(parts), "note": job.progress.note}
