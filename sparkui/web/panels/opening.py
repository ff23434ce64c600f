"""The panel that opens an upload, the sample or an earlier project."""

from datetime import datetime

import gradio as gr

from sparkui.render.opening import open_copy, open_sample
from sparkui.web.library import Library, project_id
from sparkui.web.panels import errors_as_toasts, links, text, uploaded

# A page shows one project for as long as it lives, so that no late reply can be taken for another's.
GO_TO_PROJECT = "(id) => { location.href = `?project=${id}` }"


def opening_panel(library: Library, button: gr.Button, page: gr.Blocks) -> gr.Column:
    with gr.Column(elem_id="opening", visible=False) as panel:
        text("Open a film", elem_classes="heading")
        upload = gr.File(show_label=False, height=170)
        with gr.Row():
            sample = gr.Button("Open the sample", variant="primary", size="md")
            close = gr.Button("Close", size="md")
        recent = links(elem_id="recent")
    opened = gr.Textbox(visible="hidden")

    def open_upload(location: str) -> str:
        with errors_as_toasts(), uploaded(location) as file:
            return project_id(open_copy(file))

    def open_the_sample() -> str:
        with errors_as_toasts():
            return project_id(open_sample())

    def list_recent() -> list[dict[str, str]]:
        return [
            {
                "href": f"?project={project_id(project)}",
                "label": project.folder.name,
                "note": f"{datetime.fromtimestamp(project.file.stat().st_mtime):%Y-%m-%d %H:%M}",
            }
            for project in library.projects()
        ]

    received = upload.upload(open_upload, upload, opened, show_progress_on=upload, api_visibility="private")
    received.failure(lambda: None, None, upload, api_visibility="private")
    for event in (received, sample.click(open_the_sample, None, opened, api_visibility="private")):
        event.success(None, opened, js=GO_TO_PROJECT)
    gr.on([page.load, button.click], list_recent, None, recent, api_visibility="private")
    button.click(lambda: gr.update(visible=True), None, panel, api_visibility="private")
    close.click(lambda: gr.update(visible=False), None, panel, api_visibility="private")
    return panel
