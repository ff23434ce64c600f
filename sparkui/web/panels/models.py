"""The dialog for the models' weights. Downloads hold up no render. Checks need the GPU, and wait for theirs."""

from functools import partial
from typing import Literal

import gradio as gr

from engines.errors import UserError
from engines.registry import ENGINES
from sparkui.jobs.queue import Job, JobRequest, Queue
from sparkui.jobs.tasks import GetWeights, TryModel
from sparkui.models.engines import list_models, named_model
from sparkui.models.user_models import add_upscaler_file, added_files, adopt_tried_weights, can_forget, forget_model
from sparkui.models.weights import describe_weights, is_installed, models_folder
from sparkui.web.components import button, error_value, notice, notice_value, path_box, progress, text
from sparkui.web.library import Library
from sparkui.web.panels.dialogs import auto_refresh, errors_to
from sparkui.web.wiring import PRIVATE, Values

Action = Literal["fit", "get", "check"]
LABELS: dict[Action, str] = {"fit": "Will it fit?", "get": "Download", "check": "Check"}


def models_panel(library: Library, opener: gr.Button) -> None:
    with gr.Column(elem_id="models", elem_classes="dialog", visible=False) as panel:
        text("Models", elem_classes="heading")
        chosen = gr.Radio(
            _choices(), value="sparkvsr", label="Engines, other networks, and upscalers from the strongest"
        )
        description = text(elem_id="weights-state")
        with gr.Row():
            buttons = {action: button(label) for action, label in LABELS.items()}
            forget = button("Forget")
            stop = button("Stop", visible="hidden")
        reasons, status, trouble = text(elem_classes="hint"), notice("weights-status"), notice("weights-notice")
        about = "A folder is used where it is, for the model above. A model file is copied in as an upscaler."
        path = path_box("Path of weights that you have", info=about, visible=not library.is_shared)
        added = notice("upscaler-file-notice")
        close = button("Close", elem_classes="close")

    def start(action: Action, name: str) -> Values:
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
        return {added: notice_value(words), chosen: gr.update(choices=_choices())}

    def drop(name: str) -> Values:
        words, left = forget_model(name), name if name in list_models() else "sparkvsr"
        return {added: notice_value(words), chosen: gr.update(choices=_choices(), value=left)}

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
        ended = job and (error_value if job.state == "failed" else notice_value)(job.message)
        return {
            description: describe_weights(model),
            reasons: " ".join(reason for reason in why_not.values() if reason),
            status: progress(job) if job and busy else ended or {},
            forget: gr.update(interactive=can_forget(name)),
            stop: gr.update(visible=busy or "hidden"),
            **{each: gr.update(interactive=not (busy or why_not.get(action))) for action, each in buttons.items()},
        }

    starters = {each: errors_to(trouble, partial(start, action)) for action, each in buttons.items()}
    actions = [each.click(starter, chosen, [trouble], **PRIVATE) for each, starter in starters.items()]
    actions.append(stop.click(_stop, **PRIVATE))
    actions.append(path.submit(errors_to(added, add), [chosen, path], [added, chosen], **PRIVATE))
    actions.append(forget.click(errors_to(added, drop), chosen, [added, chosen], **PRIVATE))
    opener.click(lambda: gr.update(choices=_choices()), None, chosen, **PRIVATE)
    showing = [description, reasons, status, stop, forget, *buttons.values()]
    auto_refresh(panel, (opener, close), redraw, [chosen], showing, [chosen.change, *(each.then for each in actions)])


def _choices() -> list[tuple[str, str]]:
    return [(model.title, name) for name, model in list_models().items()] + [(name, name) for name in added_files()]


def _latest() -> tuple[Queue, Job] | tuple[None, None]:
    """Return the last job that this dialog began, with its queue."""
    queues = Queue.beside(models_folder()), Queue.of_renders()
    jobs = [(queue, job) for queue in queues for job in queue.jobs() if not job.project]
    return max(jobs, key=lambda each: each[1].id) if jobs else (None, None)


def _stop() -> None:
    queue, job = _latest()
    if queue and job:
        queue.cancel(job.id)
