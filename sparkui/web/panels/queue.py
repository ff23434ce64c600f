"""The dialog for the renders of all projects, and for the disk that their work takes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import gradio as gr

from sparkui.common.progress import duration
from sparkui.film.storage import DISK_GB, clear, describe_cache, describe_rendered, read_limit, set_limit
from sparkui.jobs.queue import Job, Queue
from sparkui.web.components import button, notice, progress, template, text
from sparkui.web.library import Library
from sparkui.web.panels.dialogs import auto_refresh, errors_to
from sparkui.web.viewer import ViewerState
from sparkui.web.wiring import PRIVATE, Values

MOST_ENDED = 4  # to list
KINDS = {"propagate": "Propagate", "export": "Export", "keyframes": "Export keyframes", "restore": "Restore keyframes"}
ROWS = """
{{#each value}}<div><span><b>{{title}}</b><small>{{detail}}</small></span>
{{#each actions}}<button data-job="{{../id}}" value="{{action}}">{{label}}</button>{{/each}}</div>{{/each}}
"""
PRESS = """element.addEventListener("click", ({ target }) => {
  if (target.dataset.job) trigger("click", { job: target.dataset.job, action: target.value });
})"""


def queue_panel(opener: gr.Button, library: Library, viewer: gr.HTML) -> None:
    with gr.Column(elem_id="queue", elem_classes="dialog", visible=False) as panel:
        text("Renders of all projects", elem_classes="heading")
        summary = text(elem_id="queue-summary", elem_classes="hint")
        rows = template(ROWS, [], PRESS, elem_id="queued")
        text("Disk", elem_classes="heading")
        usage = text(elem_id="cache-usage")
        with gr.Row(elem_classes="field"):
            about = "Press Enter. What has gone unused longest makes room."
            limit = gr.Number(label="Limit in GB", info=about, scale=3)
            empty = button("Clear this project's…", min_width=180)
        with gr.Column(visible=False) as asking:
            held = text(elem_id="rendered-work")
            with gr.Row():
                confirm, keep = button("Clear it", variant="stop"), button("Keep it")
        trouble = notice("queue-notice")
        close = button("Close", elem_classes="close")

    def disk(change: Callable[[], object] = lambda: None) -> Values:
        change()
        return {usage: describe_cache(), limit: read_limit() / DISK_GB}

    def press(event: gr.EventData) -> Values:
        queue = Queue.of_renders()
        (queue.resume if event.action == "resume" else queue.cancel)(str(event.job))
        return {}

    def cache_of(place: object) -> Path:
        return library.project(ViewerState.model_validate(place).project).cache

    def ask(place: object) -> Values:
        return {asking: gr.update(visible=True), held: describe_rendered(cache_of(place))}

    def redraw() -> Values:
        jobs = [job for job in Queue.of_renders().jobs() if job.project and not job.urgent]
        open_jobs = [job for job in jobs if not job.ended]
        ended = sorted((job for job in jobs if job.ended), key=lambda job: -job.ended)[:MOST_ENDED]
        left = sum(job.seconds_left or 0 for job in jobs if job.active)
        words = f"About {duration(left)} left in all. " if left else "" if jobs else "There are none yet. "
        listed = [_row(job) for job in (*open_jobs, *ended)]
        return {summary: f"{words}Each keeps the settings that it was given.", rows: listed}

    shown, guarded = [trouble, usage, limit], partial(errors_to, trouble)
    opener.click(guarded(lambda: disk()), None, shown, **PRIVATE)
    limit.submit(guarded(lambda gigabytes: disk(partial(set_limit, gigabytes or 0))), limit, shown, **PRIVATE)
    empty.click(guarded(ask), viewer, [asking, held, trouble], **PRIVATE)
    confirm.click(guarded(lambda place: disk(partial(clear, [cache_of(place)]))), viewer, shown, **PRIVATE)
    gr.on([confirm.click, keep.click, close.click], lambda: gr.update(visible=False), None, asking, **PRIVATE)
    pressed = rows.click(guarded(press), None, shown, **PRIVATE)
    auto_refresh(panel, (opener, close), redraw, [], [summary, rows], [pressed.then])


def _row(job: Job) -> dict[str, object]:
    resume, cancel = {"action": "resume", "label": "Continue"}, {"action": "cancel", "label": "Cancel"}
    actions = [resume] * job.unfinished + [cancel] * (not job.ended)
    title, detail = f"{job.project.name if job.project else ''}: {KINDS[job.kind]}", progress(job)["text"]
    return {"id": job.id, "title": title, "detail": detail if job.active else job.message, "actions": actions}
