"""The part of the Keyframes step that chooses an upscaler and runs it."""

from fractions import Fraction

import gradio as gr

from engines.errors import UserError
from engines.registry import UPSCALERS
from engines.upscalers.colorizer import DDCOLOR
from sparkui.jobs.queue import submit
from sparkui.jobs.tasks import RestoreKeyframes, SendFrame
from sparkui.models.upscalers import find_upscaler, list_upscalers, upscale_spec
from sparkui.models.weights import is_installed
from sparkui.project.settings import KeyframeSettings
from sparkui.project.takes import Take
from sparkui.web.components import button, text
from sparkui.web.panels.binding import bind_options, save, setting_controls
from sparkui.web.wiring import PageContext, Values, Wiring, disabled_if


def upscaler_controls(wiring: Wiring) -> None:
    _buttons(wiring)
    _choice(wiring)


def upscaler_settings(wiring: Wiring) -> None:
    wiring.notice("upscaler-settings-notice")
    setting_controls(wiring, KeyframeSettings)
    bind_options(wiring, UPSCALERS, lambda page: find_upscaler(page.take.settings.upscaler).name)


def _choice(wiring: Wiring) -> None:
    upscaler = gr.Dropdown([("Automatic", "auto")], label="Upscaler", filterable=False)
    hint = text(elem_id="upscaler-hint", elem_classes="hint")
    wiring.notice("upscaler-notice")

    def choose(page: PageContext, name: str) -> None:
        if name not in ("auto", *list_upscalers()):  # a page may not name a path
            raise UserError("That upscaler is no longer there. Choose another.")
        save(page, upscaler, lambda take: take.with_settings(upscaler=name))

    wiring.binds(upscaler, lambda page: page.take.settings.upscaler, choose)

    @wiring.shows(upscaler, hint)
    def _show(page: PageContext) -> Values:
        name, best = page.take.settings.upscaler, find_upscaler("auto")
        chosen = find_upscaler(name)
        usable = {key: each.title for key, each in list_upscalers().items() if is_installed(each)}
        choices = {"auto": "Automatic", **usable} | ({} if name == "auto" else {name: chosen.title})
        if chosen.service:
            words = f"Only the Send button sends a frame. Other keyframes are made by: {best.title}."
        elif chosen.name == best.name == "bundled":
            words = "The bundled one adds no detail. Get a larger one under Models."
        else:
            words = f"Using {best.title}, the best that is installed." if name == "auto" else ""
        return {upscaler: gr.update(choices=[(title, key) for key, title in choices.items()]), hint: words}


def _buttons(wiring: Wiring) -> None:
    with gr.Row():
        this, every = button("Upscale this frame"), button("Upscale all")
        send = button("Send", visible=False)
    colorize = button("Colorize this frame")
    wiring.notice("restoring-notice")

    @wiring.on(this.click)
    def _restore_this(page: PageContext) -> None:
        page.submit(RestoreKeyframes(take=page.take, times=(page.film.anchor(page.frame, page.take.keyframes),)))

    @wiring.on(colorize.click)
    def _colorize(page: PageContext) -> None:
        task = RestoreKeyframes(
            take=page.take, times=(page.film.anchor(page.frame, page.take.keyframes),), colorize=True
        )
        submit(page.project, task, download=None if is_installed(DDCOLOR) else DDCOLOR.name)

    @wiring.on(send.click)
    def _send(page: PageContext) -> None:
        if not find_upscaler(page.take.settings.upscaler).service:
            raise UserError("The upscaler has been changed, so nothing was sent.")
        page.submit(SendFrame(take=page.take, frame=page.frame))

    wiring.on(every.click)(lambda page: page.submit(RestoreKeyframes(take=page.take, times=_outdated(page.take))))

    @wiring.shows(this, every, send, colorize)
    def _show(page: PageContext) -> Values:
        service = find_upscaler(page.take.settings.upscaler).service
        done = not _outdated(page.take) and "No keyframe is waiting for the upscaler with these settings."
        offer = f"Download {DDCOLOR.title} ({DDCOLOR.weights.size}) and colorize"
        return {
            colorize: disabled_if(
                page.blind or page.busy("restore"), value="Colorize this frame" if is_installed(DDCOLOR) else offer
            ),
            this: disabled_if(page.blind or page.busy("restore"), visible=not service),
            every: disabled_if(page.blind or page.busy("restore") or done, visible=not service),
            send: disabled_if(
                page.busy("send"), visible=bool(service), value=f"Send frame {page.frame} to {service} (paid)"
            ),
        }


def _outdated(take: Take) -> tuple[Fraction, ...]:
    spec = upscale_spec(take.settings)
    return tuple(
        at for at, each in take.keyframes.items() if not each.picture or (each.is_upscaled and each.spec != spec)
    )
