"""Read a result back from its cached segments."""

from itertools import groupby
from pathlib import Path

import cv2

from engines.errors import CacheDamaged
from engines.imaging.pixels import Picture, Size, resize
from sparkui.common.files import discard, read_cached
from sparkui.grading.grading import Grading
from sparkui.media.pictures import Levels, from_levels, unpack
from sparkui.media.writing import frame_name
from sparkui.project.settings import Finishing
from sparkui.render.grain import with_grain
from sparkui.render.plan import Plan
from sparkui.render.segment import Segment
from sparkui.tracks.regions import with_region_color


def is_rendered(plan: Plan, frame: int) -> bool:
    return frame in plan.frames and all(segment.is_ready for segment in plan.covering(frame))


def rendered_runs(plan: Plan | None) -> list[tuple[int, int]]:
    """Return the start and stop of each unbroken stretch of rendered segments."""
    if not plan:
        return []
    runs, present = [], plan.film.listing("segments", "tracks")
    for rendered, group in groupby(plan.segments, key=lambda segment: is_listed(segment, present)):
        if rendered:
            segments = list(group)
            runs.append((segments[0].frames.start, segments[-1].frames.stop))
    return runs


def is_listed(segment: Segment, present: set[str]) -> bool:
    """Return whether a segment is ready, by a listing of the cache."""
    return all(path.name in present for path in segment.outputs)


def result_files(plan: Plan, frame: int) -> list[Path]:
    return [segment.path / frame_name(frame - segment.frames.start, ".tif") for segment in plan.covering(frame)]


def is_as_cached(plan: Plan, frame: int, grading: Grading) -> bool:
    """Return whether a frame is finished just as it is cached, with nothing to fade, mix or grade."""
    first, *others = plan.covering(frame)
    return (
        not others
        and grading.is_neutral
        and first.config.finishing == Finishing()
        and not first.context.colored_regions
    )


def result_frame(plan: Plan, frame: int) -> Picture:
    """Return a frame as it is shown and exported: restored, and then finished."""
    return with_its_grain(plan, frame, graded_frame(plan, frame))


def graded_frame(plan: Plan, frame: int) -> Picture:
    return plan.grading(frame).apply(ungraded(plan, frame, restored_frame(plan, frame)))


def ungraded(plan: Plan, frame: int, restored: Picture) -> Picture:
    """Return a restored frame, of any size, with the finishing that goes before its grade."""
    picture, segment = restored, plan.covering(frame)[0]
    if mix := segment.config.finishing.mix:
        picture = picture + mix * (resize(plan.cursor.frame(frame), Size.of(picture)) - picture)
    for each in segment.context.colored_regions:
        picture = with_region_color(picture, plan.film, each.region.color or "", each.mask(plan.film, frame))
    return picture


def with_its_grain(plan: Plan, frame: int, picture: Picture, seed: int | None = None) -> Picture:
    finishing = plan.covering(frame)[0].config.finishing
    return with_grain(picture, finishing.grain, finishing.grain_size, frame if seed is None else seed)


def restored_frame(plan: Plan, frame: int) -> Picture:
    """Return a frame before finishing. Where two segments overlap, the first fades into the second."""
    segments, pictures = plan.covering(frame), [from_levels(read_frame(file)) for file in result_files(plan, frame)]
    if len(segments) == 1:
        return pictures[0]
    overlap = range(segments[1].frames.start, segments[0].frames.stop)
    share = (overlap.index(frame) + 1) / (len(overlap) + 1)
    return cv2.addWeighted(pictures[0], 1 - share, pictures[1], share, 0)


def read_frame(file: Path) -> Levels:
    if (levels := read_cached(file, unpack)) is None:
        discard(file.parent)
        raise CacheDamaged("A rendered frame was damaged on the disk. Render that part again.")
    return levels
