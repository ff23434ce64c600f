"""Turn a take into segments, each named by a hash of everything that affects its pixels."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from engines.errors import listed
from engines.imaging.pixels import Size
from sparkui.film.film import Film, overlap
from sparkui.film.steps import Step, needed_for
from sparkui.grading.grading import NEUTRAL, Grading
from sparkui.keyframes.derive import Recipe, derive
from sparkui.keyframes.look import has_own_look, look_step
from sparkui.keyframes.steps import move_steps
from sparkui.media.cursor import Cursor
from sparkui.models.upscalers import upscale_spec
from sparkui.project.keyframes import Keyframe
from sparkui.project.regions import Region
from sparkui.project.settings import Shot
from sparkui.project.takes import Take
from sparkui.render.config import ShotConfig, configure_shot
from sparkui.render.layout import Run, assign_slots, check_slots, lay_out
from sparkui.render.segment import Segment, ShotContext, make_segment
from sparkui.tracks.regions import selections_in, track_region
from sparkui.tracks.track import side_by_side


@dataclass(frozen=True)
class ShotPlan:
    frames: range
    config: ShotConfig
    keyframes: Mapping[int, Keyframe]  # of the take, unless the shot is blind
    regions: list[Region]  # that have a color or a guidance
    steps: list[Step]  # each after those that it needs
    segments: list[Segment]  # in order; neighbors overlap
    unused_keyframes: list[int]  # keyframes that the engine has no place for
    recipe: Recipe  # of its keyframes at their own frames

    def with_only(self, segments: list[Segment]) -> "ShotPlan":
        """Return a copy with only those segments, and the steps that they need."""
        wanted = (file for segment in segments for file in (*segment.inputs, *segment.outputs))
        return replace(self, steps=needed_for(self.steps, wanted), segments=segments)


@dataclass(frozen=True)
class Plan:
    """The segments that render a take, by shot."""

    film: Film  # cropped, in a preview of a box
    take: Take
    frames: range  # all, except in a preview or under a trim
    every_shot: list[tuple[range, Shot]]  # planned or not
    shots: list[ShotPlan]
    notes: list[str]  # what the user should know of it

    @property
    def scale(self) -> int:
        return self.take.settings.scale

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
    def configs(self) -> list[ShotConfig]:
        """One shot's config for each engine that is used."""
        return list({shot.config.resolved.key: shot.config for shot in self.shots}.values())

    def shot_at(self, frame: int) -> ShotPlan | None:
        shots = self.shots[: bisect_right(self.shots, frame, key=lambda shot: shot.frames.start)][-1:]
        return next((shot for shot in shots if frame in shot.frames), None)

    def shot_number(self, frame: int) -> int:
        """Return the place of a frame's shot among all of the film's, from 0."""
        return bisect_right(self.every_shot, frame, key=lambda shot: shot[0].start) - 1

    def name_shot(self, shot: ShotPlan) -> str:
        return f"shot {self.shot_number(shot.frames.start) + 1} of {len(self.every_shot)}"

    def grading(self, frame: int) -> Grading:
        frames, shot = self.every_shot[self.shot_number(frame)]
        return Grading(self.film, frames, shot.grade, NEUTRAL if self.take.settings.raw else self.take.grade)

    def finished_key(self, segment: Segment) -> object:
        """Return data that identifies a segment's pixels after finishing, for the keys of what is made from them."""
        return segment.finished_key, self.grading(segment.frames.start).key

    def makes(self, picture: Path) -> bool:
        return any(step.path == picture for shot in self.shots for step in shot.steps)

    def with_only(self, wanted: Callable[[Segment], object]) -> "Plan":
        return replace(self, shots=[shot.with_only([*filter(wanted, shot.segments)]) for shot in self.shots])

    def narrowed(self, frames: range) -> "Plan":
        """Return the plan for only those frames. Segments are only left out, so no pixel changes."""
        return replace(self.with_only(lambda segment: overlap(segment.frames, frames)), frames=frames)

    def within(self, frames: range) -> list[Segment]:
        """Return the segments that hold any of `frames`."""
        first = bisect_right(self.segments, frames.start, key=lambda segment: segment.frames.stop)
        return self.segments[first : bisect_left(self.segments, frames.stop, key=lambda segment: segment.frames.start)]

    def covering(self, frame: int) -> list[Segment]:
        """Return the one segment that holds `frame`, or the two that overlap there, or none beyond a trim."""
        return self.within(range(frame, frame + 1))[-2:]


