"""An opened film: its source, and where its keyframes and cached work are kept."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from engines.contract import SCALES
from engines.errors import UserError
from engines.pixels import Box, Picture, resize
from sparkui.files import digest, write_atomically
from sparkui.media import open_source
from sparkui.media.analysis import Analysis, analyze
from sparkui.media.source import Source
from sparkui.project.folder import Project
from sparkui.project.takes import Shot, Take
from sparkui.render.progress import Report, counted

LARGEST_SHORT_SIDE = 1440
REVISION = 1  # raise it when reading, analysis or rendering would give other results, to retire cached ones

T = TypeVar("T")
_ANALYSIS = TypeAdapter(Analysis)


@dataclass(frozen=True)
class Film:
    source: Source
    folder: Path  # what keyframes' file names are relative to
    cache: Path

    @staticmethod
    def of(project: Project) -> "Film":
        return Film(open_source(project.source), project.folder, project.cache)

    def cached(self, kind: str, *inputs: object) -> Path:
        """Where to keep something that follows from this film's frames and `inputs` alone."""
        return self.cache / kind / digest(REVISION, self.source.fingerprint, self.source.preparation, *inputs)

    def listing(self, kind: str) -> set[str]:
        """The names of what is cached. In a long film, this is far quicker than asking after each."""
        return set(os.listdir(self.cache / kind)) if (self.cache / kind).is_dir() else set()  # noqa: PTH208

    def cropped(self, box: Box) -> "Film":
        source = self.source
        if not box.is_within(source.size):
            raise UserError(f"The box does not lie within the film's {source.size} frames. Give it in source pixels.")
        return replace(self, source=replace(source, preparation=replace(source.preparation, crop=box)))

    def time(self, frame: int) -> Fraction:
        """Of a frame that the user names."""
        source = self.source
        if not 0 <= frame < len(source):
            raise UserError(f"{source.path.name} has no frame {frame}. Choose one from 0 to {len(source) - 1}.")
        return source.times[frame]

    def by_frame(self, by_time: Mapping[Fraction, T]) -> dict[int, T]:
        return {self.source.frame_at(time): value for time, value in by_time.items()}

    def enlarged(self, frame: int, scale: int) -> Picture:
        """Bicubically, with nothing restored."""
        return resize(self.source.frame(frame), self.source.size.times(scale)).clip(0, 1)

    def analysis(self, report: Report, frames: Iterable[Picture] | None = None) -> Analysis:
        """A caller that is reading all of the film anyway gives its `frames`."""
        file, everything = self.cached("analysis").with_suffix(".json"), range(len(self.source))
        if not file.exists():
            frames = frames or counted(self.source.read(everything), "Finding shots", len(everything), report)
            write_atomically(file, _ANALYSIS.dump_json(analyze(frames)))
        return _ANALYSIS.validate_json(file.read_bytes())

    def find_cuts(self, report: Report) -> tuple[Fraction, ...]:
        return tuple(self.source.times[frame] for frame in self.analysis(report).cuts)

    def shots(self, take: Take) -> dict[range, Shot]:
        shots = {0: Shot()} | self.by_frame(take.shots)
        return {range(start, stop): shots[start] for start, stop in pairwise([*shots, len(self.source)])}


def default_scale(source: Source) -> int:
    return max((scale for scale in SCALES if scale * min(source.size) <= LARGEST_SHORT_SIDE), default=1)
