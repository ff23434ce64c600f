"""The Prepare step: the repairs, and then a video's fields, or a folder's rate and sound."""

import gradio as gr

from sparkui.common.notices import warning
from sparkui.media import frame_rate, is_pictures, offset_seconds
from sparkui.media.source import Source
from sparkui.media.transform import FIELDS
from sparkui.web.components import button, fold, notice, notice_value, path_box, text, uploaded
from sparkui.web.panels.preparing import preparation_controls
from sparkui.web.wiring import PageContext, Values, Wiring, disabled_if
from sparkui.workbench.opening import attach_sound


def source_panel(wiring: Wiring) -> None:
    notes = notice("source-notes")
    preparation_controls(wiring)
    with fold("How the film is read"):
        facts = text(elem_id="source-facts")
        with gr.Column(visible=False) as video:
            _fields(wiring)
        with gr.Column(visible=False) as pictures:
            _rate_and_sound(wiring)

    @wiring.shows(facts, notes, video, pictures)
    def _show(page: PageContext) -> Values:
        source, found = page.film.source, page.film.notes()
        return {
            facts: _facts(source),
            notes: notice_value(warning(" ".join(found))),
            video: gr.update(visible=not is_pictures(source.path)),
            pictures: gr.update(visible=is_pictures(source.path)),
        }


def _facts(source: Source) -> str:
    depth = "Over 8 bits" if source.deep else "8 bits"
    hdr = " It is HDR, and is tone-mapped for this screen." * source.color.is_hdr
    across, down = source.pixel_shape.as_integer_ratio()
    stretched = f" Its {across}:{down} pixels are stretched to square." * (across != down)
    return f"{depth}, {'with' if source.has_sound else 'without'} sound.{hdr}{stretched}"


def _fields(wiring: Wiring) -> None:
    choices = [("As found", "auto"), *((words.capitalize(), name) for name, words in FIELDS.items())]
    fields = gr.Dropdown(choices, label="Interlacing", filterable=False)
    found = text(elem_id="fields-found", elem_classes="hint")
    wiring.notice("fields-notice")

    def choose(page: PageContext, name: str) -> None:
        page.project.edit(
            "choice of interlacing", lambda document: document.with_fields(None if name == "auto" else name)
        )

    wiring.binds(fields, lambda page: page.document.reading.fields or "auto", choose)
    words = "It was found to be {}. Change that only if you see combing or stutter. Keyframes stay on their pictures."
    wiring.shows(found)(lambda page: {found: words.format(FIELDS[page.film.source.found_fields])})


def _rate_and_sound(wiring: Wiring) -> None:
    rate = gr.Textbox(label="Frames a second", placeholder="Type a rate and press Enter", max_lines=1)
    path = path_box("Path of the sound", visible=wiring.library.takes_paths)
    about = "Press Enter. Below 0, its start is cut off."
    offset = gr.Number(label="Seconds from the first frame to the sound", info=about)
    with gr.Row():
        upload, drop = gr.UploadButton("Upload sound", size="md", min_width=60), button("Detach sound")
    wiring.notice("reading-notice")

    def change(page: PageContext, label: str, **changes: object) -> None:
        page.project.edit(label, lambda document: document.replace(reading=document.reading.replace(**changes)))

    @wiring.on(rate.submit, emptying=[rate])
    def _rate(page: PageContext) -> None:
        old, new = page.film.source.rate, frame_rate(page.values[rate] or "Nothing")
        page.project.edit("frame rate", lambda document: document.with_rate(old, new))

    @wiring.on(path.submit, emptying=[path])
    def _name(page: PageContext) -> None:
        attach_sound(page.project, wiring.library.path(page.values[path] or ""), keep_copy=False)

    @wiring.on(upload.upload, reading=[upload])
    def _upload(page: PageContext) -> None:
        with uploaded([page.values[upload]]) as (file,):
            attach_sound(page.project, file, keep_copy=True)

    @wiring.on(offset.submit, reading=[offset])
    def _offset(page: PageContext) -> None:
        change(page, "offset of the sound", sound_offset=offset_seconds(page.values[offset] or 0))

    wiring.on(drop.click)(lambda page: change(page, "detaching of the sound", sound=None))

    @wiring.shows(offset, drop)
    def _show(page: PageContext) -> Values:
        reading = page.document.reading
        none = not reading.sound and "No sound is attached."
        return {offset: disabled_if(none, value=float(reading.sound_offset)), drop: disabled_if(none)}
