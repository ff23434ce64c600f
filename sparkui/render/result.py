"""Read a result back from its cached segments."""

from itertools import groupby
from pathlib import Path

from engines.bypass import BYPASS
from engines.errors import Damaged, UserError
from engines.finishing import mixed_with, with_grain
from engines.pixels import Picture
from sparkui.files import discard
from sparkui.media.pictures import read_picture
from sparkui.media.writing import frame_name
from sparkui.render.plan import Plan, Segment


def is_rendered(plan: Plan, frame: int) -> bool:
    return frame in plan.frames and all(segment.path.exists() for segment in plan.covering(frame))


def rendered_runs(plan: Plan | None) -> list[tuple[int, int]]:
    """The start and stop of each unbroken stretch of rendered segments."""
    if not plan:
        return []
    runs, present = [], plan.film.listing("segments")
    for rendered, group in groupby(plan.segments, key=lambda segment: segment.path.name in present):
        if rendered:
            segments = list(group)
            runs.append((segments[0].frames.start, segments[-1].frames.stop))
    return runs


def result_files(plan: Plan, frame: int) -> list[Path]:
    return [segment.path / frame_name(frame - segment.frames.start) for segment in plan.covering(frame)]


def finishing(segment: Segment) -> tuple[float, float]:
    """The share of the source, and the amount of grain. A shot that is bypassed gets neither."""
    settings = segment.treatment.settings
    return (0, 0) if settings.raw or settings.engine == BYPASS.name else (settings.mix, settings.grain)


def result_frame(plan: Plan, frame: int) -> Picture:
    picture, (mix, grain) = restored_frame(plan, frame), finishing(plan.covering(frame)[0])
    picture = mixed_with(picture, plan.cursor.frame(frame), mix) if mix else picture
    return with_grain(picture, grain, seed=frame) if grain else picture


def restored_frame(plan: Plan, frame: int) -> Picture:
    """Before finishing. Where two segments overlap, the first fades into the second."""
    segments, pictures = plan.covering(frame), [_read(file) for file in result_files(plan, frame)]
    if len(segments) == 1:
        return pictures[0]
    overlap = range(segments[1].frames.start, segments[0].frames.stop)
    share = (overlap.index(frame) + 1) / (len(overlap) + 1)
    return pictures[0] + share * (pictures[1] - pictures[0])


def _read(file: Path) -> Picture:
    try:
        return read_picture(file)
    except UserError as error:
        discard(file.parent)
        raise Damaged("A rendered frame was damaged on the disk. Press Propagate to make it again.") from error
