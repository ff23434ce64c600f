"""The part of the Prepare step that trims, crops and repairs the film before any engine sees it."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from engines.errors import UserError
from engines.imaging.pixels import Box
from sparkui.film.needs import describe_needs, known_needs
from sparkui.media.repairs.needs import find_bars
from sparkui.media.transform import RepairName
from sparkui.project.preparation import PartName, PreparationSettings, RepairSettings
from sparkui.web.components import button, fold, text
from sparkui.web.viewer import COMPARE_PREPARATION
from sparkui.web.wiring import PageContext, Values, Wiring, disabled_if
from sparkui.workbench.mending import mend, mended, unmended

LABELS: dict[RepairName, str] = {
    "deflicker": "Deflicker",
    "dust": "Dust",
    "scratches": "Scratches",
    "denoise": "Denoise",
    "deblock": "Deblock",
    "steady": "Steady",
}
SIDES = ("Left", "Top", "Right", "Bottom")
LEAST_SIDE = 16  # of a crop


def preparation_controls(wiring: Wiring) -> None:
    findings = text(elem_id="needs")
    with gr.Row():
        adopt, compare = button("Mend these"), button("Before and after")
    wiring.notice("preparation-notice")
    compare.click(None, js=COMPARE_PREPARATION)
    wiring.on(adopt.click)(lambda page: mend(page.snapshot))
    _repeats(wiring)
    for part, label in LABELS.items():
        _repair(wiring, part, label)
    _own_repairs(wiring)
    with fold("Crop and trim"):
        wiring.notice("cropping-notice")
        _crop(wiring)
        _trim(wiring)

    @wiring.shows(findings, adopt, compare)
    def _show(page: PageContext) -> Values:
        lists = {"Mended": mended(page.snapshot), "Found": (left := unmended(page.snapshot))}
        words = " ".join(f"{name}: {describe_needs(parts)}." for name, parts in lists.items() if parts)
        words = (words or "Nothing was found to mend.") if known_needs(page.film) else "Looking at the film…"
        return {
            findings: words,
            adopt: disabled_if(not (left and known_needs(page.film)) and words),
            compare: disabled_if(not page.document.preparation.is_repaired and "Switch on one of the repairs first."),
        }


def _repeats(wiring: Wiring) -> None:
    drop = gr.Checkbox(label="Drop repeated frames", container=False)

    def write(page: PageContext, on: bool) -> None:
        reading = page.document.reading.replace(repeats="drop" if on else "keep")
        page.project.edit("switching of “Drop repeated frames”", lambda document: document.replace(reading=reading))

    wiring.binds(drop, lambda page: page.document.reading.repeats == "drop", write)

    @wiring.shows(drop)
    def _show(page: PageContext) -> Values:
        words = page.film.repeats_found()
        return {
            drop: gr.update(visible=bool(words) or page.document.reading.repeats == "drop" or "hidden", reason=words)
        }


def _repair(wiring: Wiring, part: RepairName, label: str) -> None:
    """Make a repair's controls. They are those of the shot at the playhead if it has its own, or else the film's."""
    with gr.Row(elem_classes="switched"):
        switch = gr.Checkbox(label=label, container=False, min_width=112)
        strength = gr.Slider(0.05, 1, step=0.05, label=f"Strength: {label}", buttons=[], container=False, scale=2)

    def present(page: PageContext) -> RepairSettings:
        return page.document.preparation.repairs_at(page.film.time(page.frame))

    def save(page: PageContext, words: str, change: Callable[[Any], Any], joins: bool) -> None:
        def changed(chosen: PreparationSettings) -> PreparationSettings:
            own = chosen.shot_at(page.film.time(page.frame)).own
            return _with_own(page, chosen, change(own)) if own else change(chosen)

        _save(page, f"{words} of “{label}”", changed, joins)

    wiring.binds(
        switch,
        lambda page: part in present(page).on,
        lambda page, on: save(page, "switching", lambda repairs: repairs.with_enabled(part, on), joins=False),
    )
    wiring.binds(
        strength,
        lambda page: getattr(present(page), part),
        lambda page, value: save(page, "strength", lambda repairs: repairs.with_value(part, value), joins=True),
    )


def _own_repairs(wiring: Wiring) -> None:
    apart = gr.Checkbox(label="This shot has its own repairs", container=False)

    def write(page: PageContext, on: bool) -> None:
        time = page.film.time(page.frame)
        _save(
            page, "shot's own repairs", lambda chosen: _with_own(page, chosen, chosen.repairs_at(time) if on else None)
        )

    wiring.binds(apart, lambda page: bool(page.document.preparation.shot_at(page.film.time(page.frame)).own), write)


def _with_own(page: PageContext, chosen: PreparationSettings, own: RepairSettings | None) -> PreparationSettings:
    ends = page.film.ends_of(page.snapshot.shot_at(page.frame)[0])
    return chosen.with_shot(*ends, chosen.shot_at(page.film.time(page.frame)).replace(own=own))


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


def _switch(wiring: Wiring, part: PartName, label: str, default: Callable[[PageContext], object]) -> gr.Checkbox:
    """Make a part's checkbox. `default` gives the setting of a part that is switched on without one."""
    switch = gr.Checkbox(label=label, container=False, min_width=112)

    def write(page: PageContext, on: bool) -> None:
        setting = getattr(page.document.preparation, part) or (default(page) if on else None)
        _save(page, f"switching of “{label}”", lambda chosen: chosen.with_value(part, setting).with_enabled(part, on))

    wiring.binds(switch, lambda page: part in page.document.preparation.on, write)
    return switch


def _save(
    page: PageContext, label: str, change: Callable[[PreparationSettings], PreparationSettings], joins: bool = False
) -> None:
    page.project.edit(label, lambda document: document.with_preparation(change(document.preparation)), joins)
