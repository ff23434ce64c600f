"""Lay out the screen, and keep it in step with the project and its job."""

import gradio as gr

from engines.errors import UserError, printable
from sparkui.film.film import SourceMissing
from sparkui.project.folder import note_opened
from sparkui.web.components import button, error_value, fold, text
from sparkui.web.descriptions import summarize_take
from sparkui.web.endpoints import add_endpoints
from sparkui.web.library import Library, analyze_once, wanted_by
from sparkui.web.panels.doctor import doctor_panel
from sparkui.web.panels.exporting import export_panel
from sparkui.web.panels.finishing import finishing_panel
from sparkui.web.panels.keyframes import keyframe_panel
from sparkui.web.panels.models import models_panel
from sparkui.web.panels.offer import offer_panel
from sparkui.web.panels.opening import opening_panel
from sparkui.web.panels.queue import queue_panel
from sparkui.web.panels.settings import settings_panel
from sparkui.web.panels.source import source_panel
from sparkui.web.panels.status import status_bar
from sparkui.web.panels.steps import done_steps
from sparkui.web.panels.takes import takes_panel
from sparkui.web.viewer import ViewerState, make_viewer
from sparkui.web.wiring import PRIVATE, PageContext, Values, Wiring

STEPS = {
    "Prepare": source_panel,
    "Keyframes": keyframe_panel,
    "Propagate": settings_panel,
    "Finish": finishing_panel,
    "Export": export_panel,
}


def build_page(library: Library) -> gr.Blocks:
    with gr.Blocks(title="SparkUI", fill_width=True, analytics_enabled=False) as blocks:
        viewer = make_viewer()
        wiring = Wiring(library, viewer)
        with gr.Row(elem_id="header"):
            open_button = button("Open…", scale=0, min_width=80)
            title = text("SparkUI", elem_id="title")
            summary = text(elem_id="summary", elem_classes="hint")
            with fold("Takes", elem_id="open-takes"):
                takes_panel(wiring)
            queue_button = button("Queue…", scale=0, min_width=80, elem_id="open-queue")
            models_button = button("Models…", scale=0, min_width=90)
            doctor_button = button("Doctor…", scale=0, min_width=80)
        with gr.Tabs(elem_id="side"):
            for label, panel in STEPS.items():
                with gr.Tab(label, id=label, render_children=True):  # at once, so that none misses a redraw
                    panel(wiring)
        with gr.Row(elem_id="footer"):
            status = status_bar(wiring)
        opening, trouble, relink = opening_panel(library, open_button, blocks)
        models_panel(library, models_button)
        queue_panel(queue_button, library, viewer, blocks)
        doctor_panel(doctor_button, blocks)
        offer_panel(wiring)
        add_endpoints(library)

        @wiring.shows(title, summary)
        def _show(page: PageContext) -> Values:
            source = page.film.source
            facts = f"{source.size} · {float(source.rate):.5g} fps · {len(source):,} frames"
            named = {title: f"{printable(source.path.name)} · {facts}", summary: summarize_take(page.take)}
            return named | {viewer: gr.update(done=done_steps(page))}

        def cannot_open(error: UserError | OSError) -> Values:
            lost = gr.update(visible=isinstance(error, SourceMissing) and library.takes_paths)
            return {opening: gr.update(visible=True), trouble: error_value(error), relink: lost}

        def arrive(request: gr.Request) -> Values:
            if not (wanted := wanted_by(request)):
                return {opening: gr.update(visible=True)}
            try:
                snapshot = library.open(wanted)
                note_opened(snapshot.project)
                analyze_once(snapshot)
            except (UserError, OSError) as error:
                return cannot_open(error)
            first_own = next((frame for frame, keyframe in snapshot.keyframes.items() if keyframe.is_user_made), 0)
            return {viewer: gr.update(start=ViewerState(project=wanted, frame=first_own).model_dump())}

        def redraw(value: object, request: gr.Request) -> Values:
            try:
                page = wiring.page({viewer: value}, request)
                return wiring.changes((each for paint in wiring.updaters for each in paint(page).items()), request)
            except (UserError, OSError) as error:
                offer = cannot_open(error).items() if isinstance(error, SourceMissing) else ()
                return wiring.changes([(status, error_value(error)), *offer], request)

        blocks.load(arrive, None, [viewer, opening, trouble, relink], **PRIVATE)
        # The viewer asks for this when the playhead rests or the project changes. One at a time, so none is overtaken.
        # Unless it is told where, Gradio keeps a hidden stopwatch running on every output.
        outputs = [viewer, opening, trouble, relink, *wiring.outputs]
        timing = {"queue": False, "trigger_mode": "always_last", "show_progress_on": trouble}
        viewer.redraw(redraw, viewer, outputs, **timing, **PRIVATE)
    return blocks
