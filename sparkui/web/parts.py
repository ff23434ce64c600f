"""Small components that several panels use. Handlebars escapes what they show, so no name is ever taken for markup."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.components import Component

from engines.errors import UserError
from sparkui.render.jobs.queue import Job, Queue
from sparkui.render.jobs.tasks import is_render
from sparkui.render.progress import duration

NOTICE = """
{{#if value.running}}<progress max="100" value="{{value.percent}}" aria-label="Progress"></progress>{{/if}}
<span role="{{#if value.fault}}alert{{else}}status{{/if}}" class="{{value.kind}}">{{value.text}}</span>
<small>{{value.note}}</small>
"""
LINKS = """
{{#each value}}<p><a href="{{href}}">{{label}} <small>{{note}}</small></a>
{{#if record}}<a href="{{record}}" title="What was done, as JSON"><small>record</small></a>{{/if}}</p>{{/each}}
"""


def text(value: str = "", **properties: Any) -> gr.HTML:
    return gr.HTML(value, html_template="{{value}}", js_on_load=None, apply_default_css=False, **properties)


def links(**properties: Any) -> gr.HTML:
    """Shows a list of {"href", "label", "note"}, any of them with the address of its "record"."""
    return gr.HTML([], html_template=LINKS, js_on_load=None, elem_classes="links", **properties)


def button(label: str, min_width: int = 60, **properties: Any) -> gr.Button:
    return gr.Button(label, size="md", min_width=min_width, **properties)


def notice(elem_id: str) -> gr.HTML:
    """Shows what `said`, `fault` or `progress` gives."""
    return gr.HTML(
        {}, html_template=NOTICE, js_on_load=None, apply_default_css=False, elem_id=elem_id, elem_classes="notice"
    )


def said(message: str, note: str = "") -> dict[str, object]:
    return {"text": message, "note": note, "kind": "warning" if "Warning:" in message else ""}


def fault(message: str) -> dict[str, object]:
    return {"text": message, "fault": True, "kind": "fault"}


def progress(job: Job) -> dict[str, object]:
    if job.state == "waiting" or not (job.progress and job.progress.total):
        queued = Queue.of_renders().saved() if job.state == "waiting" and is_render(job.kind) else []
        ahead = next((each for each in queued if each.state == "running" and each.id != job.id), None)
        what = f"a render of {ahead.project.name}" if ahead and ahead.project else "a check of a model"
        return {"running": True, "percent": 0, "text": f"Waiting for {what}" if ahead else "Starting"}
    percent = 100 * job.progress.done // job.progress.total
    parts, note = [f"{job.progress.stage} {job.progress.detail}".strip(), f"{percent}%"], job.progress.note
    if job.seconds_left is None:
        note = f"{job.progress.note} {job.progress.estimate}"
    else:
        parts.append(f"{duration(job.seconds_left)} left")
    return {"running": True, "percent": percent, "text": " · ".join(parts), "note": note}


def option_control(schema: Mapping[str, Any]) -> Component:
    """For one field of a model's options."""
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
    """Uploaded files. Errors call them by their names alone, and they are removed after use, as Gradio keeps them."""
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
