"""What the app writes into a project's exports. None ever replaces an earlier one."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from zipfile import ZipFile

from engines.errors import printable
from sparkui.common.files import atomic_file, move, remove, scratch_beside, unused_path, write_atomically
from sparkui.common.progress import Report, with_progress
from sparkui.compare.labelled import compare, comparison_size
from sparkui.export.destination import Destination
from sparkui.export.encoding import Encoding
from sparkui.export.record import record_file
from sparkui.jobs.tasks import Export, ExportComparison
from sparkui.media.formats import CODECS
from sparkui.media.hdr import for_display
from sparkui.media.pictures import encode, to_levels
from sparkui.media.writing import write_video
from sparkui.models.engines import find_engine
from sparkui.project.folder import Project
from sparkui.project.grade import Grade
from sparkui.project.takes import Take
from sparkui.workbench.round_trip import write_zip
from sparkui.workbench.snapshot import Snapshot


def export_film(project: Project, task: Export, write: Callable[[Destination], object]) -> Path:
    """Have `write` put the film among the project's exports, and return its file. A sequence is packed as a zip."""
    encoding, suffix = Encoding.of(task.format, task.delivery), task.format.split()[0]
    file = _unused(project, kind := _name(task, project.read().takes), suffix)
    if encoding.codec:
        write(Destination(file, encoding))
        return file
    with scratch_beside(file) as frames:
        write(Destination(frames, encoding))
        with atomic_file(file := _unused(project, kind, suffix)) as archive, ZipFile(archive, "w") as packed:
            move(record_file(frames), record_file(file))
            for frame in sorted(frames.iterdir()):
                packed.write(frame, frame.name)
                remove(frame)
    return file


def export_keyframes(snapshot: Snapshot, report: Report) -> Path:
    with atomic_file(file := _unused(snapshot.project, "keyframes", ".zip")) as archive:
        write_zip(snapshot, archive, report)
    return file


def compared_frames(snapshot: Snapshot, task: ExportComparison) -> range:
    return snapshot.selected if task.frame is None else range(task.frame, task.frame + 1)


def export_comparison(snapshot: Snapshot, task: ExportComparison, report: Report) -> Path:
    source, frames = snapshot.film.source, compared_frames(snapshot, task)
    pictures = with_progress(compare(snapshot, task.sides, task.layout, frames), "Exporting", len(frames), report)
    if task.frame is None:
        size = comparison_size(snapshot, task.sides, task.layout)
        with atomic_file(file := _unused(snapshot.project, "comparison", ".mp4")) as scratch:
            write_video(scratch, pictures, size, source.timing_of(frames), CODECS["h264"])
    else:
        file = _unused(snapshot.project, f"comparison-at{task.frame}", ".png")
        write_atomically(file, encode(to_levels(for_display(next(pictures), source.color), source.deep)))
    return file


def _name(task: Export, kept: Mapping[str, Take]) -> str:
    """Return the words that tell an export from the film's others: its take's name or settings, and its delivery."""
    delivery, settings, engine = task.delivery, task.take.settings, find_engine(task.take.settings.engine)[0]
    named = next((re.sub(r"\W+", "-", name).strip("-") for name, take in kept.items() if take == task.take), "")
    guidance = engine.guided and settings.guidance != 1 and f"guidance{settings.guidance:g}"
    words = [
        delivery.reel and "reel",
        *([named] if named else [engine.name, f"x{settings.scale}", guidance, task.take.grade != Grade() and "graded"]),
        task.frames and f"{task.frames[0]}to{task.frames[1] - 1}",
        delivery.height and f"{delivery.height}p",
        delivery.rate and f"{float(delivery.rate):.4g}fps",
        (codec := task.format.split()[1]) not in ("h264", "prores", "ffv1") and codec,  # which the suffix tells
    ]
    return "-".join(str(word) for word in words if word)


def _unused(project: Project, kind: str, suffix: str) -> Path:
    return unused_path(project.exports, f"{printable(project.source.stem)[:60]}-{kind}", suffix)
