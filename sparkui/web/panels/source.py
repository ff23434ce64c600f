"""The panel for the source: a video's fields, or a folder's rate and sound, and then its preparation."""

import gradio as gr

from sparkui.media import frame_rate, is_pictures, offset_seconds
from sparkui.media.prepare import FIELDS
from sparkui.media.source import Source
from sparkui.render.workbench.opening import attach_sound
from sparkui.web.panels.preparing import preparation_controls
from sparkui.web.parts import button, notice, said, text, uploaded
from sparkui.web.wiring import Scene, Values, Wiring, unless


def source_panel(wiring: Wiring) -> None:
    facts, notes = text(elem_id="source-facts"), notice("source-notes")
    with gr.Column(visible=False) as video:
        _fields(wiring)
    with gr.Column(visible=False) as pictures:
        _rate_and_sound(wiring)
    preparation_controls(wiring)

    @wiring.shows(facts, notes, video, pictures)
    def _show(scene: Scene) -> Values:
        source, found = scene.now.film.source, scene.now.film.notes()
        return {
            facts: _facts(source),
            notes: said(f"Warning: {' '.join(found)}" if found else ""),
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
    fields, found = (
        gr.Dropdown(choices, label="Fields", filterable=False),
        text(elem_id="fields-found", elem_classes="hint"),
    )
    wiring.notice("fields-notice")

    def choose(scene: Scene, name: str) -> None:
        scene.now.project.edit(
            "choice of fields", lambda document: document.with_fields(None if name == "auto" else name)
        )

    wiring.binds(fields, lambda scene: scene.now.document.reading.fields or "auto", choose)
    words = "It was found to be {}. Another choice numbers the frames anew, and keyframes stay on their pictures."
    wiring.shows(found)(lambda scene: {found: words.format(FIELDS[scene.now.film.source.found_fields])})


def _rate_and_sound(wiring: Wiring) -> None:
    rate = gr.Textbox(label="Frames a second", placeholder="Type a rate and press Enter", max_lines=1)
    path = gr.Textbox(
        label="Path of the sound",
        placeholder="Paste it and press Enter",
        max_lines=1,
        visible=wiring.library.takes_paths,
    )
    offset = gr.Number(
        label="Seconds from the first frame to the sound", info="Press Enter. Below 0, its start is cut off."
    )
    with gr.Row():
        upload, drop = gr.UploadButton("Upload sound", size="md", min_width=60), button("Detach sound")
    wiring.notice("reading-notice")

    def change(scene: Scene, label: str, **changes: object) -> None:
        scene.now.project.edit(label, lambda document: document.but(reading=document.reading.but(**changes)))

    @wiring.on(rate.submit, emptying=[rate])
    def _rate(scene: Scene) -> None:
        old, new = scene.now.film.source.rate, frame_rate(scene.values[rate] or "Nothing")
        scene.now.project.edit("frame rate", lambda document: document.with_rate(old, new))

    @wiring.on(path.submit, emptying=[path])
    def _name(scene: Scene) -> None:
        attach_sound(scene.now.project, wiring.library.path(scene.values[path] or ""), keep_copy=False)

    @wiring.on(upload.upload, reading=[upload])
    def _upload(scene: Scene) -> None:
        with uploaded([scene.values[upload]]) as (file,):
            attach_sound(scene.now.project, file, keep_copy=True)

    @wiring.on(offset.submit, reading=[offset])
    def _offset(scene: Scene) -> None:
        change(scene, "offset of the sound", sound_offset=offset_seconds(scene.values[offset] or 0))

    wiring.on(drop.click)(lambda scene: change(scene, "detaching of the sound", sound=None))

    @wiring.shows(offset, drop)
    def _show(scene: Scene) -> Values:
        reading = scene.now.document.reading
        none = not reading.sound and "No sound is attached."
        return {offset: unless(none, value=float(reading.sound_offset)), drop: unless(none)}
