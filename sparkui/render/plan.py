"""Turn a take into segments, each named by a hash of everything that affects its pixels."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from engines.contract import Fit, Spans, Windows
from engines.pixels import Box, Size
from sparkui.project.document import Keyframe, Settings, Take
from sparkui.render.budget import read_budget
from sparkui.render.derive import Step, derive, moving_steps
from sparkui.render.film import Film
from sparkui.render.layout import Run, check_slots, lay_out, seat
from sparkui.render.models import Choice, choose_engine


@dataclass(frozen=True)
class Segment:
    path: Path  # a folder of frames, which exists only once it is complete
    frames: range
    keyframes: dict[int, Path]
    painted: bool  # its keyframes are, or derive from, the user's own pictures
    workings: Path  # a folder for what the engine remembers of these frames, whatever the keyframes and guidance


@dataclass(frozen=True)
class Plan:
    film: Film
    settings: Settings
    choice: Choice
    fit: Fit | None  # for an engine that plans memory, once the hardware has been measured
    frames: range  # these two are the whole film, except in a preview
    box: Box
    segments: list[Segment] = field(default_factory=list)  # in order; neighbors within a shot overlap
    work: list[list[Step | Segment]] = field(default_factory=list)  # for each shot, in the order to be done
    notes: list[str] = field(default_factory=list)  # what the user should know of it

    @property
    def size(self) -> Size:
        return self.box.size.times(self.settings.scale)

    @property
    def rule(self) -> Spans | Windows:
        return (self.fit or self.choice.engine).segments

    def covering(self, frame: int) -> list[Segment]:
        """The one segment that holds `frame`, or the two that overlap there."""
        after = bisect_right(self.segments, frame, key=lambda segment: segment.frames.start)
        return [segment for segment in self.segments[max(after - 2, 0) : after] if frame in segment.frames]


def make_plan(film: Film, shots: Sequence[range], take: Take) -> Plan:
    source, settings = film.source, take.settings
    choice, fit = choose_engine(settings, source.size), None
    if choice.engine.fit and (budget := read_budget(film)):
        setup = replace(choice.setup, hardware=budget)
        fit = choice.engine.fit(setup)
        choice = replace(choice, setup=setup)
    plan = Plan(film, settings, choice, fit, range(len(source)), Box(0, 0, *source.size))
    keyframes = {source.frame_at(keyframe.time): keyframe for keyframe in take.keyframes if choice.guided}
    unseated = []
    for shot in [plan.frames] if settings.raw else shots:
        unseated += _add_shot(plan, shot, {frame: keyframes[frame] for frame in shot if frame in keyframes})
    if unseated:
        frames = ", ".join(map(str, unseated[:5])) + (f" and {len(unseated) - 5} more" if unseated[5:] else "")
        plan.notes.append(f"The upscaler's keyframes at {frames} are too close to others for this engine, and unused.")
    return plan


def make_segment(plan: Plan, frames: range, keyframes: dict[int, Path], painted: bool) -> Segment:
    settings = plan.settings
    given = (plan.choice.key, plan.fit and plan.fit.key, settings.scale, frames, plan.box)
    pictures = [(frame, picture.name) for frame, picture in sorted(keyframes.items())]
    # Without keyframes the guidance settings do nothing, so they must not cause a second render either.
    guidance = (pictures, painted, settings.guidance, settings.color_only) if keyframes else None
    path = plan.film.cached("segments", given, guidance, settings.match_color)
    return Segment(path, frames, keyframes, painted, plan.film.cached("workings", given))


def _add_shot(plan: Plan, shot: range, keyframes: Mapping[int, Keyframe]) -> list[int]:
    """Returns the keyframes that the engine has no place for."""
    film, settings = plan.film, plan.settings
    imported = {frame for frame, keyframe in keyframes.items() if keyframe.imported}
    if settings.raw:
        seats, runs = {frame: frame for frame in keyframes}, [Run(shot, tuple(keyframes))]
        check_slots(runs[0], plan.rule)
    else:
        seats = seat(shot, list(keyframes), imported, plan.rule)
        runs = lay_out(shot, sorted(seats), plan.rule)
    origins = {frame: seats.get(frame, frame) for run in runs for frame in run.keyframes}
    recipe = derive(film, settings, sorted(origins.values()), keyframes)
    pictures = {frame: recipe.pictures[origin] for frame, origin in origins.items()}
    for frame, origin in origins.items():
        if frame != origin:
            recipe.steps += moving_steps(film, settings, origin, pictures[frame], frame)
            pictures[frame] = recipe.steps[-1].path
    segments = [make_segment(plan, run.frames, {k: pictures[k] for k in run.keyframes}, bool(imported)) for run in runs]
    plan.segments.extend(segments)
    plan.work.append([*recipe.steps, *segments])
    return sorted(keyframes.keys() - origins.values())