def make_plan(film: Film, take: Take, frames: range | None = None, earlier: Plan | None = None) -> Plan:
    """Plan the shots that are kept, or that hold any of `frames`. Any unchanged from `earlier` are reused."""
    whole, keyframes = range(len(film.source)), film.by_frame(take.keyframes)
    config = cache(lambda shot: configure_shot(film, take.settings.for_shot(shot)))
    numbers, before, shots = list(keyframes), {shot.frames: shot for shot in (earlier.shots if earlier else [])}, []
    every = {whole: Shot()} if take.settings.raw else film.shots(take)
    in_use = [each for each in take.regions.values() if each.color or each.guidance is not None]
    for shot, own in every.items():
        if overlap(shot, frames or film.kept):
            within = numbers[bisect_left(numbers, shot.start) : bisect_left(numbers, shot.stop)]
            regions = [] if take.settings.raw else [each for each in in_use if selections_in(film, each, shot)]
            resolved, by_region = config(own).resolved, any(each.guidance for each in regions)
            is_guided = resolved.guided or (resolved.engine.guided and by_region)
            given = config(own), {frame: keyframes[frame] for frame in within if is_guided}, regions
            same = (old := before.get(shot)) and (old.config, old.keyframes, old.regions) == given
            shots.append(before[shot] if same else _plan_shot(film, shot, *given))
    unused = [frame for shot in shots for frame in shot.unused_keyframes]
    note = f"The upscaler's keyframes at {listed(unused)} are too close to others for this engine, and unused."
    plan = Plan(film, take, film.kept, [*every.items()], shots, [note] if unused else [])
    return plan.narrowed(film.kept) if film.trim and not frames else plan


def _plan_shot(
    film: Film, shot: range, config: ShotConfig, keyframes: Mapping[int, Keyframe], regions: list[Region]
) -> ShotPlan:
    settings, rule = config.settings, config.rule
    own = {frame for frame, keyframe in keyframes.items() if keyframe.is_user_made}
    if settings.raw:
        seats, runs = {frame: frame for frame in keyframes}, [Run(shot, tuple(keyframes))]
        check_slots(runs[0], rule)
    else:
        seats = assign_slots(shot, list(keyframes), own, rule)
        runs = lay_out(shot, sorted(seats), rule)
    origins = {frame: seats.get(frame, frame) for run in runs for frame in run.keyframes}
    is_own_look = has_own_look(settings, config.resolved.engine, shot, keyframes.values())
    if is_own_look and not own:
        origins, runs = {}, [replace(run, keyframes=()) for run in runs]
    recipe = derive(film, settings, shot, sorted(origins.values()), keyframes)
    pictures = {frame: recipe.pictures[origin] for frame, origin in origins.items()}
    for frame, origin in origins.items():
        if frame != origin:
            pictures[frame] = recipe.add(*move_steps(film, upscale_spec(settings), origin, pictures[frame], frame))
    used = {frame: keyframe for frame, keyframe in keyframes.items() if frame in recipe.pictures}
    look = look_step(film, settings, config.resolved.engine, shot, used, recipe)
    crisp = bool(keyframes) and not any(keyframe.is_imported for keyframe in keyframes.values())
    tracked = [track_region(film, region, shot) for region in regions]
    learned, unpainted = recipe.add(look) if look else None, recipe.unpainted if is_own_look else None
    context = ShotContext(frozenset(own), crisp, learned, recipe.tints, tuple(each for each, _ in tracked), unpainted)
    segments = [
        make_segment(film, config, run.frames, {at: pictures[at] for at in run.keyframes}, context) for run in runs
    ]
    unused_keyframes = sorted(keyframes.keys() - seats.values())
    steps = [*recipe.steps, *side_by_side(tracking for _, tracking in tracked)]
    return ShotPlan(shot, config, keyframes, regions, steps, segments, unused_keyframes, recipe)
