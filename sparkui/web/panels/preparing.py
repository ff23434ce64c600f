"""The part of the Source panel that trims, crops and repairs the film before any engine sees it."""

from collections.abc import Callable

import gradio as gr

from engines.errors import UserError
from engines.imaging.pixels import Box
from sparkui.film.needs import known_needs
from sparkui.media.repairs.needs import find_bars
from sparkui.project.preparation import PARTS, PartName, PreparationSettings
from sparkui.web.components import button, text
from sparkui.web.viewer import COMPARE_PREPARATION
from sparkui.web.wiring import PageContext, Values, Wiring, disabled_if

REPAIRS: dict[PartName, str] = {"deflicker": "Deflicker", "dust": "Dust", "steady": "Steady"}
SIDES = ("Left", "Top", "Right", "Bottom")
LEAST_SIDE = 16  # of a crop


def preparation_controls(wiring: Wiring) -> None:
    text("Preparation", elem_classes="heading")
    findings = text(elem_id="needs", elem_classes="hint")
    with gr.Row():
        adopt, compare = button("Mend these"), button("Before and after")
    wiring.notice("preparation-notice")
    compare.click(None, js=COMPARE_PREPARATION)
    for part, label in REPAIRS.items():
        _repair(wiring, part, label)
    _crop(wiring)
    _trim(wiring)

    @wiring.on(adopt.click)
    def _adopt(page: PageContext) -> None:
        needs = known_needs(page.film)

        def change(chosen: PreparationSettings) -> PreparationSettings:
            on = [part for part in PARTS if part in chosen.on or (needs and part in needs.parts)]
            return chosen.replace(on=on, crop=chosen.crop or (needs and needs.crop))

        _save(page, "suggested preparation", change)

    @wiring.shows(findings, adopt, compare)
    def _show(page: PageContext) -> Values:
        needs, on = known_needs(page.film), set(page.document.preparation.on)
        words = f"Found: {needs}." if needs else "The film has not been analyzed yet."
        return {
            findings: words,
            adopt: disabled_if(
                words if not (needs and needs.parts) else on >= set(needs.parts) and "All of that is on."
            ),
            compare: disabled_if(not on & REPAIRS.keys() and "Switch on deflicker, dust removal or steadying first."),
        }


def _repair(wiring: Wiring, part: PartName, label: str) -> None:
    with gr.Row(elem_classes="switched"):
        _switch(wiring, part, label)
        strength = gr.Slider(0.05, 1, step=0.05, label=f"Strength: {label}", buttons=[], container=False, scale=2)

    def write(page: PageContext, value: float) -> None:
        _save(page, f"strength of “{label}”", lambda chosen: chosen.with_value(part, value), joins=True)

    wiring.binds(strength, lambda page: getattr(page.document.preparation, part), write)


def _crop(wiring: Wiring) -> None:
    def bars(page: PageContext) -> Box | None:
        return needs.crop if (needs := known_needs(page.film)) else find_bars(page.film.unprepared.source)

    with gr.Row(elem_classes="switched"):
        _switch(wiring, "crop", "Crop", bars)
        find = button("Crop to black bars", scale=2)
    with gr.Row(elem_id="margins"):
        for side, label in enumerate(SIDES):
            _margin(wiring, gr.Number(label=label, minimum=0, precision=0, min_width=60), side)

    @wiring.on(find.click)
    def _find(page: PageContext) -> None:
        if not (crop := bars(page)):
            raise UserError("No black bars were found. Type how many pixels to cut from each side.")
        _save(page, "crop", lambda chosen: chosen.with_value("crop", crop))


def _margin(wiring: Wiring, control: gr.Number, side: int) -> None:
    def margins(page: PageContext) -> list[int]:
        whole = page.film.unprepared.source.size
        left, top, width, height = page.document.preparation.crop or (0, 0, *whole)
        return [left, top, whole.width - left - width, whole.height - top - height]

    def write(page: PageContext, pixels: float) -> None:
        whole, cuts = page.film.unprepared.source.size, margins(page)
        cuts[side] = round(pixels)
        crop = Box(cuts[0], cuts[1], whole.width - cuts[0] - cuts[2], whole.height - cuts[1] - cuts[3])
        if pixels < 0 or min(crop.size) < LEAST_SIDE:
            raise UserError(f"Cut 0 pixels or more, and leave at least {LEAST_SIDE} each way of the film's {whole}.")
        _save(page, "change of the crop", lambda chosen: chosen.with_value("crop", crop))

    wiring.binds(control, lambda page: margins(page)[side], write, on_enter=True)


def _trim(wiring: Wiring) -> None:
    def marked(page: PageContext) -> object:
        return page.film.times(page.snapshot.marked or range(len(page.film.source)))

    with gr.Row(elem_classes="switched"):
        switch = _switch(wiring, "trim", "Trim", marked)
        mark = button("Trim to in and out", scale=2)

    @wiring.on(mark.click)
    def _mark(page: PageContext) -> None:
        _save(page, "trim", lambda chosen: chosen.with_value("trim", marked(page)))

    @wiring.shows(switch, mark)
    def _show(page: PageContext) -> Values:
        unmarked = not page.snapshot.marked and "Mark the first frame to keep with In, and the last with Out."
        return {switch: disabled_if(not page.document.preparation.trim and unmarked), mark: disabled_if(unmarked)}


def _switch(
    wiring: Wiring, part: PartName, label: str, default: Callable[[PageContext], object] | None = None
) -> gr.Checkbox:
    """Make a part's checkbox. `default` gives the setting of a part that is switched on without one."""
    switch = gr.Checkbox(label=label, container=False, min_width=112)

    def write(page: PageContext, on: bool) -> None:
        setting = getattr(page.document.preparation, part) or (default(page) if on and default else None)
        _save(page, f"switching of “{label}”", lambda chosen: chosen.with_value(part, setting).with_enabled(part, on))

    wiring.binds(switch, lambda page: part in page.document.preparation.on, write)
    return switch


def _save(
    page: PageContext, label: str, change: Callable[[PreparationSettings], PreparationSettings], joins: bool = False
) -> None:
    page.project.edit(label, lambda document: document.with_preparation(change(document.preparation)), joins)
