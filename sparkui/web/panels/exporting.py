"""The panel that exports the result and lists exports to download."""

from urllib.parse import quote

import gradio as gr
from rich.filesize import decimal

from sparkui.render.jobs import submit
from sparkui.render.tasks import Export
from sparkui.web.panels import Press, Scene, Values, Wiring, links, text
from sparkui.web.panels.settings import Controls
from sparkui.web.routes import project_url

FORMATS = [("MP4: H.264, plays anywhere", ".mp4"), ("MKV: FFV1, lossless", ".mkv"), ("ZIP: PNG frames", ".zip")]


def export_panel(wiring: Wiring, controls: Controls) -> None:
    suffix = gr.Radio(FORMATS, value=".mp4", label="Format", elem_id="format")
    summary = text(elem_classes="hint")
    start = gr.Button("Export film", size="md")
    downloads = links()
    folder = text(elem_classes="hint")

    @wiring.on(start.click, reading=[suffix, *controls.all])
    def _export(press: Press) -> None:
        submit(press.project.folder, Export(take=controls.save(press), suffix=press.values[suffix]))

    @wiring.shows(summary, start, downloads, folder)
    def _show(scene: Scene) -> Values:
        project, source = scene.now.project, scene.now.film.source
        size, files = source.size.times(scene.now.document.take.settings.scale), project.list_exports()
        sound = ", with the source's sound in a video" if source.has_sound else ""
        return {
            summary: f"{size}{sound}. Whatever is not rendered yet is rendered first.",
            start: gr.update(interactive=not scene.busy),
            downloads: [
                {
                    "href": f"{project_url(project)}/exports/{quote(file.name)}",
                    "label": file.name,
                    "note": decimal(file.stat().st_size),
                }
                for file in files
            ],
            folder: f"Click one to download it. They are kept in {project.exports}" if files else "",
        }
