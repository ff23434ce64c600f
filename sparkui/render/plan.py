"""Turn a take into segments, each named by a hash of everything that affects its pixels."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from engines.bypass import BYPASS
from engines.contract import HardwarePlan, Spans, Windows
from engines.errors import listed
from engines.imaging.pixels import Size
from sparkui.common.hashing import digest
from sparkui.film.film import Film
from sparkui.keyframes.derive import Recipe, derive
from sparkui.keyframes.look import look_step
from sparkui.keyframes.steps import Step, move_steps, needed_for
from sparkui.media.cursor import Cursor
from sparkui.media.source import ColorTags
from sparkui.models.engines import ResolvedEngine, resolve_engine
from sparkui.models.upscalers import upscale_spec
from sparkui.project.keyframes import Keyframe
from sparkui.project.records import Record
from sparkui.project.settings import CorrectionSettings, EngineSettings, Finishing, GuidanceSettings, Settings, Shot
from sparkui.project.takes import Take
from sparkui.render.budget import read_budget
from sparkui.render.layout import Run, assign_slots, check_slots, lay_out


@dataclass(frozen=True)
class ShotConfig:
    """A shot's settings, with its engine resolved and planned for the hardware."""

    settings: Settings
    resolved: ResolvedEngine
    hardware_plan: HardwarePlan | None  # for an engine that plans memory, once the hardware has been measured

    @property
    def rule(self) -> Spans | Windows:
        return (self.hardware_plan or self.resolved.engine).segments

    @property
    def is_large(self) -> bool:
        """Whether its engine plans its memory, and estimates its own time."""
        return bool(self.resolved.engine.plan_hardware)

    @property
    def load_key(self) -> object:
        """A value that is equal for all configs that one loaded engine can serve."""
        loaded = self.resolved.engine_config
        return self.resolved.key, loaded.options, loaded.size, loaded.scale, loaded.dtype, loaded.hardware

    @cached_property
    def finishing(self) -> Finishing:
        """The finishing of the shot's frames. A raw or bypassed shot gets none."""
        return Finishing() if self.settings.raw or self.resolved.engine is BYPASS else self.settings.stage(Finishing)

    @cached_property
    def stage_keys(self) -> dict[type[Record], str]:
        """A cache key for the settings of each stage."""
        stages = (EngineSettings, GuidanceSettings, CorrectionSettings)
        return {stage: digest(self.settings.stage(stage)) for stage in stages}


@dataclass(frozen=True)
class Guiding:
    """What a segment needs to know of its shot's keyframes as a whole."""

    own: frozenset[int]  # the frames of those that the user has made
    imported: bool  # some are whole pictures of the user's, which the rest follow
    look: Path | None  # that the engine learns from them


@dataclass(frozen=True)
class Segment:
    """A run of frames in one shot that an engine restores at once. It is the unit of caching."""

    path: Path  # a folder of frames, which exists only once it is complete
    frames: range
    config: ShotConfig
    keyframes: dict[int, Path]
    guiding: Guiding
    latents: Path  # a folder for what the engine remembers of these frames, whatever the keyframes and guidance
    color: ColorTags

    @property
    def needs(self) -> list[Path]:
        """The files that must be there before it is rendered."""
        return [*self.keyframes.values(), *filter(None, [self.guiding.look])]

    @property
    def finished_key(self) -> object:
        """Data that identifies its pixels after finishing, for the cache keys of what is made from them."""
        return self.path.name, self.config.finishing


@dataclass(frozen=True)
class ShotPlan:
    frames: range
    config: ShotConfig
    keyframes: Mapping[int, Keyframe]  # of the take, unless the shot is blind
    steps: list[Step]  # each after those that it needs
    segments: list[Segment]  # in order; neighbors overlap
    unused_keyframes: list[int]  # keyframes that the engine has no place for
    recipe: Recipe  # of its keyframes at their own frames

    def with_only(self, segments: list[Segment]) -> "ShotPlan":
        """Return a copy with only those segments, and the steps that they need."""
        wanted = (file for segment in segments for file in segment.needs)
        return replace(self, steps=needed_for(self.steps, wanted), segments=segments)


