"""An opened film: its source, and where its keyframes and cached work are kept."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from pydantic import TypeAdapter

from engines.contract import SCALES
from sparkui.files import digest, write_atomically
from sparkui.media import open_source
from sparkui.media.analysis import Analysis, analyze
from sparkui.media.source import Source
from sparkui.project.folder import Project
from sparkui.render.progress import Report, counted

LARGEST_SHORT_SIDE = 1440
REVISION = 1  # raise it when reading, analysis or rendering would give other results, to retire cached ones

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

    def analysis(self, report: Report) -> Analysis:
        file = self.cached("analysis").with_suffix(".json")
        if not file.exists():
            frames = counted(self.source.read(range(len(self.source))), "Finding shots", len(self.source), report)
            write_atomically(file, _ANALYSIS.dump_json(analyze(frames)))
        return _ANALYSIS.validate_json(file.read_bytes())

    def find_cuts(self, report: Report) -> tuple[Fraction, ...]:
        return tuple(self.source.times[frame] for frame in self.analysis(report).cuts)

    def shots(self, cuts: Iterable[Fraction]) -> list[range]:
        edges = sorted({0, *map(self.source.frame_at, cuts), len(self.source)})
        return [range(start, stop) for start, stop in pairwise(edges)]


def default_scale(source: Source) -> int:
    return max((scale for scale in SCALES if scale * min(source.size) <= LARGEST_SHORT_SIDE), default=1)
