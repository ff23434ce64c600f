"""Read a result back from its cached segments."""

from itertools import groupby

from engines.pixels import Picture
from sparkui.media.pictures import read_picture
from sparkui.media.writing import frame_name
from sparkui.render.plan import Plan


def is_rendered(plan: Plan, frame: int) -> bool:
    return all(segment.path.exists() for segment in plan.covering(frame))


def rendered_runs(plan: Plan | None) -> list[tuple[int, int]]:
    """The start and stop of each unbroken stretch of rendered segments."""
    runs: list[tuple[int, int]] = []
    for rendered, group in groupby(plan.segments if plan else [], key=lambda segment: segment.path.exists()):
        if rendered:
            segments = list(group)
            runs.append((segments[0].frames.start, segments[-1].frames.stop))
    return runs


def result_frame(plan: Plan, frame: int) -> Picture:
    """Where two segments overlap, the first fades into the second."""
    segments = plan.covering(frame)
    pictures = [read_picture(segment.path / frame_name(frame - segment.frames.start)) for segment in segments]
    if len(segments) == 1:
        return pictures[0]
    overlap = range(segments[1].frames.start, segments[0].frames.stop)
    share = (overlap.index(frame) + 1) / (len(overlap) + 1)
    return pictures[0] + share * (pictures[1] - pictures[0])
