"""The viewer and timeline: one component, drawn by the scripts in static/."""

from typing import Any

import gradio as gr
from pydantic import BaseModel

from sparkui.render.result import rendered_runs
from sparkui.render.snapshot import Snapshot
from sparkui.web.routes import STATIC, project_url

# Gradio offers an event only if its name is quoted in this script.
MOUNT = """
const { mount } = await import(new URL("viewer/viewer.js", document.baseURI));
mount(element, props, watch, () => trigger("rest"));
"""


class Place(BaseModel):
    """Where a page is. The page keeps this itself, so it outlasts a restart of the server."""

    project: str = ""
    frame: int = 0


class Viewer(gr.HTML):
    """Its value is the Place. Its `film` property, from `describe_film`, is what it draws."""

    def __init__(self, film: dict[str, Any] | None = None, **properties: Any) -> None:
        # The template must not depend on properties, or each update would reset the canvases.
        fixed: dict[str, Any] = {
            "html_template": (STATIC / "viewer.html").read_text(encoding="utf-8"),
            "js_on_load": f"(async () => {{{MOUNT}}})()",
            "apply_default_css": False,
        }
        super().__init__(film=film, **properties | fixed)

    def preprocess(self, payload: Any) -> Any:
        return Place.model_validate(payload or {})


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
