"""A project as it stands, for looking at. Nothing is parsed, indexed or planned until it is needed, nor twice."""

from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock

from cachetools import LRUCache, cached

from engines.errors import UserError
from engines.imaging.pixels import Size
from sparkui.common.hashing import digest, file_stamp
from sparkui.common.progress import Report, quiet
from sparkui.film.film import Film, overlap
from sparkui.film.steps import Step
from sparkui.grading.grading import Grading
from sparkui.media import open_source
from sparkui.media.cursor import Cursor
from sparkui.models.weights import models_folder
from sparkui.project.document import Document, SourceOptions
from sparkui.project.folder import Project
from sparkui.project.keyframes import Keyframe
from sparkui.project.preparation import PreparationSettings
from sparkui.project.settings import Settings, Shot
from sparkui.project.takes import Take
from sparkui.render.budget import budget_file
from sparkui.render.plan import Plan, make_plan
from sparkui.render.preview import Preview, plan_preview
from sparkui.render.result import is_rendered
from sparkui.tracks.regions import TrackedRegion, selections_in, track_region

PLANS_TO_KEEP = 16


@dataclass
class Planner:
    """A cache of a film's latest plans, since most edits leave most takes as they were."""

    film: Film
    plans: LRUCache[object, Plan] = field(default_factory=lambda: LRUCache(PLANS_TO_KEEP))
    latest: Plan | None = None
    lock: Lock = field(default_factory=Lock)

    def plan(self, take: Take, preview: Preview | None = None) -> Plan:
        """Return the take's plan. Raises UserError if it cannot be rendered."""
        with self.lock:
            if (key := (take.model_dump_json(), preview)) in self.plans:
                return self.plans[key]
            if preview:
                return self.plans.setdefault(key, plan_preview(self.film, take, preview))
            self.latest = make_plan(self.film, take, earlier=self.latest)
            return self.plans.setdefault(key, self.latest)


@dataclass(frozen=True)
class Snapshot:
    """A project at one moment, with what is derived from it cached."""

    project: Project
    document: Document
    film: Film
    cursor: Cursor
    planner: Planner
    revision: str
    warning: str  # of damage to the document
    _kept: dict[str, Plan | None] = field(default_factory=dict)
    _tracks: dict[range, dict[int, tuple[TrackedRegion, list[Step]]]] = field(default_factory=dict)

    @property
    def scale(self) -> int:
        return self.document.take.settings.scale

    @property
    def size(self) -> Size:
        return self.film.source.size.times(self.scale)

    @cached_property
    def keyframes(self) -> dict[int, Keyframe]:
        return self.film.by_frame(self.document.take.keyframes)

    @cached_property
    def shots(self) -> list[tuple[range, Shot]]:
        return list(self.film.shots(self.document.take).items())

    def shot_at(self, frame: int) -> tuple[range, Shot]:
        return self.shots[bisect_right(self.shots, frame, key=lambda shot: shot[0].start) - 1]

    def settings_at(self, frame: int) -> Settings:
        return self.document.take.settings.for_shot(self.shot_at(frame)[1])

    def shot_keyframes(self, frame: int) -> dict[int, Keyframe]:
        """Return the keyframes of the shot that holds `frame`."""
        return {at: self.keyframes[at] for at in self.shot_at(frame)[0] if at in self.keyframes}

    def tracks_at(self, frame: int) -> dict[int, tuple[TrackedRegion, list[Step]]]:
        """Return each region of the shot that holds `frame` by its number, with the steps that follow it."""
        if (shot := self.shot_at(frame)[0]) not in self._tracks:
            own = {n: each for n, each in self.document.take.regions.items() if selections_in(self.film, each, shot)}
            self._tracks[shot] = {number: track_region(self.film, each, shot) for number, each in own.items()}
        return self._tracks[shot]

    def has_user_keyframes(self, frame: int) -> bool:
        return any(each.is_user_made for each in self.shot_keyframes(frame).values())

    @property
    def marked(self) -> range | None:
        """The frames from the in point to the out point, or None if neither is set."""
        source, start, end = self.film.source, self.document.mark_in, self.document.mark_out
        if start is None and end is None:
            return None
        first = 0 if start is None else source.frame_at(start)
        return range(first, len(source) if end is None else source.frame_at(end) + 1)

    @property
    def selected(self) -> range:
        """The marked frames that the trim keeps, or else all that it keeps."""
        return (self.marked and overlap(self.marked, self.film.kept)) or self.film.kept

    @property
    def truth(self) -> Cursor | None:
        """The ground truth, or None if there is none. A missing file is no reason to stop other work."""
        path = self.document.truth and self.project.locate(self.document.truth)
        return _open_truth(path, file_stamp(path), self.film) if path and path.exists() else None

    def grading(self, frame: int) -> Grading:
        frames, shot = self.shot_at(frame)
        return Grading(self.film, frames, shot.grade, self.document.take.grade)

    @cached_property
    def plan(self) -> Plan | None:
        return self.plan_of(self.document.take)

    @cached_property
    def fault(self) -> str:
        """Why the present take cannot be rendered, or nothing if it can."""
        try:
            self.planner.plan(self.document.take)
        except UserError as error:
            return str(error)
        return ""

    @cached_property
    def propagated(self) -> Plan | None:
        return self.plan_of(self.document.propagated) if self.document.propagated else None

    def plan_of(self, take: Take) -> Plan | None:
        """Return a take's plan, or None if it cannot be rendered."""
        with suppress(UserError):
            return self.planner.plan(take)
        return None

    def kept(self, name: str) -> Plan | None:
        if name not in self._kept:
            self._kept[name] = self.plan_of(self.document.kept(name))
        return self._kept[name]

    def rendering(self, frame: int) -> Plan | None:
        """Return the present plan if it is rendered at `frame`, or else the stale one."""
        if self.plan and is_rendered(self.plan, frame):
            return self.plan
        return self.propagated if self.propagated and is_rendered(self.propagated, frame) else None

    @cached_property
    def guides(self) -> dict[int, Path]:
        """The pictures that the engine is given, derived ones included. Not all exist yet."""
        segments = self.plan.segments if self.plan else []
        return {frame: picture for segment in segments for frame, picture in segment.keyframes.items()}


