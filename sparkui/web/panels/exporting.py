"""The panel that exports the result, the keyframes or a comparison, and lists exports to download."""

from urllib.parse import quote

import gradio as gr
from rich.filesize import decimal

from sparkui.render.compare.labelled import check_rendered
from sparkui.render.compare.sides import list_sides
from sparkui.render.delivery import compared_frames
from sparkui.render.tasks import Export, ExportComparison, ExportKeyframes
from sparkui.web.parts import button, links, text
from sparkui.web.routes import project_url
from sparkui.web.wiring import Scene, Values, Wiring, unless

FORMATS = [("MP4: H.264, plays anywhere", ".mp4"), ("MKV: FFV1, lossless", ".mkv"), ("ZIP: PNG frames", ".zip")]
LAYOUTS = [("Side by side", "pair"), ("Wipe", "wipe"), ("Difference", "difference")]


def export_panel(wiring: Wiring) -> None:
    _film(wiring)
    _comparison(wiring)
    _downloads(wiring)


def _film(wiring: Wiring) -> None:
    suffix = gr.Radio(FORMATS, value=".mp4", label="Format", elem_id="format")
    summary = text(elem_classes="hint")
    with gr.Row():
        film, keyframes = button("Export film"), button("Export keyframes")
    wiring.notice("export-notice")
    wiring.on(film.click, reading=[suffix])(
        lambda scene: scene.submit(Export(take=scene.take, suffix=scene.values[suffix]))
    )
    wiring.on(keyframes.click)(lambda scene: scene.submit(ExportKeyframes()))

    @wiring.shows(summary, film, keyframes)
    def _show(scene: Scene) -> Values:
        source = scene.now.film.source
        sound = ", with the source's sound in a video" if source.has_sound else ""
        return {
            summary: f"The whole film at {source.size.times(scene.now.scale)}{sound}, rendered first if need be.",
            film: unless(scene.busy or scene.now.fault),
            keyframes: unless(scene.busy or (not scene.take.keyframes and "There are no keyframes.")),
        }


def _comparison(wiring: Wiring) -> None:
    heading = text(elem_classes="heading")
    layout = gr.Radio(LAYOUTS, value="pair", label="Layout", elem_id="layout")
    with gr.Row():
        still, video = button("Export still"), button("Export video")
    wiring.notice("comparison-notice")

    def export(scene: Scene, frame: int | None) -> None:
        task = ExportComparison(sides=scene.place.sides, layout=scene.values[layout], frame=frame)
        check_rendered(scene.now, task.sides, compared_frames(scene.now, task))
        scene.submit(task)

    wiring.on(still.click, reading=[layout])(lambda scene: export(scene, scene.frame))
    wiring.on(video.click, reading=[layout])(lambda scene: export(scene, None))

    @wiring.shows(heading, still, video)
    def _show(scene: Scene) -> Values:
        one, other = (list_sides(scene.now).get(side, side) for side in scene.place.sides)
        marked = scene.now.marked
        return {
            heading: f"Compare {one} with {other}",
            still: unless(scene.busy),
            video: unless(scene.busy, value=f"Export {marked[0]} to {marked[-1]}" if marked else "Export video"),
        }


def _downloads(wiring: Wiring) -> None:
    heading, downloads, folder = text(elem_classes="heading"), links(), text(elem_classes="hint")

    @wiring.shows(heading, downloads, folder)
    def _show(scene: Scene) -> Values:
        project, files = scene.now.project, scene.now.project.list_exports()
        url = f"{project_url(project)}/exports"
        return {
            heading: "Click to download" if files else "",
            downloads: [
                {"href": f"{url}/{quote(file.name)}", "label": file.name, "note": decimal(file.stat().st_size)}
                for file in files
            ],
            folder: f"They are kept in {project.exports}" if files else "",
        }
