"""The panel that exports the result, the keyframes or a comparison, and lists exports to download."""

from functools import lru_cache

import gradio as gr
from rich.filesize import decimal

from sparkui.common.progress import plural
from sparkui.compare.labelled import check_rendered
from sparkui.compare.sides import list_sides
from sparkui.export.join import export_remarks
from sparkui.export.parts import export_size
from sparkui.export.record import is_record, record_file
from sparkui.jobs.exports import compared_frames, encoding_of
from sparkui.jobs.tasks import Export, ExportComparison, ExportKeyframes
from sparkui.media.formats import SEQUENCES
from sparkui.media.source import Source
from sparkui.project.settings import Finishing
from sparkui.render.estimate import estimate
from sparkui.web.components import button, links, text
from sparkui.web.panels.binding import setting_controls
from sparkui.web.routes import export_url
from sparkui.web.wiring import PageContext, Values, Wiring, disabled_if

FORMATS = [
    ("MP4: H.264, plays anywhere", ".mp4 h264"),
    ("MP4: H.265, smaller, keeps 10 bits", ".mp4 h265"),
    ("MOV: ProRes 422 HQ master", ".mov prores"),
    ("MKV: FFV1, lossless", ".mkv ffv1"),
    *((f"ZIP: {kind.upper()} frames", f".zip {kind}") for kind in SEQUENCES),
]
LAYOUTS = [("Side by side", "pair"), ("Wipe", "wipe"), ("Difference", "difference")]


def export_panel(wiring: Wiring) -> None:
    _film(wiring)
    text("Finishing, with no new render", elem_classes="heading")
    wiring.notice("finishing-notice")
    setting_controls(wiring, Finishing)
    _comparison(wiring)
    _downloads(wiring)


def _film(wiring: Wiring) -> None:
    chosen = gr.Dropdown(FORMATS, label="Format", filterable=False)
    summary = text(elem_id="export-summary", elem_classes="hint")
    with gr.Row():
        film, keyframes = button("Export film"), button("Export keyframes")
    wiring.notice("export-notice")

    def choose(page: PageContext, format: str) -> None:
        if format in dict(FORMATS).values():
            page.project.amend(lambda document: document.replace(format=format))

    wiring.binds(chosen, lambda page: page.document.format, choose)
    wiring.on(keyframes.click)(lambda page: page.submit(ExportKeyframes()))

    @wiring.on(film.click, reading=[chosen])
    def _export(page: PageContext) -> None:
        seconds = estimate(page.snapshot.plan, page.work).seconds if page.snapshot.plan else None
        page.submit(Export(take=page.take, format=page.values[chosen]), seconds)

    @wiring.shows(summary, film, keyframes)
    def _show(page: PageContext) -> Values:
        snapshot = page.snapshot
        trim, encoding, size = page.film.trim, encoding_of(page.document.format), snapshot.size
        what = f"Frames {trim[0]:,} to {trim[-1]:,}" if trim else "The whole film"
        whole = f"{what} at {encoding.codec.padded(size) if encoding.codec else size}"
        whole += f"{', with sound' * bool(encoding.codec and snapshot.film.source.has_sound)}."
        if snapshot.plan:
            cost = estimate(snapshot.plan, page.work, export_size(snapshot.plan, encoding))
            whole += f" It renders {plural(cost.frames, 'frame')} first, and" if cost.frames else " It"
            whole += f" needs about {decimal(cost.size, precision=0)} of disk."
        return {
            summary: " ".join([whole, *_remarks(snapshot.film.source, snapshot.document.format)]),
            film: disabled_if(page.picking or snapshot.fault),
            keyframes: disabled_if(page.busy("keyframes") or (not page.take.keyframes and "There are no keyframes.")),
        }


@lru_cache(maxsize=8)
def _remarks(source: Source, format: str) -> list[str]:
    return export_remarks(encoding_of(format), source)


def _comparison(wiring: Wiring) -> None:
    heading = text(elem_classes="heading")
    layout = gr.Radio(LAYOUTS, value="pair", label="Layout", elem_id="layout")
    with gr.Row():
        still, video = button("Export still"), button("Export video")
    wiring.notice("comparison-notice")

    def export(page: PageContext, frame: int | None) -> None:
        task = ExportComparison(sides=page.place.sides, layout=page.values[layout], frame=frame)
        check_rendered(page.snapshot, task.sides, compared_frames(page.snapshot, task))
        page.submit(task)

    wiring.on(still.click, reading=[layout])(lambda page: export(page, page.frame))
    wiring.on(video.click, reading=[layout])(lambda page: export(page, None))

    @wiring.shows(heading, still, video)
    def _show(page: PageContext) -> Values:
        one, other = (list_sides(page.snapshot).get(side, side) for side in page.place.sides)
        marked = page.snapshot.marked and page.snapshot.selected
        return {
            heading: f"Compare {one} with {other}",
            still: disabled_if(page.busy("comparison")),
            video: disabled_if(
                page.busy("comparison"), value=f"Export {marked[0]} to {marked[-1]}" if marked else "Export video"
            ),
        }


def _downloads(wiring: Wiring) -> None:
    heading, downloads, folder = text(elem_classes="heading"), links(), text(elem_classes="hint")

    @wiring.shows(heading, downloads, folder)
    def _show(page: PageContext) -> Values:
        project, files = page.project, page.project.list_exports()
        urls = {file: export_url(project, file) for file in files}
        rows = [
            {"href": url, "label": f.name, "note": decimal(f.stat().st_size), "record": urls.get(record_file(f))}
            for f, url in urls.items()
            if not is_record(f)
        ]
        place = f"They are kept in {project.exports}" if files else ""
        return {heading: "Click to download" if files else "", downloads: rows, folder: place}
