"""Narrow a plan to a few frames and a box, for a quick look. The engine sees less there, so it is approximate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engines.errors import UserError
from engines.pixels import Box
from sparkui.render.derive import Carry, Mix, Step, moving_steps
from sparkui.render.picking import checked_frame
from sparkui.render.plan import Plan, Segment, make_segment

APPROXIMATE = "This preview is approximate: the engine sees only its frames and its box."


@dataclass(frozen=True)
class Preview:
    frames: range | None = None  # None for all
    box: Box | None = None  # in the source's pixels


def narrow(plan: Plan, preview: Preview) -> Plan:
    source = plan.film.source
    frames, box = plan.frames if preview.frames is None else preview.frames, preview.box or plan.box
    if not frames or frames.step != 1:
        raise UserError("A preview's frames must run in order, from the first to the last. Give them as 24-40.")
    for frame in (frames[0], frames[-1]):
        checked_frame(source, frame)
    if not box.is_within(source.size):
        raise UserError(f"The box does not lie within the film's {source.size} frames. Give it in the source's pixels.")
    narrowed = replace(plan, frames=frames, box=box, segments=[], work=[], notes=[*plan.notes, APPROXIMATE])
    for work in plan.work:
        steps, segments = [item for item in work if not isinstance(item, Segment)], []
        for item in work:
            if isinstance(item, Segment) and item.frames.start < frames.stop and frames.start < item.frames.stop:
                segments.append(_trim(narrowed, item, steps))
        narrowed.segments.extend(segments)
        narrowed.work.append([*_needed(steps, segments), *segments])
    return narrowed


def _trim(plan: Plan, segment: Segment, steps: list[Step]) -> Segment:
    """The nearest keyframe that is cut off on each side is carried to that end, by steps added to `steps`."""
    slot = plan.rule.slot
    skipped = max(plan.frames.start - segment.frames.start, 0) // slot * slot
    frames = range(segment.frames.start + skipped, min(segment.frames.stop, plan.frames.stop))
    keyframes = {frame: picture for frame, picture in segment.keyframes.items() if frame in frames}
    before = max((frame for frame in segment.keyframes if frame < frames.start), default=None)
    after = min((frame for frame in segment.keyframes if frame >= frames.stop), default=None)
    for origin, end in ((before, frames[0]), (after, frames[::slot][-1])):
        if origin is not None and end not in keyframes:
            steps += moving_steps(plan.film, plan.settings, origin, segment.keyframes[origin], end)
            keyframes[end] = steps[-1].path
    return make_segment(plan, frames, keyframes, segment.painted)


def _needed(steps: Sequence[Step], segments: Sequence[Segment]) -> list[Step]:
    wanted: set[Path] = {picture for segment in segments for picture in segment.keyframes.values()}
    for step in reversed(steps):
        match step:
            case Carry() if step.path in wanted:
                wanted |= {step.beneath, step.picture}
            case Mix() if step.path in wanted:
                wanted |= {step.earlier, step.later}
    return [step for step in steps if step.path in wanted]
