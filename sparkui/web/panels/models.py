"""The dialog for the models' weights. Downloads hold up no render. Checks need the GPU, and wait for theirs."""

from collections.abc import Iterator

import gradio as gr

from engines.contract import Engine, Model
from engines.errors import UserError
from engines.registry import ACCESSORIES, ENGINES, RETOUCHERS
from sparkui.jobs.queue import Job, JobRequest, Queue
from sparkui.jobs.tasks import GetWeights, TryModel
from sparkui.models.engines import list_models, named_model
from sparkui.models.upscalers import list_upscalers
from sparkui.models.user_models import (
    add_upscaler_file,
    added_files,
    adopt_tried_weights,
    can_forget,
    is_downloaded,
    remove_model,
)
from sparkui.models.weights import describe_state, installed_weights, is_installed, models_folder
from sparkui.web.components import PRESS, button, error_value, notice, notice_value, path_box, progress, template, text
from sparkui.web.library import Library
from sparkui.web.panels.dialogs import auto_refresh, errors_to
from sparkui.web.wiring import PRIVATE, Values

GROUPS = """
{{#each value}}<section><h3>{{heading}}</h3>{{#each rows}}
<div class="model" role="group" aria-label="{{title}}">
<span><b>{{title}}</b> <small class="{{kind}}" title="{{detail}}">{{state}}</small></span>
<span>{{#each actions}}<button data-action="{{action}}" data-subject="{{../name}}"
data-question="{{question}}">{{label}}</button>{{/each}}</span>
<small>{{about}}</small><small>Size: {{size}}. Licence: {{licence}}.</small>
</div>{{/each}}</section>{{/each}}
"""


def models_panel(library: Library, opener: gr.Button) -> None:
    with gr.Column(elem_id="models", elem_classes="dialog", visible=False) as panel:
        text("Models", elem_classes="heading")
        rows = template(GROUPS, [], PRESS, elem_id="model-list")
        status, outcome = notice("weights-status"), notice("weights-notice")
        with gr.Row(elem_classes="field"):
            label = "Weights that you have: a folder, a model file, or what you have trained"
            path = path_box(label, visible=not library.is_shared, scale=5)
            owners = [(model.title, name) for name, model in list_models().items() if not model.weights.bundled]
            owner = gr.Dropdown(owners, label="A folder is for", filterable=False, visible=not library.is_shared)
            stop = button("Stop", visible="hidden", scale=0)
            close = button("Close", elem_classes="close", scale=0, min_width=100)

    def press(event: gr.EventData) -> Values:
        action, name = event.action, str(event.subject)
        if action == "remove":
            if library.is_shared and name in list_models() and is_downloaded(named_model(name)):
                raise UserError(f"A shared app deletes no downloads. Delete it from {models_folder()}.")
            return {outcome: notice_value(remove_model(name))}
        if action == "get":
            Queue.beside(models_folder()).add(JobRequest(task=GetWeights(model=name)))
        else:
            Queue.of_renders().add(JobRequest(task=TryModel(action=action, model=name)))
        return {}

    def add(name: str, typed: str | None) -> Values:
        if library.is_shared:
            raise UserError(f"A shared app takes no paths of models. Put the file in {models_folder()}.")
        place = library.path(typed or "")
        words = adopt_tried_weights(named_model(name), place) if place.is_dir() else add_upscaler_file(place)
        return {outcome: notice_value(words)}

    def redraw() -> Values:
        job = _latest()[1]
        busy, ended = (
            bool(job and job.active),
            job and (error_value if job.state == "failed" else notice_value)(job.message),
        )
        return {
            rows: [
                {"heading": heading, "rows": [_row(each, busy) for each in models]} for heading, models in _groups()
            ],
            status: progress(job) if job and busy else ended or {},
            stop: gr.update(visible=busy or "hidden"),
        }

    actions = [
        rows.click(errors_to(outcome, press), None, [outcome], **PRIVATE),
        stop.click(_stop, **PRIVATE),
        path.submit(errors_to(outcome, add), [owner, path], [outcome], **PRIVATE),
    ]
    close.click(lambda: notice_value(""), None, outcome, **PRIVATE)
    auto_refresh(panel, (opener, close), redraw, [], [rows, status, stop], [each.then for each in actions])


def _groups() -> Iterator[tuple[str, list[Model]]]:
    yield "Engines, which restore the film", [*ENGINES.values()]
    yield "Upscalers, which make keyframes", [each for each in list_upscalers().values() if not each.service]
    yield "Retouching keyframes", [*RETOUCHERS.values()]
    yield "Helpers", [each for name, each in ACCESSORIES.items() if name not in RETOUCHERS]


def _row(model: Model, busy: bool) -> dict[str, object]:
    is_own, is_ready, weights = model.name in added_files(), is_installed(model), model.weights
    is_deletable = not is_own and is_downloaded(model)
    offered = {
        ("fit", "Will it fit?"): isinstance(model, Engine) and model.plan_hardware,
        ("get", "Download"): weights.download and not is_ready,
        ("check", "Check"): is_ready and not is_own,
        ("remove", "Remove"): is_deletable or can_forget(model.name),
    }
    question = f"Delete {model.title} ({weights.size}) from this computer?" if is_deletable else ""
    actions = [
        {"action": action, "label": label, "question": question * (action == "remove")}
        for (action, label), is_offered in offered.items()
        if is_offered and not busy
    ]
    is_bundled = not is_own and installed_weights(model) == weights.bundled
    state = "Bundled" if is_bundled else "Installed" if is_ready else "Not installed"
    about = model.about if is_ready or weights.download else f"{model.about} {weights.remedy}"
    facts = {"about": about, "size": weights.size, "licence": weights.licence, "actions": actions}
    return {
        "name": model.name,
        "title": model.title,
        "state": state,
        "kind": "ready" * is_ready,
        "detail": describe_state(model),
        **facts,
    }


def _latest() -> tuple[Queue, Job] | tuple[None, None]:
    """Return the last job that this dialog began, with its queue."""
    queues = Queue.beside(models_folder()), Queue.of_renders()
    jobs = [(queue, job) for queue in queues for job in queue.jobs() if job.kind in ("weights", "trial")]
    return max(jobs, key=lambda each: each[1].id) if jobs else (None, None)


def _stop() -> None:
    queue, job = _latest()
    if queue and job:
        queue.cancel(job.id)
