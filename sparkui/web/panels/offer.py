"""The dialog that offers a real upscaler when keyframes are first made."""

import gradio as gr

from sparkui.render.jobs import holding
from sparkui.render.models.offer import OFFER, OFFERED
from sparkui.web.parts import button, text
from sparkui.web.wiring import Scene, Values, Wiring

CAVEATS = (
    "The detail is invented, so look at faces and lettering. Without a graphics card, each keyframe can take a minute. "
    "Your film stays on this machine."
)


def offer_panel(wiring: Wiring) -> None:
    with gr.Column(elem_id="offer", elem_classes="dialog", visible=False) as panel:
        text(f"Add real detail with {OFFERED.title}?", elem_classes="heading")
        text(OFFER)
        text(CAVEATS, elem_classes="hint")
        accept = button(f"Download {OFFERED.title} and continue", variant="primary")
        with gr.Row():
            decline, cancel = button("Continue without it", scale=2), button("Go back", scale=1)
        text("If you continue without it, you will not be asked again. It stays under Models.", elem_classes="hint")
        wiring.notice("offer-notice")

    wiring.on(accept.click)(lambda scene: holding.accept(scene.now.project))
    wiring.on(decline.click)(lambda scene: holding.decline(scene.now.project))
    wiring.on(cancel.click)(lambda scene: holding.drop(scene.now.project))

    @wiring.shows(panel)
    def _show(scene: Scene) -> Values:
        return {panel: gr.update(visible=holding.is_holding(scene.now.project))}
