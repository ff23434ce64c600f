"""The panel for the keyframe at the playhead, and for picking many at once."""

import random
from fractions import Fraction

import gradio as gr

from engines.errors import UserError
from sparkui.project.document import Take
from sparkui.render.importing import import_keyframe
from sparkui.render.jobs import submit
from sparkui.render.picking import checked_frame
from sparkui.render.snapshot import snapshot
from sparkui.render.tasks import Pick, RestoreKeyframes
from sparkui.web.panels import Press, Scene, Values, Wiring, text, uploaded
from sparkui.web.routes import project_url

STATES = {
    None: "is not a keyframe.",
    "picked": "is picked, and waits for the upscaler.",
    "restored": "has been restored by the upscaler.",
    "imported": "has a picture of your own.",
}
RULES = {"Automatic": "auto", "I-frames": "iframes", "Every N frames": "every:{}", "N at random": "random:{}"}


def keyframe_panel(wiring: Wiring) -> None:
    _this_frame(wiring)
    _whole_film(wiring)


def _this_frame(wiring: Wiring) -> None:
    state = text(elem_id="keyframe-state")
    thumbnail = gr.HTML(
        html_template='{{#if value}}<img src="{{value}}" alt="The keyframe">{{/if}}',
        js_on_load=None,
        elem_id="thumbnail",
    )
    with gr.Row():
        add, remove, restore = (gr.Button(label, size="md", min_width=60) for label in ("Add", "Remove", "Restore"))
    with gr.Row():
        download = gr.Button("Download", size="md", min_width=60)
        replace = gr.UploadButton("Import picture", size="md", min_width=60)

    @wiring.on(add.click)
    def _add(press: Press) -> None:
        time = _time(press)
        press.project.edit_take(lambda take: take.with_picks([time]))

    @wiring.on(remove.click)
    def _remove(press: Press) -> None:
        time = _time(press)
        press.project.edit_take(lambda take: take.without_keyframe(time))

    @wiring.on(restore.click)
    def _restore(press: Press) -> None:
        time = _time(press)
        press.project.edit_take(lambda take: take.with_picks([time]))
        submit(press.project.folder, RestoreKeyframes(settings=press.project.read().take.settings, times=(time,)))

    @wiring.on(replace.upload, reading=[replace])
    def _import(press: Press) -> None:
        with uploaded(press.values[replace]) as file:
            keyframe = import_keyframe(snapshot(press.project).film, press.frame, file, press.project.keyframes)
        press.project.edit_take(lambda take: take.with_keyframes([keyframe]))

    @wiring.shows(state, thumbnail, add, remove, restore, download, replace)
    def _show(scene: Scene) -> Values:
        keyframe, picture = scene.now.keyframes.get(scene.frame), scene.now.keyframe_picture(scene.frame)
        name = keyframe.state(scene.now.document.take.settings) if keyframe else None
        derived = not keyframe and scene.frame in scene.now.guides
        url = picture and f"{project_url(scene.now.project)}/keyframes/{scene.frame}?version={picture.stem}"
        return {
            state: f"Frame {scene.frame} {'gets a derived keyframe, to fill a gap.' if derived else STATES[name]}",
            thumbnail: url or "",
            add: gr.update(interactive=not keyframe),
            remove: gr.update(interactive=bool(keyframe)),
            restore: gr.update(interactive=name in (None, "picked") and not scene.busy),
            download: gr.update(interactive=bool(url), link=url),
            replace: gr.update(label="Replace picture" if picture else "Import picture"),
        }


def _whole_film(wiring: Wiring) -> None:
    count = text(elem_id="keyframe-count", elem_classes="heading")
    with gr.Row():
        rule = gr.Dropdown(list(RULES), label="Pick by", filterable=False, min_width=140, scale=2)
        number = gr.Number(24, label="N", precision=0, min_width=60, interactive=False)
    with gr.Row():
        pick, restore, clear = (gr.Button(label, size="md", min_width=60) for label in ("Pick", "Restore all", "Clear"))
    text("Clear keeps the pictures that you imported.", elem_classes="hint")
    rule.input(lambda name: gr.update(interactive="{}" in RULES[name]), rule, number, api_visibility="private")

    @wiring.on(pick.click, reading=[rule, number])
    def _pick(press: Press) -> None:
        pattern, n = RULES[press.values[rule]], press.values[number] or 0
        if "{}" in pattern and n < 1:
            raise UserError("N must be 1 or more. Type a number of frames.")
        submit(press.project.folder, Pick(rule=pattern.format(n), seed=random.getrandbits(32)))

    @wiring.on(restore.click)
    def _restore(press: Press) -> None:
        take = press.project.read().take
        submit(press.project.folder, RestoreKeyframes(settings=take.settings, times=take.picked()))

    @wiring.on(clear.click)
    def _clear(press: Press) -> None:
        press.project.edit_take(Take.only_imported)

    @wiring.shows(count, pick, restore)
    def _show(scene: Scene) -> Values:
        take = scene.now.document.take
        return {
            count: f"Keyframes in the film: {len(take.keyframes):,}",
            pick: gr.update(interactive=not scene.busy),
            restore: gr.update(interactive=bool(take.picked()) and not scene.busy),
        }


def _time(press: Press) -> Fraction:
    source = snapshot(press.project).film.source
    return source.times[checked_frame(source, press.frame)]
