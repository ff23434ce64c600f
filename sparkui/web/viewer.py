"""The viewer and timeline: one component, drawn by the scripts in static/."""

from typing import Any

import gradio as gr
from pydantic import BaseModel

from sparkui.render.result import rendered_runs
from sparkui.render.snapshot import Snapshot
from sparkui.web.routes import STATIC, project_url

# Gradio offers an event only if its name is quoted in this script.
MOUNT = """
import(new URL("viewer/viewer.js", document.baseURI))
  .then(({ mount }) => mount(element, props, watch, () => trigger("rest")));
"""


class Place(BaseModel):
    """Where a page is. The page keeps this itself, so it outlasts a restart of the server."""

    project: str = ""
    frame: int = 0


def make_viewer() -> gr.HTML:
    """Its value is the Place. Its `film` property, from `describe_film`, is what it draws.

    It is no subclass, because Gradio writes a stub file into the package for each of those.
    """
    return gr.HTML(
        Place().model_dump(),
        film=None,
        # The template must not depend on properties, or each update would reset the canvases.
        html_template=(STATIC / "viewer.html").read_text(encoding="utf-8"),
        js_on_load=MOUNT,
        apply_default_css=False,
        elem_id="viewer",
    )


def describe_film(now: Snapshot) -> dict[str, Any]:
    source, settings = now.film.source, now.document.take.settings
    states: dict[int, str] = dict.fromkeys(now.guides, "derived")
    states |= {frame: keyframe.state(settings) for frame, keyframe in now.keyframes.items()}
    return {
        "url": project_url(now.project),
        "frames": len(source),
        "fps": float(source.rate),
        "size": source.size.times(settings.scale),
        "cuts": [source.frame_at(cut) for cut in now.document.cuts or ()],
        "keyframes": sorted(states.items()),
        "rendered": rendered_runs(now.plan),
        "stale": rendered_runs(now.propagated),
        "revision": now.revision,
    }
