"""The dialog that offers a real upscaler when keyframes are first made."""

import gradio as gr

from sparkui.jobs.offer import accept_offer, decline_offer, drop_held_task, is_holding
from sparkui.models.offer import OFFER, OFFERED
from sparkui.web.components import button, text
from sparkui.web.wiring import PageContext, Values, Wiring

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

    wiring.on(accept.click)(lambda page: accept_offer(page.project))
    wiring.on(decline.click)(lambda page: decline_offer(page.project))
    wiring.on(cancel.click)(lambda page: drop_held_task(page.project))

    @wiring.shows(panel)
    def _show(page: PageContext) -> Values:
        return {panel: gr.update(visible=is_holding(page.project))}
