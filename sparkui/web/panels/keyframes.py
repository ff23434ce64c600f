"""The panel for the keyframe at the playhead, and for all keyframes at once."""

import random
from pathlib import PurePath

import gradio as gr

from engines.errors import UserError
from sparkui.project.keyframes import Keyframe
from sparkui.project.takes import Take
from sparkui.render.jobs.tasks import Pick
from sparkui.render.keyframes.retouching import keyframe_from_result
from sparkui.render.keyframes.round_trip import import_pictures
from sparkui.render.progress import some
from sparkui.render.workbench.edits import AtFrame, apply_edit
from sparkui.web.describing import name_version
from sparkui.web.panels.upscaling import upscaler_panel
from sparkui.web.parts import button, text, uploaded
from sparkui.web.routes import project_url
from sparkui.web.viewer import DOWNLOAD_KEYFRAME
from sparkui.web.wiring import PRIVATE, Scene, Values, Wiring, unless

STATES = {
    "picked": "is picked, and waits for the upscaler.",
    "restored": "has been restored by the upscaler.",
    "imported": "has a picture of your own.",
}
RULES = {"Automatic": "auto", "I-frames": "iframes", "Every N frames": "every:{}", "N at random": "random:{}"}
# The viewer runs the command of any button on the page.
VERSIONS = """
{{#each value}}
<button data-command="chooseVersion" data-argument="{{picture}}" aria-pressed="{{chosen}}" aria-label="{{label}}">
<img src="{{url}}" alt=""><small>{{label}}</small></button>
{{/each}}
"""


def keyframe_panel(wiring: Wiring) -> None:
    _this_frame(wiring)
    upscaler_panel(wiring)
    _whole_film(wiring)


def _this_frame(wiring: Wiring) -> None:
    state = text(elem_id="keyframe-state")
    versions = gr.HTML([], html_template=VERSIONS, js_on_load=None, apply_default_css=False, elem_id="versions")
    with gr.Row():
        add, remove, from_result = button("Add"), button("Remove"), button("From the result", min_width=130)
    with gr.Row():
        download = button("Download PNG")
        upload = gr.UploadButton("Import pictures", size="md", min_width=60, file_count="multiple")
    wiring.notice("keyframe-notice")

    download.click(None, js=DOWNLOAD_KEYFRAME)
    wiring.on(add.click)(lambda scene: apply_edit(scene.now, AtFrame(kind="addKeyframe", frame=scene.frame)))
    wiring.on(remove.click)(lambda scene: apply_edit(scene.now, AtFrame(kind="removeKeyframe", frame=scene.frame)))
    wiring.on(from_result.click)(lambda scene: keyframe_from_result(scene.now, scene.frame))

    @wiring.on(upload.upload, reading=[upload])
    def _import(scene: Scene) -> str:
        with uploaded(scene.values[upload]) as files:
            return import_pictures(scene.now, files, scene.frame)

    @wiring.shows(state, versions, add, remove, from_result, upload)
    def _show(scene: Scene) -> Values:
        now, frame, url = scene.now, scene.frame, project_url(scene.now.project)
        keyframe = now.keyframes.get(frame, Keyframe())
        return {
            state: f"Frame {frame} {_state(scene)} {scene.blind}",
            versions: [
                {
                    "picture": version.picture,
                    "url": f"{url}/versions/{PurePath(version.picture).stem}.jpeg",
                    "label": name_version(version),
                    "chosen": str(version.picture == keyframe.picture).lower(),
                }
                for version in keyframe.versions
            ],
            add: unless(scene.blind or (frame in now.keyframes and "This frame is a keyframe already.")),
            remove: unless(frame not in now.keyframes and "This frame is not a keyframe."),
            from_result: unless(
                scene.blind or (not now.rendering(frame) and "This frame has no result yet. Press Propagate first.")
            ),
            upload: unless(scene.blind),
        }


def _state(scene: Scene) -> str:
    if not (keyframe := scene.now.keyframes.get(scene.frame)):
        return "gets a keyframe derived from others." if scene.frame in scene.now.guides else "is not a keyframe."
    if not keyframe.strokes:
        return STATES[keyframe.state(scene.now.scale)]
    waiting = ", and waits for the upscaler" if keyframe.waits(scene.now.scale) else ""
    return f"has {some(len(keyframe.strokes), 'stroke')}{waiting}."


def _whole_film(wiring: Wiring) -> None:
    count = text(elem_id="keyframe-count", elem_classes="heading")
    with gr.Row(elem_classes="switched"):
        rule = gr.Dropdown(list(RULES), label="Pick by", filterable=False, container=False, scale=3)
        number = gr.Number(24, label="N", precision=0, container=False, visible="hidden")
        pick = button("Pick")
    clear = button("Clear all but your own")
    wiring.notice("picking-notice")
    rule.input(lambda name: gr.update(visible="{}" in RULES[name] or "hidden"), rule, number, **PRIVATE)

    @wiring.on(pick.click, reading=[rule, number])
    def _pick(scene: Scene) -> None:
        pattern, n = RULES[scene.values[rule]], scene.values[number] or 0
        if "{}" in pattern and n < 1:
            raise UserError("N must be 1 or more. Type a number of frames.")
        scene.submit(Pick(rule=pattern.format(n), seed=random.getrandbits(32)))

    wiring.on(clear.click)(lambda scene: scene.now.project.edit_take("clearing of keyframes", Take.only_own))

    @wiring.shows(count, pick, clear)
    def _show(scene: Scene) -> Values:
        keyframes = scene.take.keyframes.values()
        return {
            count: f"Keyframes in the film: {len(keyframes):,}",
            pick: unless(scene.blind or scene.picking),
            clear: unless(
                all(each.holds_users_work for each in keyframes) and "There are no picked or restored keyframes."
            ),
        }
