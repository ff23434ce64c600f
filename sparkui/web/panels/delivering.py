"""The part of the Export panel that says how the film is delivered: its format, size, rate, timecode and quality."""

from collections.abc import Callable
from typing import Any, get_args

import gradio as gr

from engines.errors import UserError
from sparkui.export.encoding import Encoding
from sparkui.export.presets import BUILT_IN, find_preset, forget_preset, list_presets, save_preset
from sparkui.export.timing import delivered_timecode
from sparkui.media.formats import SEQUENCES, Quality
from sparkui.project.delivery import Delivery
from sparkui.project.document import Document
from sparkui.web.components import button
from sparkui.web.wiring import PageContext, Values, Wiring, disabled_if

FORMATS = [
    ("MP4: H.264, plays anywhere", ".mp4 h264"),
    ("MP4: H.265, smaller, keeps 10 bits", ".mp4 h265"),
    ("MOV: ProRes 422 master", ".mov prores"),
    ("MKV: FFV1, lossless", ".mkv ffv1"),
    *((f"ZIP: {kind.upper()} frames", f".zip {kind}") for kind in SEQUENCES),
]
OWN = "As the film"
SIZES = [OWN, "720", "1080", "1280x720", "1920x1080", "2048x1080", "3840x2160"]
RATES = [OWN, "23.976", "24", "25", "29.97", "30", "50", "59.94"]
NO_PRESET = "None"


def delivery_controls(wiring: Wiring) -> None:
    with gr.Row():
        preset = gr.Dropdown([NO_PRESET, *BUILT_IN], label="Preset", filterable=False, min_width=90)
        chosen = gr.Dropdown(FORMATS, label="Format", filterable=False, min_width=150, scale=2)
    with gr.Row():
        size = gr.Dropdown(SIZES, label="Size", allow_custom_value=True, min_width=90)
        rate = gr.Dropdown(RATES, label="Frame rate", allow_custom_value=True, min_width=90)
    with gr.Row(elem_classes="switched"):
        fill = gr.Checkbox(label="Fill, with no bars", container=False)
        interpolate = gr.Checkbox(label="Interpolate", container=False)
    wiring.notice("delivery-notice")

    def choose_format(page: PageContext, format: str) -> None:
        if format in dict(FORMATS).values():
            page.project.amend(lambda document: document.replace(format=format))

    def choose_preset(page: PageContext, name: str) -> None:
        if name != NO_PRESET:
            save_delivery(page, "choice of a preset", lambda _: find_preset(name).delivery, find_preset(name).format)

    wiring.binds(chosen, lambda page: page.document.format, choose_format)
    wiring.binds(preset, _preset_in_use, choose_preset)
    bind_delivery(wiring, size, lambda each: each.size_text or OWN, lambda each, text: each.with_size(_typed(text)))
    bind_delivery(wiring, rate, _rate_text, lambda each, text: each.with_rate(_typed(text)))
    bind_delivery(wiring, fill, lambda each: each.fill, lambda each, on: each.replace(fill=on))
    bind_delivery(wiring, interpolate, lambda each: each.interpolate, lambda each, on: each.replace(interpolate=on))

    @wiring.shows(preset, fill, interpolate)
    def _show(page: PageContext) -> Values:
        delivery = page.document.delivery
        return {
            preset: gr.update(choices=[NO_PRESET, *list_presets()]),
            fill: disabled_if(not delivery.width and "Choose a size with a width first."),
            interpolate: disabled_if(not delivery.rate and "Choose a frame rate first."),
        }


def rarer_controls(wiring: Wiring) -> None:
    with gr.Row():
        quality = gr.Dropdown(get_args(Quality), label="Quality", filterable=False, min_width=90)
        bitrate = gr.Textbox(label="Or Mb/s", max_lines=1, min_width=78)
        timecode = gr.Textbox(label="Timecode", max_lines=1, min_width=134)
    card = gr.Checkbox(label="Encode on the graphics card", container=False)
    with gr.Row(elem_classes="field"):
        name = gr.Textbox(label="Name for a preset", max_lines=1, min_width=120, scale=2)
        save, forget = button("Save preset", min_width=106), button("Forget")
    wiring.notice("preset-notice")
    bind_delivery(wiring, quality, lambda each: each.quality, lambda each, to: each.replace(quality=to, bitrate=None))
    bind_delivery(wiring, bitrate, lambda each: f"{each.bitrate:g}" if each.bitrate else "", Delivery.with_bitrate)

    bind_delivery(wiring, card, lambda each: each.gpu_encoder, lambda each, on: each.replace(gpu_encoder=on))

    def set_timecode(page: PageContext, text: str) -> None:
        delivered_timecode(page.film.source, page.document.delivery.replace(timecode=text.strip() or None))
        save_delivery(page, "change of “Timecode”", lambda each: each.replace(timecode=text.strip() or None))

    wiring.binds(timecode, lambda page: page.document.delivery.timecode or "", set_timecode, on_enter=True)

    @wiring.on(save.click, name.submit, emptying=[name])
    def _save(page: PageContext) -> str:
        save_preset(page.values[name] or "", page.document.format, page.document.delivery)
        return "It is among the presets, for all your films."

    @wiring.on(forget.click)
    def _forget(page: PageContext) -> str:
        if (used := _preset_in_use(page)) == NO_PRESET:
            raise UserError("Choose the preset to forget first.")
        forget_preset(used)
        return f"The preset {used} is forgotten."

    @wiring.shows(quality, bitrate, timecode)
    def _show(page: PageContext) -> Values:
        codec = Encoding.of(page.document.format, Delivery()).codec
        return {
            quality: disabled_if(not (codec and codec.lower_qualities) and "This format is lossless."),
            bitrate: disabled_if(not (codec and codec.takes_bitrate) and "Only H.264 and H.265 take a bitrate."),
            timecode: gr.update(placeholder=str(page.film.source.timecode or "10:00:00:00")),
        }


def bind_delivery(
    wiring: Wiring, control: Any, read: Callable[[Delivery], object], change: Callable[[Delivery, Any], Delivery]
) -> None:
    def write(page: PageContext, value: object) -> None:
        save_delivery(page, f"change of “{control.label}”", lambda delivery: change(delivery, value))

    wiring.binds(control, lambda page: read(page.document.delivery), write, on_enter=isinstance(control, gr.Textbox))


def save_delivery(page: PageContext, label: str, change: Callable[[Delivery], Delivery], format: str = "") -> None:
    def changed(document: Document) -> Document:
        delivered = document.with_delivery(change(document.delivery), page.film.source.size)
        return delivered.replace(format=format or document.format)

    page.project.edit(label, changed)


def _preset_in_use(page: PageContext) -> str:
    chosen = page.document.format, page.document.delivery
    return next(
        (name for name, each in reversed(list_presets().items()) if (each.format, each.delivery) == chosen), NO_PRESET
    )


def _rate_text(delivery: Delivery) -> str:
    return f"{float(delivery.rate):.5g}" if delivery.rate else OWN


def _typed(text: str) -> str:
    return "" if text == OWN else text