@dataclass(frozen=True)
class Plan:
    """The segments that render a take, by shot."""

    film: Film  # cropped, in a preview of a box
    take: Take
    frames: range  # all, except in a preview or under a trim
    starts: list[int]  # of all the film's shots, planned or not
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

    def name_shot(self, shot: ShotPlan) -> str:
        return f"shot {bisect_right(self.starts, shot.frames.start)} of {len(self.starts)}"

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
    for shot, own in every.items():
        if overlap(shot, frames or film.kept):
            within = numbers[bisect_left(numbers, shot.start) : bisect_left(numbers, shot.stop)]
            guides = {frame: keyframes[frame] for frame in within if config(own).resolved.guided}
            same = shot in before and (before[shot].config, before[shot].keyframes) == (config(own), guides)
            shots.append(before[shot] if same else _plan_shot(film, shot, config(own), guides))
    unused = [frame for shot in shots for frame in shot.unused_keyframes]
    note = f"The upscaler's keyframes at {listed(unused)} are too close to others for this engine, and unused."
    plan = Plan(film, take, film.kept, [shot.start for shot in every], shots, [note] if unused else [])
    return plan.narrowed(film.kept) if film.trim and not frames else plan


def configure_shot(film: Film, settings: Settings) -> ShotConfig:
    resolved = resolve_engine(settings, film.source.size)
    if resolved.engine.plan_hardware and (budget := read_budget(film)):
        engine_config = replace(resolved.engine_config, hardware=budget)
        hardware_plan = resolved.engine.plan_hardware(engine_config)
        return ShotConfig(settings, replace(resolved, engine_config=engine_config), hardware_plan)
    return ShotConfig(settings, resolved, None)


def make_segment(
    film: Film, config: ShotConfig, frames: range, keyframes: dict[int, Path], guiding: Guiding
) -> Segment:
    keys = config.stage_keys
    given = (config.resolved.key, config.hardware_plan and config.hardware_plan.key, keys[EngineSettings], frames)
    pictures = [(frame, picture.name, frame in guiding.own) for frame, picture in sorted(keyframes.items())]
    shared = bool(guiding.own), guiding.imported, guiding.look and guiding.look.name
    # Without keyframes the guidance settings do nothing, so they must not cause a second render either.
    guidance = (pictures, shared, keys[GuidanceSettings]) if keyframes else None
    path = film.cached("segments", given, guidance, keys[CorrectionSettings])
    return Segment(path, frames, config, keyframes, guiding, film.cached("latents", given), film.source.color)


def overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


def _plan_shot(film: Film, shot: range, config: ShotConfig, keyframes: Mapping[int, Keyframe]) -> ShotPlan:
    settings, rule = config.settings, config.rule
    own = {frame for frame, keyframe in keyframes.items() if keyframe.is_user_made}
    if settings.raw:
        seats, runs = {frame: frame for frame in keyframes}, [Run(shot, tuple(keyframes))]
        check_slots(runs[0], rule)
    else:
        seats = assign_slots(shot, list(keyframes), own, rule)
        runs = lay_out(shot, sorted(seats), rule)
    origins = {frame: seats.get(frame, frame) for run in runs for frame in run.keyframes}
    recipe = derive(film, settings, sorted(origins.values()), keyframes)
    pictures = {frame: recipe.pictures[origin] for frame, origin in origins.items()}
    for frame, origin in origins.items():
        if frame != origin:
            pictures[frame] = recipe.add(*move_steps(film, upscale_spec(settings), origin, pictures[frame], frame))
    used = {frame: keyframe for frame, keyframe in keyframes.items() if frame in recipe.pictures}
    look = look_step(film, settings, config.resolved.engine, shot, used, recipe)
    imported = any(keyframe.is_imported for keyframe in keyframes.values())
    guiding = Guiding(frozenset(own), imported, recipe.add(look) if look else None)
    segments = [
        make_segment(film, config, run.frames, {at: pictures[at] for at in run.keyframes}, guiding) for run in runs
    ]
    unused_keyframes = sorted(keyframes.keys() - origins.values())
    return ShotPlan(shot, config, keyframes, recipe.steps, segments, unused_keyframes, recipe)
