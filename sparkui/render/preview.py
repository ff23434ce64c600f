"""Plan a few frames and a box, for a quick look. The engine sees less there, so it is approximate."""

from dataclasses import dataclass, replace
from pathlib import Path

from engines.imaging.pixels import Box
from sparkui.film.film import Film, overlap
from sparkui.film.steps import Step
from sparkui.keyframes.steps import crop_step, move_steps
from sparkui.models.upscalers import upscale_spec
from sparkui.project.takes import Take
from sparkui.render.plan import Plan, make_plan
from sparkui.render.segment import Segment, make_segment

APPROXIMATE = "This preview is approximate: the engine sees only its frames and its box."


@dataclass(frozen=True)
class Preview:
    frames: range | None = None  # None for all
    box: Box | None = None  # in the source's pixels


def plan_preview(film: Film, take: Take, preview: Preview) -> Plan:
    frames = film.kept if preview.frames is None else preview.frames
    film.times(frames)
    whole = make_plan(film, take, frames)
    cropped = film.boxed(preview.box) if preview.box else film
    plan = replace(whole, film=cropped, frames=frames, shots=[], notes=[*whole.notes, APPROXIMATE])
    for shot in whole.shots:
        steps, segments = list(shot.steps), []
        for segment in (each for each in shot.segments if overlap(each.frames, frames)):
            pictures = segment.keyframes
            if preview.box:
                crops = {at: crop_step(film, plan.scale, picture, preview.box) for at, picture in pictures.items()}
                steps += crops.values()
                pictures = {at: crop.path for at, crop in crops.items()}
            # The few keyframes of a preview are carried whole, since paint alone would need each of them twice.
            segments.append(
                _trim(plan, replace(segment, context=replace(segment.context, unpainted=None)), pictures, steps)
            )
        plan.shots.append(replace(shot, steps=steps).with_only(segments))
    return plan


def _trim(plan: Plan, segment: Segment, pictures: dict[int, Path], steps: list[Step]) -> Segment:
    """Cut a segment to the preview. The nearest keyframe lost on each side is carried in, by steps added to `steps`."""
    slot, spec = segment.config.rule.slot, upscale_spec(segment.config.settings)
    skipped = max(plan.frames.start - segment.frames.start, 0) // slot * slot
    frames = range(segment.frames.start + skipped, min(segment.frames.stop, plan.frames.stop))
    keyframes = {frame: picture for frame, picture in pictures.items() if frame in frames}
    before = max((frame for frame in pictures if frame < frames.start), default=None)
    after = min((frame for frame in pictures if frame >= frames.stop), default=None)
    for origin, end in ((before, frames[0]), (after, frames[::slot][-1])):
        if origin is not None and end not in keyframes:
            steps += move_steps(plan.film, spec, origin, pictures[origin], end)
            keyframes[end] = steps[-1].path
    return make_segment(plan.film, segment.config, frames, keyframes, segment.context)
