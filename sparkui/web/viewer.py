"""The viewer and timeline: one component, drawn by the scripts in static/."""

import re

import gradio as gr
from lucide import lucide_icon
from pydantic import BaseModel

from sparkui.web.routes import STATIC

# Gradio offers an event only if its name is quoted in this script.
MOUNT = """
import(new URL("viewer/viewer.js", document.baseURI))
  .then(({ mount }) => mount(element, props, watch, () => trigger("redraw")));
"""
ANNOUNCE_EDIT = "() => { document.dispatchEvent(new Event('edited')) }"
DOWNLOAD_KEYFRAME = "() => { document.dispatchEvent(new Event('download-keyframe')) }"
COMPARE_PREPARATION = "() => { document.dispatchEvent(new Event('compare-preparation')) }"


class ViewerState(BaseModel):
    """What a page is looking at. The page keeps this itself, so it outlasts a restart of the server."""

    project: str = ""
    frame: int = 0
    sides: tuple[str, str] = ("source", "result")


def make_viewer() -> gr.HTML:
    """Return the viewer. Its value is a ViewerState, `start` the first one, `reasons` why controls are disabled,
    and `done` the finished steps.

    It is no subclass, because Gradio writes a stub file into the package for each of those.
    """
    return gr.HTML(
        ViewerState().model_dump(),
        start=None,
        reasons=None,
        done=[],
        # The template must not depend on properties, or each update would reset the canvases.
        html_template=_with_icons((STATIC / "viewer.html").read_text(encoding="utf-8")),
        js_on_load=MOUNT,
        apply_default_css=False,
        elem_id="viewer",
    )


def _with_icons(html: str) -> str:
    """Put Lucide's drawing into each <i data-icon="NAME">."""
    return re.sub(r'<i data-icon="([\w-]+)">', lambda found: f'<i aria-hidden="true">{lucide_icon(found[1])}', html)
