"""Lay out the screen, and keep it in step with the project and its job."""

import gradio as gr

from engines.errors import UserError, describe
from sparkui.render.jobs import current_job, submit
from sparkui.render.snapshot import Snapshot, snapshot
from sparkui.render.tasks import Pick
from sparkui.web.library import Library, project_id
from sparkui.web.panels import Scene, Values, Wiring, text
from sparkui.web.panels.exporting import export_panel
from sparkui.web.panels.keyframes import keyframe_panel
from sparkui.web.panels.models import models_panel
from sparkui.web.panels.opening import opening_panel
from sparkui.web.panels.settings import settings_panel
from sparkui.web.panels.status import fault, status_bar
from sparkui.web.viewer import Place, describe_film, make_viewer

SECONDS_BETWEEN_REDRAWS = 1


def build_page(library: Library) -> gr.Blocks:
    with gr.Blocks(title="SparkUI", fill_width=True, analytics_enabled=False) as page:
        with gr.Row(elem_id="header"):
            open_button = gr.Button("Open…", size="md", scale=0, min_width=90)
            title = text("SparkUI", elem_id="title")
        viewer = make_viewer()
        wiring = Wiring(library, viewer)
        # Every tab is built at once, since buttons on one read controls on another.
        with gr.Tabs(elem_id="side"):
            with gr.Tab("Keyframe", render_children=True):
                keyframe_panel(wiring)
            with gr.Tab("Restore", render_children=True):
                controls = settings_panel(wiring)
            with gr.Tab("Export", render_children=True):
                export_panel(wiring, controls)
            with gr.Tab("Models", render_children=True):
                models_panel(page)
        with gr.Row(elem_id="footer"):
            status = status_bar(wiring, controls)
        opening = opening_panel(library, open_button, page)

        @wiring.shows(viewer, title)
        def _show(scene: Scene) -> Values:
            source = scene.now.film.source
            facts = f"{source.size} · {float(source.rate):.5g} fps · {len(source):,} frames"
            return {viewer: gr.update(film=describe_film(scene.now)), title: f"{source.path.name} · {facts}"}

        def arrive(request: gr.Request) -> Values:
            wanted = request.query_params.get("project") or next(map(project_id, library.projects()), None)
            if not wanted:
                return {opening: gr.update(visible=True)}
            try:
                now = snapshot(library.find(wanted))
                _find_shots_once(now)
                place = Place(project=wanted, frame=min(now.imported, default=0))
                return {viewer: place.model_dump(), **controls.values_for(now.document.take.settings)}
            except (UserError, OSError) as error:
                return {opening: gr.update(visible=True), status: fault(describe(error))}

        def redraw(value: object) -> Values:
            place = Place.model_validate(value)
            if not place.project:
                return {status: gr.skip()}
            try:
                project = library.find(place.project)
                job = current_job(project.folder)  # first, so that a finished job is never shown without its work
                scene = Scene(snapshot(project), place.frame, job)
                return {part: update for paint in wiring.painters for part, update in paint(scene).items()}
            except (UserError, OSError) as error:
                return {status: fault(describe(error))}

        arrived = page.load(
            arrive, None, [viewer, opening, status, *controls.all], show_progress="hidden", api_visibility="private"
        )
        timer = gr.Timer(SECONDS_BETWEEN_REDRAWS)
        for event in (timer.tick, viewer.rest, *(action.then for action in (arrived, *wiring.actions))):
            event(
                redraw,
                viewer,
                wiring.outputs,
                queue=False,
                trigger_mode="always_last",
                show_progress="hidden",
                api_visibility="private",
            )
    return page


def _find_shots_once(now: Snapshot) -> None:
    """A new project starts with its shots and automatic keyframes, so that Propagate is all that it needs."""
    if now.document.cuts is None and current_job(now.project.folder) is None:
        submit(now.project.folder, Pick(rule="auto"))
