"""The part of the Source panel that trims, crops and repairs the film before any engine sees it."""

from collections.abc import Callable

import gradio as gr

from engines.errors import UserError
from engines.pixels import Box
from sparkui.media.repairs.needs import find_bars
from sparkui.project.preparing import PARTS, PartName, Preparing
from sparkui.render.preparing import known_needs
from sparkui.web.parts import button, text
from sparkui.web.viewer import COMPARE_PREPARATION
from sparkui.web.wiring import Scene, Values, Wiring, unless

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
    def _adopt(scene: Scene) -> None:
        needs = known_needs(scene.now.film)

        def change(chosen: Preparing) -> Preparing:
            on = [part for part in PARTS if part in chosen.on or (needs and part in needs.parts)]
            return chosen.but(on=on, crop=chosen.crop or (needs and needs.crop))

        _save(scene, "suggested preparation", change)

    @wiring.shows(findings, adopt, compare)
    def _show(scene: Scene) -> Values:
        needs, on = known_needs(scene.now.film), set(scene.now.document.preparation.on)
        words = f"Found: {needs}." if needs else "The film has not been analyzed yet."
        return {
            findings: words,
            adopt: unless(words if not (needs and needs.parts) else on >= set(needs.parts) and "All of that is on."),
            compare: unless(not on & REPAIRS.keys() and "Switch on deflicker, dust removal or steadying first."),
        }


def _repair(wiring: Wiring, part: PartName, label: str) -> None:
    with gr.Row(elem_classes="switched"):
        _switch(wiring, part, label)
        strength = gr.Slider(0.05, 1, step=0.05, label=f"Strength: {label}", buttons=[], container=False, scale=2)

    def write(scene: Scene, value: float) -> None:
        _save(scene, f"strength of “{label}”", lambda chosen: chosen.setting(part, value), joins=True)

    wiring.binds(strength, lambda scene: getattr(scene.now.document.preparation, part), write)


def _crop(wiring: Wiring) -> None:
    def bars(scene: Scene) -> Box | None:
        return needs.crop if (needs := known_needs(scene.now.film)) else find_bars(scene.now.film.unprepared.source)

    with gr.Row(elem_classes="switched"):
        _switch(wiring, "crop", "Crop", bars)
        find = button("Crop to black bars", scale=2)
    with gr.Row(elem_id="margins"):
        for side, label in enumerate(SIDES):
            _margin(wiring, gr.Number(label=label, minimum=0, precision=0, min_width=60), side)

    @wiring.on(find.click)
    def _find(scene: Scene) -> None:
        if not (crop := bars(scene)):
            raise UserError("No black bars were found. Type how many pixels to cut from each side.")
        _save(scene, "crop", lambda chosen: chosen.setting("crop", crop))


def _margin(wiring: Wiring, control: gr.Number, side: int) -> None:
    def margins(scene: Scene) -> list[int]:
        whole = scene.now.film.unprepared.source.size
        left, top, width, height = scene.now.document.preparation.crop or (0, 0, *whole)
        return [left, top, whole.width - left - width, whole.height - top - height]

    def write(scene: Scene, pixels: float) -> None:
        whole, cuts = scene.now.film.unprepared.source.size, margins(scene)
        cuts[side] = round(pixels)
        crop = Box(cuts[0], cuts[1], whole.width - cuts[0] - cuts[2], whole.height - cuts[1] - cuts[3])
        if pixels < 0 or min(crop.size) < LEAST_SIDE:
            raise UserError(f"Cut 0 pixels or more, and leave at least {LEAST_SIDE} each way of the film's {whole}.")
        _save(scene, "change of the crop", lambda chosen: chosen.setting("crop", crop))

    wiring.binds(control, lambda scene: margins(scene)[side], write, on_enter=True)


def _trim(wiring: Wiring) -> None:
    def marked(scene: Scene) -> object:
        return scene.now.film.times(scene.now.marked or range(len(scene.now.film.source)))

    with gr.Row(elem_classes="switched"):
        switch = _switch(wiring, "trim", "Trim", marked)
        mark = button("Trim to in and out", scale=2)

    @wiring.on(mark.click)
    def _mark(scene: Scene) -> None:
        _save(scene, "trim", lambda chosen: chosen.setting("trim", marked(scene)))

    @wiring.shows(switch, mark)
    def _show(scene: Scene) -> Values:
        unmarked = not scene.now.marked and "Mark the first frame to keep with In, and the last with Out."
        return {switch: unless(not scene.now.document.preparation.trim and unmarked), mark: unless(unmarked)}


def _switch(
    wiring: Wiring, part: PartName, label: str, default: Callable[[Scene], object] | None = None
) -> gr.Checkbox:
    """`default` gives the setting of a part that is switched on without one."""
    switch = gr.Checkbox(label=label, container=False, min_width=112)

    def write(scene: Scene, on: bool) -> None:
        setting = getattr(scene.now.document.preparation, part) or (default(scene) if on and default else None)
        _save(scene, f"switching of “{label}”", lambda chosen: chosen.setting(part, setting).switched(part, on))

    wiring.binds(switch, lambda scene: part in scene.now.document.preparation.on, write)
    return switch


def _save(scene: Scene, label: str, change: Callable[[Preparing], Preparing], joins: bool = False) -> None:
    scene.now.project.edit(label, lambda document: document.with_preparation(change(document.preparation)), joins)
