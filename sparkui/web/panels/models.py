"""The panel for the engines' weights. Its jobs belong to no project, so a download holds up no render."""

from functools import partial
from typing import Any

import gradio as gr

from engines.registry import ENGINES
from sparkui.render.jobs import cancel, current_job, submit
from sparkui.render.tasks import Tending, TendWeights
from sparkui.render.weights import describe_weights, is_installed, models_folder
from sparkui.web.panels import Values, errors_as_toasts, text
from sparkui.web.panels.status import fault, progress, status_line

SECONDS_BETWEEN_REDRAWS = 2
LABELS: dict[Tending, str] = {"fit": "Will it fit?", "get": "Download", "check": "Check"}


def models_panel(page: gr.Blocks) -> None:
    choices = [(engine.title, name) for name, engine in ENGINES.items()]
    chosen = gr.Radio(choices, value="sparkvsr", label="Weights of")
    description = text(elem_id="weights-state", elem_classes="wrapping")
    with gr.Row():
        buttons = {action: gr.Button(label, size="md", min_width=60) for action, label in LABELS.items()}
    status = status_line("weights-status")
    stop = gr.Button("Stop", size="md", interactive=False)

    def start(action: Tending, name: str) -> None:
        with errors_as_toasts():
            submit(models_folder(), TendWeights(action=action, engine=name))

    def redraw(name: str) -> Values:
        engine, job = ENGINES[name], current_job(models_folder())
        busy = bool(job and job.running)
        possible = {"fit": True, "get": bool(engine.weights.download), "check": is_installed(engine)}
        if job and job.running:
            shown = progress(job)
        else:
            shown = fault(job.message) if job and job.state == "failed" else {"text": job.message if job else ""}
        return {
            description: describe_weights(engine),
            status: shown,
            stop: gr.update(interactive=busy),
            **{button: gr.update(interactive=possible[action] and not busy) for action, button in buttons.items()},
        }

    actions = [
        button.click(partial(start, action), chosen, api_visibility="private") for action, button in buttons.items()
    ]
    actions.append(stop.click(lambda: cancel(models_folder()), api_visibility="private"))
    outputs = [description, status, stop, *buttons.values()]
    events: list[Any] = [page.load, gr.Timer(SECONDS_BETWEEN_REDRAWS).tick, chosen.change]
    for event in (*events, *(action.then for action in actions)):
        event(redraw, chosen, outputs, queue=False, show_progress="hidden", api_visibility="private")
