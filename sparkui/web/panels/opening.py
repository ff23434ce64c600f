"""The dialog that opens an upload, a path, the sample or an earlier project. With none open, it is the whole screen."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any

import gradio as gr

from engines.errors import UserError, printable
from sparkui.film.film import SourceMissing
from sparkui.project.folder import Project, list_projects
from sparkui.web.browsing import list_folder
from sparkui.web.components import PRESS, button, error_value, notice, template, text, uploaded
from sparkui.web.library import NO_FOLDERS, Library, project_id, wanted_by
from sparkui.web.wiring import PRIVATE
from sparkui.workbench.opening import AnotherFilm, open_copy, open_path, open_sample, relink

# A page shows one project for as long as it lives, so that no late reply can be taken for another's.
GO_TO_PROJECT = "(id) => { if (id) location.href = `?project=${id}` }"
WELCOME = "Open a film, and then follow the amber button at the bottom right. New here? Try the sample."
BROWSER = """
<p><b>{{value.folder}}</b>{{#each value.places}}
<button data-action="{{action}}" data-subject="{{subject}}">{{label}}</button>{{/each}}</p>
<div role="group" aria-label="Folders and films">{{#each value.entries}}
<button data-action="{{action}}" data-subject="{{subject}}">{{label}}</button>{{/each}}
<small>{{value.note}}</small></div>
"""
RECENT = """
{{#each value}}<a href="?project={{id}}"><img src="projects/{{id}}/poster.jpeg" alt="" loading="lazy">
<span>{{name}}</span><small>{{saved}}</small></a>{{/each}}
"""

Outcome = tuple[str, object, None, object]
"""The id of the project to go to, the notice, the emptied upload, and whether to offer relinking anyway."""


def opening_panel(library: Library, opener: gr.Button, blocks: gr.Blocks) -> tuple[gr.Column, gr.HTML, gr.Button]:
    """Build the dialog. Return it, its notice, and the button to show if the page's project has lost its film."""
    with gr.Column(elem_id="opening", elem_classes="dialog", visible=False) as panel:
        text("Open a film", elem_classes="heading")
        text(WELCOME)
        with gr.Row(equal_height=True):
            browser = template(BROWSER, {}, PRESS, elem_id="browser", visible=library.takes_paths)
            with gr.Column(scale=0, min_width=280):
                upload = gr.File(label="Or copy a film into a new project", height=200)
                sample = button("Open the sample", variant="primary")
        with gr.Row(elem_classes="field"):
            hint = f"Within {library.folders[0]}" if library.folders else "A video, a folder of pictures or a project"
            label = "Path of a film to use where it is"
            hint = hint if library.takes_paths else NO_FOLDERS
            path = gr.Textbox(label=label, placeholder=hint, max_lines=1, interactive=library.takes_paths, scale=4)
            by_path = button("Open path", interactive=library.takes_paths, min_width=100)
            found = button("Relink", variant="primary", visible=False, min_width=80)
        trouble = notice("opening-notice")
        anyway = button("Relink anyway", variant="stop", visible=False)
        text("Recent projects", elem_id="recent-heading", elem_classes="heading")
        recent = template(RECENT, [], elem_id="recent")
        close = button("Close", elem_classes="close")
    opened, tried = gr.Textbox(visible="hidden"), list[str | None]()

    def attempt(opening: Callable[[], Project]) -> Outcome:
        try:
            return project_id(opening()), {}, None, gr.skip()
        except (UserError, OSError) as error:
            return "", error_value(error), None, gr.update(visible=isinstance(error, AnotherFilm))

    def open_upload(location: str) -> Project:
        with uploaded([location]) as (file,):
            return open_copy(file)

    def open_typed(typed: str | None) -> Outcome:
        return attempt(lambda: open_path(library.path(typed or "")))

    def relink_to(typed: str | None, request: gr.Request, confirmed: bool = False) -> Outcome:
        def relinked() -> Project:
            relink(project := library.project(wanted_by(request)), library.path(typed or ""), confirmed)
            return project

        tried[:] = [typed]
        return attempt(relinked)

    def relink_anyway(typed: str | None, request: gr.Request) -> object:
        return relink_to(typed, request, confirmed=True)

    def enter(typed: str | None, request: gr.Request) -> Outcome:
        """Do what the prominent button does: relink a lost film, or else open the path."""
        return relink_to(typed, request) if _has_lost_its_film(library, wanted_by(request)) else open_typed(typed)

    def browse(event: gr.EventData, request: gr.Request) -> object:
        if event.action == "open":
            return *enter(f'"{json.loads(event.subject)}"', request), gr.skip()
        try:
            return "", {}, None, gr.skip(), list_folder(library, event.subject)
        except (UserError, OSError) as error:
            return "", error_value(error), None, gr.skip(), gr.skip()

    def list_recent() -> list[dict[str, str]]:
        saved = {each: datetime.fromtimestamp(each.file.stat().st_mtime) for each in list_projects()}
        return [
            {"id": project_id(project), "name": printable(project.folder.name), "saved": f"{time:%Y-%m-%d %H:%M}"}
            for project, time in saved.items()
        ]

    outputs = [opened, trouble, upload, anyway]
    # Past the queue, whose stream would still be open when the page leaves, and log an error.
    waiting: dict[str, Any] = {"show_progress_on": upload, "api_visibility": "private", "queue": False}
    # Relink anyway is for the path that was last tried. The event of typing that path can arrive after Enter's.
    path.input(
        lambda typed: gr.skip() if typed in tried else gr.update(visible=False), path, anyway, queue=False, **PRIVATE
    )
    for event in (
        upload.upload(lambda location: attempt(lambda: open_upload(location)), upload, outputs, **waiting),
        sample.click(lambda: attempt(open_sample), None, outputs, **waiting),
        found.click(relink_to, path, outputs, **waiting),
        anyway.click(relink_anyway, path, outputs, **waiting),
        by_path.click(open_typed, path, outputs, **waiting),
        browser.click(browse, None, [*outputs, browser], **waiting),
        path.submit(enter, path, outputs, **waiting),
    ):
        event.then(None, opened, js=GO_TO_PROJECT)
    gr.on([blocks.load, opener.click], list_recent, None, recent, queue=False, **PRIVATE)
    if library.takes_paths:
        blocks.load(lambda: list_folder(library, None), None, browser, queue=False, **PRIVATE)
    opener.click(lambda: gr.update(visible=True), None, panel, queue=False, **PRIVATE)
    close.click(lambda: gr.update(visible=False), None, panel, queue=False, **PRIVATE)
    return panel, trouble, found


def _has_lost_its_film(library: Library, wanted: str) -> bool:
    try:
        library.open(wanted)
    except (UserError, OSError) as error:
        return isinstance(error, SourceMissing)
    return False
