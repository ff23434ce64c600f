"""The panel that exports the result, a reel, the keyframes or a comparison, and lists exports to download."""

from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import gradio as gr
from rich.filesize import decimal

from engines.errors import UserError
from sparkui.common.progress import duration, plural
from sparkui.compare.labelled import check_rendered
from sparkui.compare.sides import list_sides
from sparkui.export.encoding import Encoding
from sparkui.export.join import export_remarks
from sparkui.export.parts import encoding_seconds, export_size
from sparkui.export.record import is_record, record_file
from sparkui.export.timing import delivered_count, delivered_timecode
from sparkui.jobs.exports import compared_frames
from sparkui.jobs.queue import Queue
from sparkui.jobs.tasks import Export, ExportComparison, ExportKeyframes, Propagate
from sparkui.media.source import Source
from sparkui.project.delivery import Delivery
from sparkui.project.records import as_user_error
from sparkui.render.estimate import Estimate, WorkItem, estimate, pending
from sparkui.render.plan import Plan
from sparkui.web.components import button, fold, links, text
from sparkui.web.panels.delivering import bind_delivery, delivery_controls, rarer_controls
from sparkui.web.routes import export_url
from sparkui.web.wiring import PageContext, Values, Wiring, disabled_if

LATEST = 2  # exports that are listed outside the fold
LAYOUTS = [("Side by side", "pair"), ("Wipe", "wipe"), ("Difference", "difference")]


def export_panel(wiring: Wiring) -> None:
    delivery_controls(wiring)
    summary = text(elem_id="export-summary", elem_classes="hint")
    with gr.Row():
        film, marked = button("Export film", 94), button("Export in to out", 132)
        reel = button("Export reel", 94)
    wiring.notice("export-notice")

    def export(page: PageContext, frames: range | None = None, is_reel: bool = False) -> None:
        format, delivery = page.document.format, page.document.delivery.replace(reel=is_reel)
        # A reel is for watching, so it is an MP4 whatever the film's format is.
        submit_export(page, ".mp4 h264" if is_reel and not format.startswith(".mp4") else format, delivery, frames)

    wiring.on(film.click)(export)
    wiring.on(marked.click)(lambda page: export(page, page.snapshot.selected))
    wiring.on(reel.click)(lambda page: export(page, page.snapshot.marked and page.snapshot.selected, is_reel=True))
    _downloads(wiring)
    with fold("Quality, timecode and presets"):
        rarer_controls(wiring)
        _labels(wiring)
    with fold("Comparisons and keyframes"):
        _comparison(wiring)
        _keyframes(wiring)

    @wiring.shows(summary, film, marked, reel)
    def _show(page: PageContext) -> Values:
        unready = page.picking or page.snapshot.fault
        try:
            words = _summary(page)
        except UserError as error:
            words = unready = str(error)
        return {
            summary: words,
            film: disabled_if(unready),
            marked: disabled_if(unready or (not page.snapshot.marked and "Set in and out first.")),
            reel: disabled_if(unready),
        }


def submit_export(page: PageContext, format: Any, delivery: Delivery, frames: range | None = None) -> None:
    plan = page.snapshot.plan.narrowed(frames) if page.snapshot.plan and frames else page.snapshot.plan
    with as_user_error():
        task = Export(
            take=page.take, format=format, delivery=delivery, frames=(frames.start, frames.stop) if frames else None
        )
    work = pending(plan) if plan and not _is_being_rendered(page) else []
    page.submit(task, _cost(plan, work, Encoding.of(format, delivery)).seconds if plan else None)


def _is_being_rendered(page: PageContext) -> bool:
    """Return whether a job in the queue will render all of the present take, so that a later one need not."""
    requests = (Queue.of_renders().request(job) for job in page.jobs if job.active)
    tasks = (request.task for request in requests if request)
    return any(isinstance(task, Propagate | Export) and task.take == page.take and not task.frames for task in tasks)


def _cost(plan: Plan, work: list[WorkItem], encoding: Encoding) -> Estimate:
    frames = delivered_count(plan.film.source.timing_of(plan.frames), encoding.delivery)
    return estimate(plan, work, export_size(plan, encoding), frames * encoding_seconds(plan, encoding))


def _summary(page: PageContext) -> str:
    """Say what the export will be. Raises UserError if its timecode or its encoder cannot be had."""
    snapshot, source, trim, delivery = page.snapshot, page.film.source, page.film.trim, page.document.delivery
    encoding, size = Encoding.of(page.document.format, delivery), delivery.frame_size(snapshot.size)
    delivered_timecode(source, delivery)
    words = f"Frames {trim[0]:,} to {trim[-1]:,}" if trim else "The whole film"
    words += f" at {encoding.codec.padded(size) if encoding.codec else size}"
    words += f"{', with sound' * bool(encoding.codec and source.has_sound)}."
    if snapshot.plan:
        cost = _cost(snapshot.plan, page.work, encoding)
        words += f" It renders {plural(cost.frames, 'frame')} first, and" if cost.frames else " It"
        time = "" if cost.seconds is None else f"{duration(cost.seconds)} and "
        words += f" needs about {time}{decimal(cost.size, precision=0)} of disk."
    if delivery.height and (least := delivery.least_scale(source.size)) > snapshot.scale:
        words += f" The result is only enlarged to that size. For more detail, choose the scale ×{least}."
    return " ".join([words, *_remarks(source, page.document.format, delivery)])


@lru_cache(maxsize=8)
def _remarks(source: Source, format: str, delivery: Delivery) -> list[str]:
    return export_remarks(Encoding.of(format, delivery), source)


def _labels(wiring: Wiring) -> None:
    with gr.Row():
        before, after = (
            gr.Textbox(label=f"Reel's label {side}", max_lines=1, min_width=90) for side in ("before", "after")
        )
    wiring.notice("labels-notice")
    bind_delivery(
        wiring, before, lambda each: each.labels[0], lambda each, to: each.replace(labels=(to, each.labels[1]))
    )
    bind_delivery(
        wiring, after, lambda each: each.labels[1], lambda each, to: each.replace(labels=(each.labels[0], to))
    )


def _keyframes(wiring: Wiring) -> None:
    keyframes = button("Export keyframes")
    wiring.notice("keyframes-notice")
    wiring.on(keyframes.click)(lambda page: page.submit(ExportKeyframes()))

    @wiring.shows(keyframes)
    def _show(page: PageContext) -> Values:
        return {
            keyframes: disabled_if(page.busy("keyframes") or (not page.take.keyframes and "There are no keyframes."))
        }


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
    latest = links(elem_id="downloads")
    with fold("Earlier exports"):
        every, folder = links(), text(elem_classes="hint")

    @wiring.shows(latest, every, folder)
    def _show(page: PageContext) -> Values:
        project, files = page.project, page.project.list_exports()
        urls = {file: export_url(project, file) for file in files}
        rows = [
            {"href": url, "label": file.name, "note": _describe_file(file), "record": urls.get(record_file(file))}
            for file, url in urls.items()
            if not is_record(file)
        ]
        place = f"They are kept in {project.exports}" if files else "Nothing has been exported yet."
        return {latest: rows[:LATEST], every: rows[LATEST:], folder: place}


def _describe_file(file: Path) -> str:
    return f"{decimal((status := file.stat()).st_size)}, {datetime.fromtimestamp(status.st_mtime):%d %b %H:%M}"
