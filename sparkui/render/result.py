"""Read a result back from its cached segments."""

from engines.pixels import Picture
from sparkui.media.pictures import read_picture
from sparkui.media.writing import frame_name
from sparkui.render.plan import Plan


def is_rendered(plan: Plan, frame: int) -> bool:
    return all(segment.path.exists() for segment in plan.covering(frame))


def result_frame(plan: Plan, frame: int) -> Picture:
    """Where two segments overlap, the first fades into the second."""
    segments = plan.covering(frame)
    pictures = [read_picture(segment.path / frame_name(frame - segment.frames.start)) for segment in segments]
    if len(segments) == 1:
        return pictures[0]
    overlap = range(segments[1].frames.start, segments[0].frames.stop)
    share = (overlap.index(frame) + 1) / (len(overlap) + 1)
    return pictures[0] + share * (pictures[1] - pictures[0])
