"""The panel that exports the result, the keyframes or a comparison, and lists exports to download."""

from functools import lru_cache

import gradio as gr
from rich.filesize import decimal

from sparkui.media.formats import SEQUENCES
from sparkui.media.source import Source
from sparkui.render.compare.labelled import check_rendered
from sparkui.render.compare.sides import list_sides
from sparkui.render.estimate import estimate
from sparkui.render.export.delivery import compared_frames, encoding_of
from sparkui.render.export.joining import remarks_on
from sparkui.render.export.record import is_record, record_file
from sparkui.render.jobs.tasks import Export, ExportComparison, ExportKeyframes
from sparkui.render.progress import some
from sparkui.web.panels.binding import bind_settings
from sparkui.web.parts import button, links, text
from sparkui.web.routes import export_url
from sparkui.web.wiring import Scene, Values, Wiring, unless

FORMATS = [
    ("MP4: H.264, plays anywhere", ".mp4 h264"),
    ("MP4: H.265, smaller, keeps 10 bits", ".mp4 h265"),
    ("MOV: ProRes 422 HQ master", ".mov prores"),
    ("MKV: FFV1, lossless", ".mkv ffv1"),
    *((f"ZIP: {kind.upper()} frames", f".zip {kind}") for kind in SEQUENCES),
]
LAYOUTS = [("Side by side", "pair"), ("Wipe", "wipe"), ("Difference", "difference")]


def export_panel(wiring: Wiring) -> None:
    _finishing(wiring)
    _film(wiring)
    _comparison(wiring)
    _downloads(wiring)


def _finishing(wiring: Wiring) -> None:
    with gr.Row():
        mix, grain = (
            gr.Slider(0, 1, 0, step=0.05, label=label, buttons=[], min_width=150) for label in ("Source", "Grain")
        )
    text("They are mixed into the result, with no new render.", elem_classes="hint")
    wiring.notice("finishing-notice")
    bind_settings(wiring, mix=mix, grain=grain)


def _film(wiring: Wiring) -> None:
    chosen = gr.Dropdown(FORMATS, label="Format", filterable=False)
    summary = text(elem_id="export-summary", elem_classes="hint")
    with gr.Row():
        film, keyframes = button("Export film"), button("Export keyframes")
    wiring.notice("export-notice")

    def choose(scene: Scene, format: str) -> None:
        if format in dict(FORMATS).values():
            scene.now.project.amend(lambda document: document.but(format=format))

    wiring.binds(chosen, lambda scene: scene.now.document.format, choose)
    wiring.on(keyframes.click)(lambda scene: scene.submit(ExportKeyframes()))

    @wiring.on(film.click, reading=[chosen])
    def _export(scene: Scene) -> None:
        seconds = estimate(scene.now.plan, scene.chores).seconds if scene.now.plan else None
        scene.submit(Export(take=scene.take, format=scene.values[chosen]), seconds)

    @wiring.shows(summary, film, keyframes)
    def _show(scene: Scene) -> Values:
        now = scene.now
        trim, encoding, size = now.film.trim, encoding_of(now.document.format), now.film.source.size.times(now.scale)
        what = f"Frames {trim[0]:,} to {trim[-1]:,}" if trim else "The whole film"
        whole = f"{what} at {encoding.codec.padded(size) if encoding.codec else size}"
        whole += f"{', with sound' * bool(encoding.codec and now.film.source.has_sound)}."
        if now.plan:
            cost = estimate(now.plan, scene.chores, encoding)
            whole += f" It renders {some(cost.frames, 'frame')} first, and" if cost.frames else " It"
            whole += f" needs about {decimal(cost.size, precision=0)} of disk."
        return {
            summary: " ".join([whole, *_remarks(now.film.source, now.document.format)]),
            film: unless(scene.picking or now.fault),
            keyframes: unless(scene.busy("keyframes") or (not scene.take.keyframes and "There are no keyframes.")),
        }


@lru_cache(maxsize=8)
def _remarks(source: Source, format: str) -> list[str]:
    return remarks_on(encoding_of(format), source)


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
        marked = scene.now.marked and scene.now.selected
        return {
            heading: f"Compare {one} with {other}",
            still: unless(scene.busy("comparison")),
            video: unless(
                scene.busy("comparison"), value=f"Export {marked[0]} to {marked[-1]}" if marked else "Export video"
            ),
        }


def _downloads(wiring: Wiring) -> None:
    heading, downloads, folder = text(elem_classes="heading"), links(), text(elem_classes="hint")

    @wiring.shows(heading, downloads, folder)
    def _show(scene: Scene) -> Values:
        project, files = scene.now.project, scene.now.project.list_exports()
        urls = {file: export_url(project, file) for file in files}
        return {
            heading: "Click to download" if files else "",
            downloads: [
                {
                    "href": url,
                    "label": file.name,
                    "note": decimal(file.stat().st_size),
                    "record": urls.get(record_file(file)),
                }
                for file, url in urls.items()
                if not is_record(file)
            ],
            folder: f"They are kept in {project.exports}" if files else "",
        }
