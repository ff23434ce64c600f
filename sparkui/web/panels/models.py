"""The dialog for the models' weights. Downloads hold up no render. Checks need the GPU, and wait for theirs."""

from functools import partial
from typing import Literal

import gradio as gr

from engines.errors import UserError, describe
from engines.registry import ENGINES
from sparkui.render.jobs.queue import Job, Order, Queue
from sparkui.render.jobs.tasks import GetWeights, TryModel
from sparkui.render.models.adding import add_upscaler_file, added_files, adopt_tried_weights, can_forget, forget_model
from sparkui.render.models.engines import list_models, named_model
from sparkui.render.models.weights import (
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
        chosen = gr.Radio(_choices(), value="sparkvsr", label="Engines, then upscalers from the strongest")
        description = text(elem_id="weights-state")
        with gr.Row():
            buttons = {action: button(label) for action, label in LABELS.items()}
            forget = button("Forget")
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

    def add(name: str, typed: str | None) -> Values:
        try:
            if library.is_shared:
                raise UserError(f"A shared app takes no paths of models. Put the file in {models_folder()}.")
            place = library.path(typed or "")
            words = adopt_tried_weights(named_model(name), place) if place.is_dir() else add_upscaler_file(place)
        except (UserError, OSError) as error:
            return {added: fault(describe(error))}
        return {added: said(words), chosen: gr.update(choices=_choices())}

    def drop(name: str) -> Values:
        try:
            words = forget_model(name)
        except (UserError, OSError) as error:
            return {added: fault(describe(error))}
        return {
            added: said(words),
            chosen: gr.update(choices=_choices(), value=name if name in list_models() else "sparkvsr"),
        }

    def redraw(name: str) -> Values:
        if name not in list_models():
            about = "A model file of your own, among the upscalers." if name in added_files() else ""
            idle = {each: gr.update(interactive=False) for each in buttons.values()}
            return {description: about, reasons: "", forget: gr.update(interactive=bool(about)), **idle}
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
            forget: gr.update(interactive=can_forget(name)),
            stop: gr.update(visible=busy or "hidden"),
            **{each: gr.update(interactive=not (busy or why_not.get(action))) for action, each in buttons.items()},
        }

    actions = [each.click(partial(start, action), chosen, trouble, **PRIVATE) for action, each in buttons.items()]
    actions.append(stop.click(_stop, **PRIVATE))
    actions.append(path.submit(add, [chosen, path], [added, chosen], **PRIVATE))
    actions.append(forget.click(drop, chosen, [added, chosen], **PRIVATE))
    opener.click(lambda: gr.update(choices=_choices()), None, chosen, **PRIVATE)
    showing = [description, reasons, status, stop, forget, *buttons.values()]
    keep_fresh(panel, (opener, close), redraw, [chosen], showing, [chosen.change, *(each.then for each in actions)])


def _choices() -> list[tuple[str, str]]:
    return [(model.title, name) for name, model in list_models().items()] + [(name, name) for name in added_files()]


def _latest() -> tuple[Queue, Job] | tuple[None, None]:
    """The last job that this dialog began, with its queue."""
    queues = Queue.beside(models_folder()), Queue.of_renders()
    jobs = [(queue, job) for queue in queues for job in queue.jobs() if not job.project]
    return max(jobs, key=lambda each: each[1].id) if jobs else (None, None)


def _stop() -> None:
    queue, job = _latest()
    if queue and job:
        queue.cancel(job.id)
