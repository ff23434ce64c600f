"""The dialog for the renders of all projects, and for the disk that their work takes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import gradio as gr

from sparkui.common.progress import duration
from sparkui.film.storage import DISK_GB, clear, describe_cache, describe_rendered, read_limit, set_limit
from sparkui.jobs.queue import Job, Queue, in_turn
from sparkui.project.folder import Project
from sparkui.web.components import PRESS, button, notice, progress, template, text
from sparkui.web.library import Library, project_id, wanted_by
from sparkui.web.panels.dialogs import auto_refresh, errors_to
from sparkui.web.viewer import ViewerState
from sparkui.web.wiring import PRIVATE, Values

MOST_ENDED = 4  # to list
KINDS = {
    "propagate": "Propagate",
    "export": "Export",
    "keyframes": "Export keyframes",
    "restore": "Upscale keyframes",
    "command": "From the command line",
}
ROWS = """
{{#each value}}<div><span><b>{{title}}</b><small>{{detail}}</small></span>
{{#each actions}}<button data-subject="{{../id}}" data-action="{{action}}">{{label}}</button>{{/each}}</div>{{/each}}
"""
OPEN_IF = "(news) => { if (news) document.getElementById('open-queue').click() }"


def queue_panel(opener: gr.Button, library: Library, viewer: gr.HTML, blocks: gr.Blocks) -> None:
    with gr.Column(elem_id="queue", elem_classes="dialog", visible=False) as panel:
        text("Renders of all projects", elem_classes="heading")
        summary = text(elem_id="queue-summary", elem_classes="hint")
        rows = template(ROWS, [], PRESS, elem_id="queued")
        text("Disk", elem_classes="heading")
        usage = text(elem_id="cache-usage")
        with gr.Row(elem_classes="field"):
            about = "Press Enter to save it. The oldest renders are deleted to stay under it."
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
        (queue.resume if event.action == "resume" else queue.cancel)(str(event.subject))
        return {}

    def cache_of(place: object) -> Path:
        return library.project(ViewerState.model_validate(place).project).cache

    def ask(place: object) -> Values:
        return {asking: gr.update(visible=True), held: describe_rendered(cache_of(place))}

    def redraw() -> Values:
        jobs = [job for job in Queue.of_renders().jobs() if job.is_long]
        active = sorted((job for job in jobs if job.active), key=in_turn)
        ended = sorted((job for job in jobs if job.ended), key=lambda job: -job.ended)[:MOST_ENDED]
        listed = [_row(job, active[:at]) for at, job in enumerate(active)]
        listed += [_row(job, []) for job in (*(job for job in jobs if job.state == "interrupted"), *ended)]
        words = (
            f"{_time_left(active).capitalize()} left in all. "
            if _time_left(active)
            else ""
            if jobs
            else "There are none yet. "
        )
        return {summary: f"{words}Each keeps the settings that it was given.", rows: listed}

    def has_news(request: gr.Request) -> bool:
        """Return whether a crash has left a render that this page would not show, and that none has offered yet."""
        stopped = {job.id: job.project for job in Queue.of_renders().jobs() if job.state == "interrupted"}
        news = {
            job for job, folder in stopped.items() if not folder or project_id(Project(folder)) != wanted_by(request)
        }
        news -= offered
        offered.update(news)
        return bool(news)

    offered, news = set[str](), gr.Checkbox(visible="hidden")
    blocks.load(has_news, None, news, queue=False, **PRIVATE).then(None, news, js=OPEN_IF)
    shown, guarded = [trouble, usage, limit], partial(errors_to, trouble)
    opener.click(guarded(lambda: disk()), None, shown, **PRIVATE)
    limit.submit(guarded(lambda gigabytes: disk(partial(set_limit, gigabytes or 0))), limit, shown, **PRIVATE)
    empty.click(guarded(ask), viewer, [asking, held, trouble], **PRIVATE)
    confirm.click(guarded(lambda place: disk(partial(clear, [cache_of(place)]))), viewer, shown, **PRIVATE)
    gr.on([confirm.click, keep.click, close.click], lambda: gr.update(visible=False), None, asking, **PRIVATE)
    pressed = rows.click(guarded(press), None, shown, **PRIVATE)
    auto_refresh(panel, (opener, close), redraw, [], [summary, rows], [pressed.then])


def _row(job: Job, ahead: list[Job]) -> dict[str, object]:
    resume, cancel = {"action": "resume", "label": "Continue"}, {"action": "cancel", "label": "Cancel"}
    actions, detail = [resume] * job.unfinished + [cancel] * (not job.ended), progress(job)["text"]
    if ahead:
        times = [("starts in", _time_left(ahead)), ("takes", _time_left([job]))]
        detail = " · ".join(["Waiting", *(f"{verb} {time}" for verb, time in times if time)])
    detail = detail if job.active else job.message
    return {"id": job.id, "title": f"{job.title}: {KINDS[job.kind]}", "detail": detail, "actions": actions}


def _time_left(jobs: list[Job]) -> str:
    """Say how long the jobs will take together, or nothing if that is not known of any."""
    known = [job.seconds_left for job in jobs if job.seconds_left]
    return f"{'about' if len(known) == len(jobs) else 'over'} {duration(sum(known))}" if known else ""
