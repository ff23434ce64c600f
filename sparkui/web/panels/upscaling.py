"""The part of the Keyframe panel that chooses an upscaler and runs it."""

from fractions import Fraction

import gradio as gr

from engines.errors import UserError
from engines.registry import UPSCALERS
from sparkui.project.takes import Take
from sparkui.render.jobs.tasks import RestoreKeyframes, SendFrame
from sparkui.render.models.upscalers import list_upscalers, making, resolve_upscaler
from sparkui.render.models.weights import is_installed
from sparkui.web.panels.binding import bind_options, bind_settings, save
from sparkui.web.parts import button, text
from sparkui.web.wiring import Scene, Values, Wiring, unless


def upscaler_panel(wiring: Wiring) -> None:
    _settings(wiring)
    _buttons(wiring)


def _settings(wiring: Wiring) -> None:
    with gr.Row():
        upscaler = gr.Dropdown([("Automatic", "auto")], label="Upscaler", filterable=False, min_width=150)
        strength = gr.Slider(0, 1, 1, step=0.05, label="Strength", buttons=[], min_width=150)
    hint = text(elem_id="upscaler-hint", elem_classes="hint")
    wiring.notice("upscaler-notice")

    def choose(scene: Scene, name: str) -> None:
        if name not in ("auto", *list_upscalers()):  # a page may not name a path
            raise UserError("That upscaler is no longer there. Choose another.")
        save(scene, upscaler, lambda take: take.with_settings(upscaler=name))

    wiring.binds(upscaler, lambda scene: scene.take.settings.upscaler, choose)
    bind_settings(wiring, strength=strength)
    bind_options(wiring, UPSCALERS, lambda scene: resolve_upscaler(scene.take.settings.upscaler).name)

    @wiring.shows(upscaler, hint)
    def _show(scene: Scene) -> Values:
        name, best = scene.take.settings.upscaler, resolve_upscaler("auto")
        chosen = resolve_upscaler(name)
        usable = {key: each.title for key, each in list_upscalers().items() if is_installed(each)}
        choices = {"auto": "Automatic", **usable} | ({} if name == "auto" else {name: chosen.title})
        if chosen.service:
            words = f"Only the button below sends anything. Other keyframes are made by: {best.title}."
        elif chosen.name == best.name == "bundled":
            words = "The bundled upscaler invents no detail. Larger ones do: see Models."
        else:
            words = f"Using {best.title}, the best that is installed." if name == "auto" else ""
        return {upscaler: gr.update(choices=[(title, key) for key, title in choices.items()]), hint: words}


def _buttons(wiring: Wiring) -> None:
    with gr.Row():
        this, every = button("Restore this frame"), button("Restore all")
        send = button("Send", visible=False)
    wiring.notice("restoring-notice")

    @wiring.on(this.click)
    def _restore_this(scene: Scene) -> None:
        scene.submit(
            RestoreKeyframes(take=scene.take, times=(scene.now.film.anchor(scene.frame, scene.take.keyframes),))
        )

    @wiring.on(send.click)
    def _send(scene: Scene) -> None:
        if not resolve_upscaler(scene.take.settings.upscaler).service:
            raise UserError("The upscaler has been changed, so nothing was sent.")
        scene.submit(SendFrame(take=scene.take, frame=scene.frame))

    wiring.on(every.click)(lambda scene: scene.submit(RestoreKeyframes(take=scene.take, times=_outdated(scene.take))))

    @wiring.shows(this, every, send)
    def _show(scene: Scene) -> Values:
        service = resolve_upscaler(scene.take.settings.upscaler).service
        done = not _outdated(scene.take) and "No keyframe is waiting for the upscaler with these settings."
        return {
            this: unless(scene.blind or scene.busy("restore"), visible=not service),
            every: unless(scene.blind or scene.busy("restore") or done, visible=not service),
            send: unless(
                scene.busy("send"), visible=bool(service), value=f"Send frame {scene.frame} to {service} (paid)"
            ),
        }


def _outdated(take: Take) -> tuple[Fraction, ...]:
    made = making(take.settings)
    return tuple(time for time, each in take.keyframes.items() if not each.picture or each.made not in (None, made))
