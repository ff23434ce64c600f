"""The dialog for the renders of all projects, and for the disk that their work takes."""

from collections.abc import Callable
from pathlib import Path

import gradio as gr

from engines.errors import UserError, describe
from sparkui.render.jobs.queue import Job, Queue
from sparkui.render.progress import duration
from sparkui.render.storage import DISK_GB, clear, describe_cache, describe_rendered, read_limit, set_limit
from sparkui.web.library import Library
from sparkui.web.panels.dialogs import keep_fresh
from sparkui.web.parts import button, fault, notice, progress, said, text
from sparkui.web.viewer import Place
from sparkui.web.wiring import PRIVATE, Values

MOST_ENDED = 4  # to list
KINDS = {"propagate": "Propagate", "export": "Export", "keyframes": "Export keyframes", "restore": "Restore keyframes"}
ROWS = """
{{#each value}}<div><span><b>{{title}}</b><small>{{detail}}</small></span>
{{#each actions}}<button data-job="{{../id}}">{{this}}</button>{{/each}}</div>{{/each}}
"""
PRESS = """element.addEventListener("click", ({ target }) => {
  if (target.dataset.job) trigger("click", { job: target.dataset.job, action: target.textContent });
})"""


def queue_panel(opener: gr.Button, library: Library, viewer: gr.HTML) -> None:
    with gr.Column(elem_id="queue", elem_classes="dialog", visible=False) as panel:
        text("Renders of all projects", elem_classes="heading")
        summary = text(elem_id="queue-summary", elem_classes="hint")
        rows = gr.HTML([], html_template=ROWS, js_on_load=PRESS, apply_default_css=False, elem_id="queued")
        text("Disk", elem_classes="heading")
        usage = text(elem_id="cache-usage")
        with gr.Row(elem_classes="field"):
            limit = gr.Number(
                label="Limit in GB", info="Press Enter. What has gone unused longest makes room.", scale=3
            )
            empty = button("Clear this project's…", min_width=180)
        with gr.Column(visible=False) as asking:
            held = text(elem_id="rendered-work")
            with gr.Row():
                confirm, keep = button("Clear it", variant="stop"), button("Keep it")
        trouble = notice("queue-notice")
        close = button("Close", elem_classes="close")

    def attempt(action: Callable[[], object]) -> Values:
        try:
            action()
        except (UserError, OSError) as error:
            return {trouble: fault(describe(error))}
        return {trouble: said(""), usage: describe_cache(), limit: read_limit() / DISK_GB}

    def press(event: gr.EventData) -> Values:
        queue = Queue.of_renders()
        return attempt(lambda: (queue.go_on if event.action == "Continue" else queue.cancel)(str(event.job)))

    def cache_of(place: object) -> Path:
        return library.project(Place.model_validate(place).project).cache

    def ask(place: object) -> Values:
        try:
            return {asking: gr.update(visible=True), held: describe_rendered(cache_of(place)), trouble: said("")}
        except (UserError, OSError) as error:
            return {trouble: fault(describe(error))}

    def redraw() -> Values:
        jobs = [job for job in Queue.of_renders().jobs() if job.project and not job.urgent]
        open_jobs = [job for job in jobs if not job.ended]
        ended = sorted((job for job in jobs if job.ended), key=lambda job: -job.ended)[:MOST_ENDED]
        left = sum(job.seconds_left or 0 for job in jobs if job.active)
        words = f"About {duration(left)} left in all. " if left else "" if jobs else "There are none yet. "
        return {
            summary: f"{words}Each keeps the settings that it was given.",
            rows: [_row(job) for job in (*open_jobs, *ended)],
        }

    disk = [trouble, usage, limit]
    opener.click(lambda: attempt(lambda: None), None, disk, **PRIVATE)
    limit.submit(lambda gigabytes: attempt(lambda: set_limit(gigabytes or 0)), limit, disk, **PRIVATE)
    empty.click(ask, viewer, [asking, held, trouble], **PRIVATE)
    confirm.click(lambda place: attempt(lambda: clear([cache_of(place)])), viewer, disk, **PRIVATE)
    gr.on([confirm.click, keep.click, close.click], lambda: gr.update(visible=False), None, asking, **PRIVATE)
    pressed = rows.click(press, None, disk, **PRIVATE)
    keep_fresh(panel, (opener, close), redraw, [], [summary, rows], [pressed.then])


def _row(job: Job) -> dict[str, object]:
    actions = ["Continue"] * job.unfinished + ["Cancel"] * (not job.ended)
    title = f"{job.project.name if job.project else ''}: {KINDS[job.kind]}"
    return {
        "id": job.id,
        "title": title,
        "detail": progress(job)["text"] if job.active else job.message,
        "actions": actions,
    }
