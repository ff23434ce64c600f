"""Turn a take into segments, each named by a hash of everything that affects its pixels."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engines.pixels import Size
from sparkui.project.document import Settings, Take
from sparkui.render.derive import Step, derive
from sparkui.render.film import Film
from sparkui.render.layout import Run, check_slots, lay_out
from sparkui.render.models import Choice, choose_engine


@dataclass(frozen=True)
class Segment:
    path: Path  # a folder of frames, which exists only once it is complete
    frames: range
    keyframes: dict[int, Path]
    painted: bool  # its keyframes are, or derive from, the user's own pictures


@dataclass(frozen=True)
class Plan:
    film: Film
    settings: Settings
    choice: Choice
    segments: list[Segment]  # in order; neighbors within a shot overlap
    work: list[list[Step | Segment]]  # for each shot, in the order to be done

    @property
    def size(self) -> Size:
        return self.film.source.size.times(self.settings.scale)

    def covering(self, frame: int) -> list[Segment]:
        """The one segment that holds `frame`, or the two that overlap there."""
        after = bisect_right(self.segments, frame, key=lambda segment: segment.frames.start)
        return [segment for segment in self.segments[max(after - 2, 0) : after] if frame in segment.frames]


def make_plan(film: Film, shots: Sequence[range], take: Take) -> Plan:
    settings, choice = take.settings, choose_engine(take.settings)
    guided = choice.engine.guided and settings.guidance > 0
    keyframes = {film.source.frame_at(keyframe.time): keyframe for keyframe in take.keyframes if guided}
    plan = Plan(film, settings, choice, [], [])
    for shot in [range(len(film.source))] if settings.raw else shots:
        own = [frame for frame in shot if frame in keyframes]
        runs = [Run(shot, tuple(own))] if settings.raw else lay_out(shot, own, choice.engine.segments)
        for run in runs:
            check_slots(run, choice.engine.segments)
        needed = sorted({frame for run in runs for frame in run.keyframes})
        recipe = derive(film, settings, needed, keyframes)
        painted = any(keyframes[frame].imported for frame in own)
        segments = [_segment(plan, run.frames, {k: recipe.pictures[k] for k in run.keyframes}, painted) for run in runs]
        plan.segments.extend(segments)
        plan.work.append([*recipe.steps, *segments])
    return plan


def _segment(plan: Plan, frames: range, keyframes: dict[int, Path], painted: bool) -> Segment:
    settings = plan.settings
    pictures = [(frame, picture.name) for frame, picture in keyframes.items()]
    # Without keyframes the guidance settings do nothing, so they must not cause a second render either.
    guidance = (pictures, painted, settings.guidance, settings.color_only) if keyframes else None
    path = plan.film.cached("segments", plan.choice.key, settings.scale, frames, guidance)
    return Segment(path, frames, keyframes, painted)
