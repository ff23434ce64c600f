"""What the app writes into a project's exports. None ever replaces an earlier one."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from zipfile import ZipFile

from engines.errors import printable
from sparkui.files import move, remove, scratch_beside, write_atomically
from sparkui.media.formats import CODECS, SEQUENCES
from sparkui.media.hdr import for_display
from sparkui.media.pictures import encode, to_levels
from sparkui.media.writing import write_video
from sparkui.project.folder import Project
from sparkui.render.compare.labelled import compare, comparison_size
from sparkui.render.export.destination import Destination
from sparkui.render.export.joining import export
from sparkui.render.export.parts import Encoding
from sparkui.render.export.record import record_file
from sparkui.render.jobs.tasks import ExportComparison
from sparkui.render.keyframes.round_trip import write_zip
from sparkui.render.plan import Plan
from sparkui.render.progress import Report, counted
from sparkui.render.workbench.snapshot import Snapshot


def encoding_of(format: str) -> Encoding:
    """`format` is a suffix and a codec, as in `.mp4 h265`. A sequence is packed into a `.zip`."""
    suffix, codec = format.split()
    return Encoding(SEQUENCES[codec], None) if suffix == ".zip" else Encoding(suffix, CODECS[codec])


def deliver_film(project: Project, plan: Plan, format: str, remarks: list[str], report: Report) -> Path:
    destination = Destination(_unused(project, "restored", format.split()[0]), encoding_of(format))
    if destination.encoding.codec:
        export(plan, destination, remarks, report)
        return destination.path
    with scratch_beside(destination.path) as frames, scratch_beside(destination.path) as archive:
        export(plan, replace(destination, path=frames), remarks, report)
        move(record_file(frames), record_file(destination.path))
        with ZipFile(archive, "w") as packed:
            for frame in sorted(frames.iterdir()):
                packed.write(frame, frame.name)
                remove(frame)
        move(archive, destination.path)
    return destination.path


def deliver_keyframes(now: Snapshot, report: Report) -> Path:
    with scratch_beside(file := _unused(now.project, "keyframes", ".zip")) as archive:
        write_zip(now, archive, report)
        move(archive, file)
    return file


def compared_frames(now: Snapshot, task: ExportComparison) -> range:
    return now.selected if task.frame is None else range(task.frame, task.frame + 1)


def deliver_comparison(now: Snapshot, task: ExportComparison, report: Report) -> Path:
    source, frames = now.film.source, compared_frames(now, task)
    pictures = counted(compare(now, task.sides, task.layout, frames), "Exporting", len(frames), report)
    if task.frame is None:
        file = _unused(now.project, "comparison", ".mp4")
        with scratch_beside(file) as scratch:
            write_video(
                scratch,
                pictures,
                comparison_size(now, task.sides, task.layout),
                source.timing_of(frames),
                CODECS["h264"],
            )
            move(scratch, file)
    else:
        file = _unused(now.project, f"comparison-at{task.frame}", ".png")
        write_atomically(file, encode(to_levels(for_display(next(pictures), source.color), source.deep)))
    return file


def _unused(project: Project, kind: str, suffix: str) -> Path:
    stem = f"{printable(project.source.stem)[:60]}-{kind}"
    files = (project.exports / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    return next(file for file in files if not file.exists())
