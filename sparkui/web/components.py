"""Small components that several panels use. Handlebars escapes what they show, so no name is ever taken for markup."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.components import Component

from engines.errors import UserError, describe
from sparkui.common.notices import Notice, combine
from sparkui.common.progress import duration
from sparkui.jobs.queue import Job, Queue
from sparkui.jobs.tasks import is_render

NOTICE = """
{{#if value.running}}<progress max="100" value="{{value.percent}}" aria-label="Progress"></progress>{{/if}}
<span role="{{#if value.fault}}alert{{else}}status{{/if}}" class="{{value.kind}}">{{value.text}}</span>
<small>{{value.note}}</small>
"""
FOLD = '<details name="fold"><summary>{{value}}</summary></details>'
# A press on a button with `data-action` sends that and its `data-subject` to the server, once any question is answered.
PRESS = """element.addEventListener("click", ({ target }) => {
  const pressed = target.closest("[data-action]")?.dataset;
  if (pressed && (!pressed.question || confirm(pressed.question))) trigger("click", { ...pressed });
})"""
LINKS = """
{{#each value}}<p><a href="{{href}}">{{label}} <small>{{note}}</small></a>
{{#if record}}<a href="{{record}}" title="What was done, as JSON"><small>record</small></a>{{/if}}</p>{{/each}}
"""


def template(html: str, value: Any, js_on_load: str | None = None, **properties: Any) -> gr.HTML:
    return gr.HTML(value, html_template=html, js_on_load=js_on_load, apply_default_css=False, **properties)


@contextmanager
def fold(label: str, **properties: Any) -> Iterator[None]:
    """Hold controls that are seldom used. They open beside the panel, or stand in it on a tall screen."""
    template(FOLD, label, elem_classes="fold-switch", **properties)
    with gr.Column(elem_classes="fold"):
        yield


def text(value: str = "", **properties: Any) -> gr.HTML:
    return template("{{value}}", value, **properties)


def path_box(label: str, **properties: Any) -> gr.Textbox:
    return gr.Textbox(label=label, placeholder="Paste it and press Enter", max_lines=1, **properties)


def links(**properties: Any) -> gr.HTML:
    """Return a component for a list of {"href", "label", "note"}, each with the address of any "record"."""
    return gr.HTML([], html_template=LINKS, js_on_load=None, elem_classes="links", **properties)


def button(label: str, min_width: int = 60, **properties: Any) -> gr.Button:
    return gr.Button(label, size="md", min_width=min_width, **properties)


def notice(elem_id: str) -> gr.HTML:
    """Return a component that shows what `notice_value`, `error_value` or `progress` gives."""
    return template(NOTICE, {}, elem_id=elem_id, elem_classes="notice")


def notice_value(message: Notice | str, note: str = "") -> dict[str, object]:
    notice = combine(message)
    kind = {logging.WARNING: "warning", logging.ERROR: "fault"}.get(notice.level, "")
    return {"text": notice.text, "note": note, "kind": kind, "fault": notice.level == logging.ERROR}


def error_value(error: UserError | OSError | str) -> dict[str, object]:
    return notice_value(Notice(error if isinstance(error, str) else describe(error), logging.ERROR))


def progress(job: Job) -> dict[str, object]:
    if job.state == "waiting" or not (job.progress and job.progress.total):
        queued = Queue.of_renders().saved() if job.state == "waiting" and is_render(job.kind) else []
        ahead = next((each for each in queued if each.state == "running" and each.id != job.id), None)
        return {"running": True, "percent": 0, "text": f"Waiting for {ahead.description}" if ahead else "Starting"}
    percent = 100 * job.progress.done // job.progress.total
    parts, note = [f"{job.progress.stage} {job.progress.detail}".strip(), f"{percent}%"], job.progress.note
    if job.seconds_left is None:
        note = f"{job.progress.note} {job.progress.estimate}"
    else:
        parts.append(f"{duration(job.seconds_left)} left")
    return {"running": True, "percent": percent, "text": " · ".join(parts), "note": note}


def option_control(schema: Mapping[str, Any]) -> Component:
    """Return a control for the JSON schema of one setting or option."""
    shared = {"value": schema["default"], "label": schema["title"], "info": schema.get("description")}
    match schema:
        case {"type": "boolean"}:
            return gr.Checkbox(**shared)
        case {"enum": choices}:
            return gr.Dropdown(choices, filterable=False, **shared)
        case {"type": kind, "minimum": least, "maximum": most}:
            return gr.Slider(least, most, step=1 if kind == "integer" else 0.05, buttons=[], **shared)
        case {"type": "integer", "minimum": least}:
            return gr.Number(minimum=least, precision=0, **shared)
    return gr.Textbox(lines=2, max_lines=4, **shared)


@contextmanager
def uploaded(locations: Iterable[str]) -> Iterator[list[Path]]:
    """Yield uploaded files, and delete them afterwards, as Gradio does not. Errors call them by their names alone."""
    files = [Path(location) for location in locations]
    try:
        yield files
    except UserError as error:
        words = str(error)
        for file in files:
            words = words.replace(str(file), file.name)
        raise UserError(words) from error
    finally:
        for file in files:
            file.unlink(missing_ok=True)
