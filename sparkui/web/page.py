"""Lay out the screen, and keep it in step with the project and its job."""

import gradio as gr

from engines.errors import UserError, describe
from sparkui.project.folder import list_projects, note_opened
from sparkui.render.jobs import current_job, submit
from sparkui.render.keyframes.agreement import has_agreement
from sparkui.render.preparing import known_needs
from sparkui.render.proxies import has_proxies
from sparkui.render.snapshot import Snapshot
from sparkui.render.tasks import Analyze
from sparkui.web.describing import summarize_take
from sparkui.web.library import Library, project_id
from sparkui.web.panels.exporting import export_panel
from sparkui.web.panels.keyframes import keyframe_panel
from sparkui.web.panels.models import models_panel
from sparkui.web.panels.opening import opening_panel
from sparkui.web.panels.settings import settings_panel
from sparkui.web.panels.source import source_panel
from sparkui.web.panels.status import status_bar
from sparkui.web.panels.takes import takes_panel
from sparkui.web.parts import button, fault, text
from sparkui.web.viewer import Place, make_viewer
from sparkui.web.wiring import PRIVATE, Scene, Values, Wiring

TABS = {
    "Source": source_panel,
    "Keyframe": keyframe_panel,
    "Restore": settings_panel,
    "Takes": takes_panel,
    "Export": export_panel,
}


def build_page(library: Library) -> gr.Blocks:
    with gr.Blocks(title="SparkUI", fill_width=True, analytics_enabled=False) as page:
        with gr.Row(elem_id="header"):
            open_button = button("Open…", scale=0, min_width=90)
            title = text("SparkUI", elem_id="title")
            summary = text(elem_id="summary", elem_classes="hint")
            models_button = button("Models…", scale=0, min_width=100)
        viewer = make_viewer()
        wiring = Wiring(library, viewer)
        with gr.Tabs(elem_id="side", selected="Keyframe"):
            for label, panel in TABS.items():
                with gr.Tab(label, id=label, render_children=True):  # at once, so that none misses a redraw
                    panel(wiring)
        with gr.Row(elem_id="footer"):
            status = status_bar(wiring)
        opening, trouble = opening_panel(library, open_button, page)
        models_panel(library, models_button)

        @wiring.shows(title, summary)
        def _show(scene: Scene) -> Values:
            source = scene.now.film.source
            facts = f"{source.size} · {float(source.rate):.5g} fps · {len(source):,} frames"
            return {title: f"{source.path.name} · {facts}", summary: summarize_take(scene.take)}

        def arrive(request: gr.Request) -> Values:
            if not (wanted := request.query_params.get("project") or next(map(project_id, list_projects()), None)):
                return {opening: gr.update(visible=True)}
            try:
                now = library.open(wanted)
                note_opened(now.project)
                _analyze_once(now)
            except (UserError, OSError) as error:
                return {opening: gr.update(visible=True), trouble: fault(describe(error))}
            first_own = next((frame for frame, keyframe in now.keyframes.items() if keyframe.own), 0)
            return {viewer: gr.update(start=Place(project=wanted, frame=first_own).model_dump())}

        def redraw(value: object, request: gr.Request) -> Values:
            try:
                scene = wiring.scene(Place.model_validate(value))
                return wiring.changes((each for paint in wiring.painters for each in paint(scene).items()), request)
            except (UserError, OSError) as error:
                return wiring.changes([(status, fault(describe(error)))], request)

        page.load(arrive, None, [viewer, opening, trouble], **PRIVATE)
        # The viewer asks for this when the playhead rests or the project changes. One at a time, so none is overtaken.
        # Unless it is told where, Gradio keeps a hidden stopwatch running on every output.
        viewer.redraw(
            redraw,
            viewer,
            [viewer, *wiring.outputs],
            queue=False,
            trigger_mode="always_last",
            show_progress_on=trouble,
            **PRIVATE,
        )
    return page


def _analyze_once(now: Snapshot) -> None:
    """A new project starts with its shots and automatic keyframes, so that Propagate is all that it needs."""
    job = current_job(now.project.folder)
    held_off = job and (job.running or (job.kind, job.state) == ("analyze", "cancelled"))
    found = has_proxies(now.film) and has_agreement(now.film) and known_needs(now.film)
    if not (held_off or (now.document.analyzed and found)):
        submit(now.project.folder, Analyze())