def read_snapshot(project: Project) -> Snapshot:
    """Return the project as it is now. It is cached, and so cheap enough to call for every frame shown."""
    saved = file_stamp(project.file)
    document = _read(project, saved)[0]
    unprepared = _unprepared(project, document, document.reading)
    if document.reading.repeats == "drop" and unprepared.known_analysis:  # or else a job will find them
        unprepared = _without_repeats(unprepared)
    film, cursor = _prepare(unprepared, document.fitted_to(unprepared.source.size).preparation)
    return _snapshot(project, film, cursor, saved, (file_stamp(budget_file(film)), file_stamp(models_folder())))


def film_for_job(project: Project, reading: SourceOptions, preparation: PreparationSettings, report: Report) -> Film:
    film = _unprepared(project, _read(project, file_stamp(project.file))[0], reading)
    if reading.repeats == "drop":
        film.analysis(report)
        film = _without_repeats(film)
    return _prepare(film, preparation)[0]


@lru_cache(maxsize=4)
def cursor_of(film: Film) -> Cursor:
    """Return a reader that stays open, so that stepping through the film never seeks."""
    return Cursor(film.source)


def _unprepared(project: Project, document: Document, reading: SourceOptions) -> Film:
    seen, reading = document.seen, reading.replace(repeats="keep")
    alias = seen and seen.name != seen.fingerprint and (seen.name, seen.fingerprint)
    files = [(name, file_stamp(project.locate(name))) for name in (document.source, reading.sound) if name]
    if _open(project, reading, state := (*files, alias or None)).source.changed:  # which its folder's time did not show
        _open.cache_clear()
    return _open(project, reading, state)


@lru_cache(maxsize=4)
def _snapshot(project: Project, film: Film, cursor: Cursor, saved: object, machine: object) -> Snapshot:
    name = digest(saved, machine, film.source.fingerprint, len(film.source))
    document, warning = _read(project, saved)
    fitted = document.fitted_to(film.unprepared.source.size)
    return Snapshot(project, fitted, film, cursor, _planner(film, machine), name, warning)


@lru_cache(maxsize=4)
def _planner(film: Film, _machine: object) -> Planner:
    return Planner(film)


@lru_cache(maxsize=4)
def _read(project: Project, _stamp: object) -> tuple[Document, str]:
    return project.read_with_warning()


@lru_cache(maxsize=4)
def _open(project: Project, reading: SourceOptions, _stamp: object) -> Film:
    return Film.of(project, reading)


@lru_cache(maxsize=4)
def _without_repeats(film: Film) -> Film:
    return film.without_repeats(quiet)


@cached(LRUCache(4), key=lambda unprepared, chosen: (unprepared, chosen.model_dump_json()), lock=Lock())
def _prepare(unprepared: Film, chosen: PreparationSettings) -> tuple[Film, Cursor]:
    film = unprepared.prepared(chosen)
    return film, cursor_of(film)


@lru_cache(maxsize=4)
def _open_truth(path: Path, _stamp: object, film: Film) -> Cursor:
    truth, crop = open_source(path), film.source.transform.repairs.crop
    return Cursor(truth.boxed(crop.scaled(film.unprepared.source.size, truth.size)) if crop else truth)
