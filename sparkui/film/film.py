"""An opened film: its source, and where its keyframes and cached work are kept."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from engines.contract import SCALES
from engines.errors import UserError, listed_runs, printable
from engines.imaging.pixels import Box, Picture, Size, resize
from sparkui.common.files import load_json, save_json
from sparkui.common.hashing import digest, file_stamp
from sparkui.common.progress import Report, with_progress
from sparkui.media import open_source
from sparkui.media.analysis import Analysis, analyze
from sparkui.media.repairs import repaired_source
from sparkui.media.repairs.survey import Survey
from sparkui.media.repeats import describe_repeats, without_repeats
from sparkui.media.source import Source, spread
from sparkui.media.transform import Repairs, ShotRepairs
from sparkui.project.document import SourceOptions
from sparkui.project.folder import Project
from sparkui.project.keyframes import Keyframe
from sparkui.project.preparation import PreparationSettings
from sparkui.project.settings import Shot
from sparkui.project.takes import Take

LARGEST_SHORT_SIDE = 1440
REVISION = 4  # raise it when reading, analysis or rendering would give other results, to retire cached ones

T = TypeVar("T")


class SourceMissing(UserError):
    """A project's film or sound is not where it was."""


@dataclass(frozen=True)
class Film:
    """A source with its preparation applied, and the folders for its keyframes and cached work."""

    source: Source
    folder: Path  # what keyframes' file names are relative to
    cache: Path
    before_repairs: "Film | None" = None  # where the user has chosen to change the picture
    trim: range | None = None

    @staticmethod
    def of(project: Project, reading: SourceOptions | None = None) -> "Film":
        """Open a project's film, with any repeats and without the user's preparation."""
        document = project.read()
        reading, seen, path = reading or document.reading, document.seen, project.locate(document.source)
        sound = project.locate(reading.sound) if reading.sound else None
        for file in (file for file in (path, sound) if file and not file.exists()):
            raise SourceMissing(
                f"{file} does not exist. Put it back, or relink it: under Open, or with “sparkui relink”."
            )
        source = open_source(path, reading.fps, reading.fields, sound, reading.sound_offset, reading.anchor_fps)
        if seen and seen.fingerprint == source.fingerprint:
            source = replace(source, fingerprint=seen.name)
        return Film(source, project.folder, project.cache)

    @property
    def unprepared(self) -> "Film":
        """The film before repairs. Whole-film analysis uses it, so that no change of preparation repeats that."""
        return self.before_repairs or self

    @property
    def survey(self) -> Survey:
        return Survey(self.unprepared.source, self.unprepared.cached("survey"))

    @property
    def kept(self) -> range:
        """The frames that are rendered and exported."""
        return self.trim or range(len(self.source))

    def without_repeats(self, report: Report) -> "Film":
        """Return the film with each picture once. It is read through first, unless it has been analyzed."""
        return replace(self, source=without_repeats(self.source, self.analysis(report).repeats))

    def prepared(self, chosen: PreparationSettings) -> "Film":
        source = self.source
        if chosen.kept_box and not chosen.kept_box.is_within(source.size):
            raise UserError(f"The crop does not lie within the film's {source.size} frames. Give it in source pixels.")
        shots = []
        for start, shot in chosen.shots.items():
            own = Repairs(chosen.kept_box, **(shot.own or chosen).strengths, protected=shot.protected)
            stop = len(source) if shot.end is None else source.frame_at(shot.end)
            shots.append(ShotRepairs(source.frame_at(start), stop, own))
        ends = [source.frame_at(time) for time in chosen.trim or () if "trim" in chosen.on]
        film = replace(self, trim=range(ends[0], ends[1] + 1) if ends else None)
        return film.with_repairs(Repairs(chosen.kept_box, **chosen.strengths, shots=tuple(shots)))

    def with_repairs(self, repairs: Repairs) -> "Film":
        """Return the film with other repairs, and the same trim and box."""
        plain, box = self.unprepared, self.source.transform.box
        film = replace(plain, trim=self.trim)
        if repairs != Repairs():
            film = replace(film, source=repaired_source(self.survey, repairs, self.folder), before_repairs=plain)
        return film.boxed(box) if box else film

    @cached_property
    def only_cropped(self) -> "Film":
        """The untouched film, cropped so that it lines up with this one."""
        return self.with_repairs(Repairs(self.source.transform.repairs.crop))

    @cached_property
    def uncleaned(self) -> "Film":
        """The film with all that cleaning takes out, and otherwise as it is prepared."""
        return self.with_repairs(self.source.transform.repairs.without_cleaning())

    @cached_property
    def _key(self) -> str:
        transform = self.source.transform
        return digest(
            REVISION, self.source.fingerprint, replace(transform, repairs=replace(transform.repairs, shots=()))
        )

    def cached(self, kind: str, *inputs: object, frames: range | None = None) -> Path:
        """Return where to keep something that follows from `inputs` and this film's frames alone.

        If only some `frames` go into it, it outlasts a change in the preparation of other shots.
        """
        repairs = self.source.transform.repairs
        return (
            self.cache / kind / digest(self._key, repairs.shots if frames is None else repairs.within(frames), *inputs)
        )

    def listing(self, *kinds: str) -> set[str]:
        """Return the names of what is cached. In a long film, this is far quicker than asking after each."""
        folders = (self.cache / kind for kind in kinds)
        return {name for folder in folders if folder.is_dir() for name in os.listdir(folder)}  # noqa: PTH208

    def boxed(self, box: Box) -> "Film":
        source = self.source
        if not box.is_within(source.size):
            raise UserError(f"The box does not lie within the film's {source.size} frames. Give it in source pixels.")
        return replace(self, source=source.boxed(box), before_repairs=self.unprepared)

    def time(self, frame: int) -> Fraction:
        """Return the anchor of a frame that the user names. Raises UserError if there is no such frame."""
        source = self.source
        if not 0 <= frame < len(source):
            raise UserError(f"{source.path.name} has no frame {frame}. Choose one from 0 to {len(source) - 1}.")
        return source.anchors[frame]

    def times(self, frames: range) -> tuple[Fraction, Fraction]:
        """Return the anchors of the first and last of the frames that the user names."""
        if not frames or frames.step != 1:
            raise UserError("Frames must run in order, from the first to the last. Give them as 24-400.")
        return self.time(frames[0]), self.time(frames[-1])

    def by_frame(self, by_time: Mapping[Fraction, T]) -> dict[int, T]:
        """Return the values by frame. Where several fall on one, the keyframe with the most user's work wins."""
        found: dict[int, T] = {}
        for time, value in by_time.items():
            frame = self.source.frame_at(time)
            if frame not in found or _precedence(value) >= _precedence(found[frame]):
                found[frame] = value
        return found

    def anchors(self, frame: int, by_time: Mapping[Fraction, T]) -> list[Fraction]:
        """Return the keys of `by_time` that lie on `frame`, ending with the one that `by_frame` shows."""
        self.time(frame)
        found = [time for time in by_time if self.source.frame_at(time) == frame]
        return sorted(found, key=lambda time: _precedence(by_time[time]))

    def anchor(self, frame: int, by_time: Mapping[Fraction, T]) -> Fraction:
        """Return the key of what shows at `frame`, or else the key for something new there."""
        return [self.time(frame), *self.anchors(frame, by_time)][-1]

    def frames_between(self, origin: int, end: int, size: Size) -> list[Picture]:
        """Return the frames from `origin` to `end` inclusive, forward or backward, at that size."""
        frames = [resize(frame, size) for frame in self.source.read(span(origin, end))]
        return frames if origin < end else frames[::-1]

    def samples(self, frames: range, count: int) -> Iterator[Picture]:
        """Yield up to `count` pictures from all over those frames, cropped and otherwise untouched."""
        source, crop = self.unprepared.source, self.source.transform.repairs.crop
        return map((source.boxed(crop) if crop else source).frame, spread(frames, count))

    def enlarged(self, frame: int, scale: int) -> Picture:
        """Return the frame enlarged bicubically, with nothing restored."""
        return resize(self.source.frame(frame), self.source.size.times(scale)).clip(0, 1)

    def analysis(self, report: Report, frames: Iterable[Picture] | None = None) -> Analysis:
        """Return the film's cuts and sharpness. A caller that is reading the whole film anyway passes its `frames`."""
        everything = range(len(self.source))
        if not (found := self.known_analysis):
            pictures = self.unprepared.source.read(everything)
            frames = frames or with_progress(pictures, "Finding shots", len(everything), report)
            found = analyze(frames)
            save_json(self._analysis_file, found := replace(found, notes=self._notes_on_frames()))
        return found

    @property
    def known_analysis(self) -> Analysis | None:
        return _read_analysis(self._analysis_file, file_stamp(self._analysis_file))

    @property
    def _analysis_file(self) -> Path:
        return self.unprepared.cached("analysis").with_suffix(".json")

    def notes(self) -> list[str]:
        """Return the warnings about the source. Those on damage and changes along it appear once it is analyzed."""
        return [*map(printable, self.source.notes), *(analysis.notes if (analysis := self.known_analysis) else ())]

    def repeats_found(self) -> str:
        """Return a sentence on the film's repeated frames, or nothing if none are known or they have been dropped."""
        analysis = self.known_analysis if self.source.transform.repeats == "keep" else None
        return describe_repeats(self.source, analysis.repeats) if analysis and analysis.repeats else ""

    def _notes_on_frames(self) -> tuple[str, ...]:
        source, notes = self.source, self.source.inspect()
        if damaged := sorted({min(bisect_left(source.times, time), len(source) - 1) for time in source.damaged}):
            where = f"{source.path.name} is damaged at frames {listed_runs(damaged)}."
            notes = [f"{where} A frame that is lost repeats the one before.", *notes]
        return tuple(map(printable, notes))

    def find_cuts(self, report: Report) -> tuple[Fraction, ...]:
        return tuple(self.source.anchors[frame] for frame in self.analysis(report).cuts)

    def ends_of(self, shot: range) -> tuple[Fraction, Fraction | None]:
        """Return the anchors of a shot's first frame and of the next shot's, if there is one."""
        return self.time(shot.start), self.time(shot.stop) if shot.stop < len(self.source) else None

    def shots(self, take: Take) -> dict[range, Shot]:
        shots = {0: Shot()} | self.by_frame(take.shots)
        return {range(start, stop): shots[start] for start, stop in pairwise([*shots, len(self.source)])}


def span(*frames: int) -> range:
    """Return the frames from the first to the last of those, or none."""
    return range(min(frames, default=0), max(frames, default=-1) + 1)


def overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


def _precedence(value: object) -> int:
    return value.is_user_made + value.holds_users_work + bool(value.picture) if isinstance(value, Keyframe) else 0


@lru_cache(maxsize=4)
def _read_analysis(file: Path, _stamp: object) -> Analysis | None:
    return load_json(file, Analysis)


def default_scale(source: Source) -> int:
    return max((scale for scale in SCALES if scale * min(source.size) <= LARGEST_SHORT_SIDE), default=1)
