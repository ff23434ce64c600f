"""A segment: a run of frames in one shot that an engine restores at once. It is the unit of caching."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from sparkui.film.film import Film
from sparkui.media.source import ColorTags
from sparkui.project.settings import CorrectionSettings, EngineSettings, GuidanceSettings
from sparkui.render.config import ShotConfig
from sparkui.tracks.regions import TrackedRegion
from sparkui.tracks.track import Track


@dataclass(frozen=True)
class ShotContext:
    """What a segment needs to know of its shot as a whole."""

    own: frozenset[int]  # the frames whose keyframes the user has made
    crisp: bool  # it has keyframes, and none was made elsewhere, so they have the upscaler's sharpening
    look: Path | None  # that the engine learns from the keyframes
    tints: Track | None
    regions: tuple[TrackedRegion, ...]
    unpainted: Mapping[int, Path] | None  # the keyframes without their paint, where that is all that is carried

    def within(self, frames: range) -> "ShotContext":
        regions = tuple(each.within(frames) for each in self.regions)
        unpainted = self.unpainted and {at: self.unpainted[at] for at in frames if at in self.unpainted}
        return replace(self, tints=self.tints and self.tints.within(frames), regions=regions, unpainted=unpainted)

    @property
    def guided_regions(self) -> list[TrackedRegion]:
        return [each for each in self.regions if each.region.guidance is not None]

    @property
    def colored_regions(self) -> list[TrackedRegion]:
        return [each for each in self.regions if each.region.color]


@dataclass(frozen=True)
class Segment:
    path: Path  # a folder of frames, which exists only once it is complete
    frames: range
    config: ShotConfig
    keyframes: dict[int, Path]
    context: ShotContext
    latents: Path  # a folder for what the engine remembers of these frames, whatever the keyframes and guidance
    color: ColorTags

    @property
    def inputs(self) -> list[Path]:
        """The files that the engine's request is made from."""
        context = self.context
        tracks = [*filter(None, [context.tints]), *(each.track for each in context.guided_regions)]
        return [
            *self.keyframes.values(),
            *(context.unpainted or {}).values(),
            *filter(None, [context.look]),
            *_files(tracks),
        ]

    @property
    def outputs(self) -> list[Path]:
        """All that its finished frames are made from: its own folder, and the tracks of regions with a color."""
        return [self.path, *_files(each.track for each in self.context.colored_regions)]

    @property
    def is_ready(self) -> bool:
        return all(path.exists() for path in self.outputs)

    @property
    def finished_key(self) -> object:
        """Data that identifies its pixels after finishing, but for its grade."""
        colors = [(each.region.color, _names(each.track)) for each in self.context.colored_regions]
        return self.path.name, self.config.finishing, colors


def make_segment(
    film: Film, config: ShotConfig, frames: range, keyframes: dict[int, Path], context: ShotContext
) -> Segment:
    keys, context = config.stage_keys, context.within(frames)
    given = (config.resolved.key, config.hardware_plan and config.hardware_plan.key, keys[EngineSettings], frames)
    guidance = (
        [(frame, picture.name, frame in context.own) for frame, picture in sorted(keyframes.items())],
        (
            bool(context.own),
            context.crisp,
            bool(context.unpainted),
            context.look and context.look.name,
            _names(context.tints),
        ),
        [(each.region.guidance, _names(each.track)) for each in context.guided_regions],
        keys[GuidanceSettings],
    )
    # Without keyframes the guidance does nothing, so it must not cause a second render either.
    path = film.cached(
        "segments", given, guidance if keyframes or context.crisp else None, keys[CorrectionSettings], frames=frames
    )
    latents = film.cached("latents", given, frames=frames)
    return Segment(path, frames, config, keyframes, context, latents, film.source.color)


def _files(tracks: Iterable[Track]) -> list[Path]:
    return [file for track in tracks for file in track.files()]


def _names(track: Track | None) -> list[str]:
    return [file.name for file in track.files()] if track else []
