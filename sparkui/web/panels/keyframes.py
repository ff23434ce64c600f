"""The panel for the keyframe at the playhead, and for all keyframes at once."""

import random
from pathlib import PurePath

import gradio as gr

from engines.errors import UserError
from sparkui.common.notices import Notice
from sparkui.common.progress import plural
from sparkui.jobs.tasks import Pick
from sparkui.project.keyframes import Keyframe
from sparkui.project.takes import Take
from sparkui.web.components import button, fold, template, text, uploaded
from sparkui.web.descriptions import name_version
from sparkui.web.panels.upscaling import upscaler_controls, upscaler_settings
from sparkui.web.routes import project_url
from sparkui.web.viewer import DOWNLOAD_KEYFRAME
from sparkui.web.wiring import PRIVATE, PageContext, Values, Wiring, disabled_if
from sparkui.workbench.edits import AtFrame, apply_edit
from sparkui.workbench.retouching import keyframe_from_result
from sparkui.workbench.round_trip import import_pictures

STATES = {
    "picked": "is a keyframe. It has not been upscaled yet.",
    "restored": "has been upscaled.",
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
SHOW_CHOSEN = """const show = () => element.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
new MutationObserver(show).observe(element, { subtree: true, childList: true, attributes: true });
new ResizeObserver(show).observe(element)"""


def keyframe_panel(wiring: Wiring) -> None:
    _this_frame(wiring)
    upscaler_controls(wiring)
    with fold("All the film's keyframes"):
        _whole_film(wiring)
    with fold("Upscaler's settings"):
        upscaler_settings(wiring)


def _this_frame(wiring: Wiring) -> None:
    state = text(elem_id="keyframe-state")
    versions = template(VERSIONS, [], SHOW_CHOSEN, elem_id="versions")
    with gr.Row():
        add, remove, from_result = button("Add"), button("Remove"), button("From the result", min_width=130)
    with gr.Row():
        download = button("Download PNG")
        upload = gr.UploadButton("Import pictures", size="md", min_width=60, file_count="multiple")
    wiring.notice("keyframe-notice")

    download.click(None, js=DOWNLOAD_KEYFRAME)
    wiring.on(add.click)(lambda page: apply_edit(page.snapshot, AtFrame(kind="addKeyframe", frame=page.frame)))
    wiring.on(remove.click)(lambda page: apply_edit(page.snapshot, AtFrame(kind="removeKeyframe", frame=page.frame)))
    wiring.on(from_result.click)(lambda page: keyframe_from_result(page.snapshot, page.frame))

    @wiring.on(upload.upload, reading=[upload])
    def _import(page: PageContext) -> Notice:
        with uploaded(page.values[upload]) as files:
            return import_pictures(page.snapshot, files, page.frame)

    @wiring.shows(state, versions, add, remove, from_result, upload)
    def _show(page: PageContext) -> Values:
        snapshot, frame, url = page.snapshot, page.frame, project_url(page.project)
        keyframe = snapshot.keyframes.get(frame, Keyframe())
        return {
            state: f"Frame {frame} {_state(page)} {page.blind}",
            versions: [
                {
                    "picture": version.picture,
                    "url": f"{url}/versions/{PurePath(version.picture).stem}.jpeg",
                    "label": name_version(version),
                    "chosen": str(version.picture == keyframe.picture).lower(),
                }
                for version in keyframe.versions
            ],
            add: disabled_if(page.blind or (frame in snapshot.keyframes and "This frame is a keyframe already.")),
            remove: disabled_if(frame not in snapshot.keyframes and "This frame is not a keyframe."),
            from_result: disabled_if(
                page.blind or (not snapshot.rendering(frame) and "This frame has no result yet. Press Propagate first.")
            ),
            upload: disabled_if(page.blind),
        }


def _state(page: PageContext) -> str:
    if not (keyframe := page.snapshot.keyframes.get(page.frame)):
        return (
            "gets an automatic keyframe, made from those around it."
            if page.frame in page.snapshot.guides
            else "is not a keyframe."
        )
    if not keyframe.strokes:
        return STATES[keyframe.state(page.snapshot.scale)]
    waiting = ", and waits for the upscaler" if keyframe.needs_upscale(page.snapshot.scale) else ""
    return f"has {plural(len(keyframe.strokes), 'stroke')}{waiting}."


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
    def _pick(page: PageContext) -> None:
        pattern, n = RULES[page.values[rule]], page.values[number] or 0
        if "{}" in pattern and n < 1:
            raise UserError("N must be 1 or more. Type a number of frames.")
        page.submit(Pick(rule=pattern.format(n), seed=random.getrandbits(32)))

    wiring.on(clear.click)(lambda page: page.project.edit_take("clearing of keyframes", Take.user_made_only))

    @wiring.shows(count, pick, clear)
    def _show(page: PageContext) -> Values:
        keyframes = page.take.keyframes.values()
        return {
            count: f"Keyframes in the film: {len(keyframes):,}",
            pick: disabled_if(page.blind or page.picking),
            clear: disabled_if(all(each.holds_users_work for each in keyframes) and "All the keyframes are your own."),
        }
