"""Turn a take into segments, each named by a hash of everything that affects its pixels."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from engines.contract import Fit, Spans, Windows
from engines.errors import listed
from engines.pixels import Size
from sparkui.media.cursor import Cursor
from sparkui.media.source import ColorTags
from sparkui.project.keyframes import Keyframe
from sparkui.project.takes import Settings, Shot, Take
from sparkui.render.budget import read_budget
from sparkui.render.film import Film
from sparkui.render.keyframes.derive import Recipe, derive
from sparkui.render.keyframes.steps import Step, moving, needed_for
from sparkui.render.layout import Run, check_slots, lay_out, seat
from sparkui.render.models.engines import Choice, choose_engine
from sparkui.render.models.upscalers import making


@dataclass(frozen=True)
class Treatment:
    """How a shot is rendered."""

    settings: Settings
    choice: Choice
    fit: Fit | None  # for an engine that plans memory, once the hardware has been measured

    @property
    def rule(self) -> Spans | Windows:
        return (self.fit or self.choice.engine).segments

    @property
    def is_large(self) -> bool:
        """Its engine plans its memory, and estimates its own time."""
        return bool(self.choice.engine.fit)

    @property
    def loading(self) -> object:
        """Is equal for treatments that one loaded engine can serve."""
        setup = self.choice.setup
        return self.choice.key, setup.options, setup.size, setup.scale, setup.dtype, setup.hardware


@dataclass(frozen=True)
class Segment:
    path: Path  # a folder of frames, which exists only once it is complete
    frames: range
    treatment: Treatment
    keyframes: dict[int, Path]
    painted: bool  # its keyframes are, or derive from, the user's own pictures
    workings: Path  # a folder for what the engine remembers of these frames, whatever the keyframes and guidance
    color: ColorTags


@dataclass(frozen=True)
class ShotPlan:
    frames: range
    treatment: Treatment
    keyframes: Mapping[int, Keyframe]  # of the take, unless the shot is blind
    steps: list[Step]  # each after those that it needs
    segments: list[Segment]  # in order; neighbors overlap
    unseated: list[int]  # keyframes that the engine has no place for
    recipe: Recipe  # of its keyframes at their own frames

    def with_only(self, segments: list[Segment]) -> "ShotPlan":
        """And only the steps that they need."""
        wanted = (picture for segment in segments for picture in segment.keyframes.values())
        return replace(self, steps=needed_for(self.steps, wanted), segments=segments)


@dataclass(frozen=True)
class Plan:
    film: Film  # cropped, in a preview of a box
    scale: int
    frames: range  # all, except in a preview or under a trim
    starts: list[int]  # of all the film's shots, planned or not
    shots: list[ShotPlan]
    notes: list[str]  # what the user should know of it

    @property
    def size(self) -> Size:
        return self.film.source.size.times(self.scale)

    @cached_property
    def segments(self) -> list[Segment]:
        return [segment for shot in self.shots for segment in shot.segments]

    @cached_property
    def cursor(self) -> Cursor:
        return Cursor(self.film.source)

    @property
    def treatments(self) -> list[Treatment]:
        """One for each engine."""
        return list({shot.treatment.choice.key: shot.treatment for shot in self.shots}.values())

    def shot_at(self, frame: int) -> ShotPlan | None:
        shots = self.shots[: bisect_right(self.shots, frame, key=lambda shot: shot.frames.start)][-1:]
        return next((shot for shot in shots if frame in shot.frames), None)

    def name_shot(self, shot: ShotPlan) -> str:
        return f"shot {bisect_right(self.starts, shot.frames.start)} of {len(self.starts)}"

    def makes(self, picture: Path) -> bool:
        return any(step.path == picture for shot in self.shots for step in shot.steps)

    def with_only(self, wanted: Callable[[Segment], object]) -> "Plan":
        return replace(self, shots=[shot.with_only([*filter(wanted, shot.segments)]) for shot in self.shots])

    def narrowed(self, frames: range) -> "Plan":
        """Segments are only left out, so this changes no pixel and costs no render."""
        return replace(self.with_only(lambda segment: overlap(segment.frames, frames)), frames=frames)

    def within(self, frames: range) -> list[Segment]:
        """The segments that hold any of `frames`."""
        first = bisect_right(self.segments, frames.start, key=lambda segment: segment.frames.stop)
        return self.segments[first : bisect_left(self.segments, frames.stop, key=lambda segment: segment.frames.start)]

    def covering(self, frame: int) -> list[Segment]:
        """The one segment that holds `frame`, or the two that overlap there, or none beyond a trim."""
        return self.within(range(frame, frame + 1))[-2:]


def make_plan(film: Film, take: Take, frames: range | None = None, earlier: Plan | None = None) -> Plan:
    """For the shots that are kept, or that hold any of `frames`. One that is as in `earlier` is not planned again."""
    whole, keyframes = range(len(film.source)), film.by_frame(take.keyframes)
    treatment = cache(lambda shot: choose_treatment(film, take.settings.for_shot(shot)))
    numbers, before, shots = list(keyframes), {shot.frames: shot for shot in (earlier.shots if earlier else [])}, []
    every = {whole: Shot()} if take.settings.raw else film.shots(take)
    for shot, own in every.items():
        if overlap(shot, frames or film.kept):
            within = numbers[bisect_left(numbers, shot.start) : bisect_left(numbers, shot.stop)]
            guiding = {frame: keyframes[frame] for frame in within if treatment(own).choice.guided}
            same = shot in before and (before[shot].treatment, before[shot].keyframes) == (treatment(own), guiding)
            shots.append(before[shot] if same else _plan_shot(film, shot, treatment(own), guiding))
    unseated = [frame for shot in shots for frame in shot.unseated]
    note = f"The upscaler's keyframes at {listed(unseated)} are too close to others for this engine, and unused."
    plan = Plan(film, take.settings.scale, film.kept, [shot.start for shot in every], shots, [note] if unseated else [])
    return plan.narrowed(film.kept) if film.trim and not frames else plan


def choose_treatment(film: Film, settings: Settings) -> Treatment:
    choice = choose_engine(settings, film.source.size)
    if choice.engine.fit and (budget := read_budget(film)):
        setup = replace(choice.setup, hardware=budget)
        return Treatment(settings, replace(choice, setup=setup), choice.engine.fit(setup))
    return Treatment(settings, choice, None)


def make_segment(film: Film, treatment: Treatment, frames: range, keyframes: dict[int, Path], painted: bool) -> Segment:
    settings = treatment.settings
    given = (treatment.choice.key, treatment.fit and treatment.fit.key, settings.scale, frames)
    pictures = [(frame, picture.name) for frame, picture in sorted(keyframes.items())]
    # Without keyframes the guidance settings do nothing, so they must not cause a second render either.
    guidance = (pictures, painted, settings.guidance, settings.color_only) if keyframes else None
    path = film.cached("segments", given, guidance, settings.match_color)
    return Segment(path, frames, treatment, keyframes, painted, film.cached("workings", given), film.source.color)


def overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


def _plan_shot(film: Film, shot: range, treatment: Treatment, keyframes: Mapping[int, Keyframe]) -> ShotPlan:
    settings, rule = treatment.settings, treatment.rule
    own = {frame for frame, keyframe in keyframes.items() if keyframe.own}
    if settings.raw:
        seats, runs = {frame: frame for frame in keyframes}, [Run(shot, tuple(keyframes))]
        check_slots(runs[0], rule)
    else:
        seats = seat(shot, list(keyframes), own, rule)
        runs = lay_out(shot, sorted(seats), rule)
    origins = {frame: seats.get(frame, frame) for run in runs for frame in run.keyframes}
    recipe = derive(film, settings, sorted(origins.values()), keyframes)
    pictures = {frame: recipe.pictures[origin] for frame, origin in origins.items()}
    for frame, origin in origins.items():
        if frame != origin:
            pictures[frame] = recipe.add(*moving(film, making(settings), origin, pictures[frame], frame))
    segments = [
        make_segment(film, treatment, run.frames, {at: pictures[at] for at in run.keyframes}, bool(own)) for run in runs
    ]
    unseated = sorted(keyframes.keys() - origins.values())
    return ShotPlan(shot, treatment, keyframes, recipe.steps, segments, unseated, recipe)
