"""The dialog for the models' weights. Downloads hold up no render. Checks need the GPU, and wait for theirs."""

from functools import partial
from typing import Literal

import gradio as gr

from engines.errors import UserError, describe
from engines.registry import ENGINES
from sparkui.render.jobs.queue import Job, Order, Queue
from sparkui.render.jobs.tasks import GetWeights, TryModel
from sparkui.render.models.engines import list_models, named_model
from sparkui.render.models.weights import (
    add_upscaler_file,
    adopt_weights,
    describe_weights,
    is_installed,
    models_folder,
)
from sparkui.web.library import Library
from sparkui.web.panels.dialogs import keep_fresh
from sparkui.web.parts import button, fault, notice, progress, said, text
from sparkui.web.wiring import PRIVATE, Values

Action = Literal["fit", "get", "check"]
LABELS: dict[Action, str] = {"fit": "Will it fit?", "get": "Download", "check": "Check"}


def models_panel(library: Library, opener: gr.Button) -> None:
    with gr.Column(elem_id="models", elem_classes="dialog", visible=False) as panel:
        text("Models", elem_classes="heading")
        choices = [(model.title, name) for name, model in list_models().items()]
        chosen = gr.Radio(choices, value="sparkvsr", label="Engines, then upscalers from the strongest")
        description = text(elem_id="weights-state")
        with gr.Row():
            buttons = {action: button(label) for action, label in LABELS.items()}
            stop = button("Stop", visible="hidden")
        reasons, status, trouble = text(elem_classes="hint"), notice("weights-status"), notice("weights-notice")
        about = (
            "A folder is used where it is, for the model above. A file that spandrel reads is copied in as an upscaler."
        )
        path = gr.Textbox(
            label="Path of weights that you have",
            info=about,
            placeholder="Paste it and press Enter",
            max_lines=1,
            visible=not library.is_shared,
        )
        added = notice("upscaler-file-notice")
        close = button("Close", elem_classes="close")

    def start(action: Action, name: str) -> object:
        try:
            if action == "get":
                Queue.beside(models_folder()).add(Order(task=GetWeights(model=name)))
            else:
                Queue.of_renders().add(Order(task=TryModel(action=action, model=name)))
        except (UserError, OSError) as error:
            return fault(describe(error))
        return {}

    def add(name: str, typed: str | None) -> object:
        try:
            if library.is_shared:
                raise UserError(f"A shared app takes no paths of models. Put the file in {models_folder()}.")
            place = library.path(typed or "")
            return said(adopt_weights(named_model(name), place) if place.is_dir() else add_upscaler_file(place))
        except (UserError, OSError) as error:
            return fault(describe(error))

    def redraw(name: str) -> Values:
        model, (_, job) = named_model(name), _latest()
        busy = bool(job and job.active)
        why_not = {
            "fit": name not in ENGINES and "It runs in tiles, so there is no plan to show.",
            "get": not model.weights.download and f"{model.title} has nothing that SparkUI can download.",
            "check": not is_installed(model) and "There are no weights to check yet.",
        }
        ended = job and (fault if job.state == "failed" else said)(job.message)
        return {
            description: describe_weights(model),
            reasons: " ".join(reason for reason in why_not.values() if reason),
            status: progress(job) if job and busy else ended or {},
            stop: gr.update(visible=busy or "hidden"),
            **{each: gr.update(interactive=not (busy or why_not.get(action))) for action, each in buttons.items()},
        }

    actions = [each.click(partial(start, action), chosen, trouble, **PRIVATE) for action, each in buttons.items()]
    actions.append(stop.click(_stop, **PRIVATE))
    actions.append(path.submit(add, [chosen, path], added, **PRIVATE))
    showing = [description, reasons, status, stop, *buttons.values()]
    keep_fresh(panel, (opener, close), redraw, [chosen], showing, [chosen.change, *(each.then for each in actions)])


def _latest() -> tuple[Queue, Job] | tuple[None, None]:
    """The last job that this dialog began, with its queue."""
    queues = Queue.beside(models_folder()), Queue.of_renders()
    jobs = [(queue, job) for queue in queues for job in queue.jobs() if not job.project]
    return max(jobs, key=lambda each: each[1].id) if jobs else (None, None)


def _stop() -> None:
    queue, job = _latest()
    if queue and job:
        queue.cancel(job.id)
