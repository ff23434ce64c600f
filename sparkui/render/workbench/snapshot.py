"""A project as it stands, for looking at. Nothing is parsed, indexed or planned until it is needed, nor twice."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock

from engines.errors import UserError
from sparkui.files import digest, revision
from sparkui.media import open_source
from sparkui.media.cursor import Cursor
from sparkui.project.document import Document, Reading
from sparkui.project.folder import Project
from sparkui.project.keyframes import Keyframe
from sparkui.project.preparing import Preparing
from sparkui.project.takes import Settings, Shot, Take
from sparkui.render.budget import budget_file
from sparkui.render.film import Film
from sparkui.render.models.weights import models_folder
from sparkui.render.plan import Plan, make_plan, overlap
from sparkui.render.preview import Preview, plan_preview
from sparkui.render.result import is_rendered

PLANS_TO_KEEP = 16


@dataclass
class Planner:
    """Keeps a film's latest plans, since most edits leave most takes as they were."""

    film: Film
    plans: dict[object, Plan | str] = field(default_factory=dict)
    latest: Plan | None = None
    lock: Lock = field(default_factory=Lock)

    def plan(self, take: Take, preview: Preview | None = None) -> Plan | str:
        """Or why there is none."""
        key = (digest(take.model_dump_json()), preview)
        with self.lock:
            try:
                plan = self.plans.pop(key, None) or self._make(take, preview)
            except UserError as error:
                plan = str(error)
            self.plans = dict([*self.plans.items(), (key, plan)][-PLANS_TO_KEEP:])
        return plan

    def _make(self, take: Take, preview: Preview | None) -> Plan:
        if preview:
            return plan_preview(self.film, take, preview)
        self.latest = make_plan(self.film, take, earlier=self.latest)
        return self.latest


@dataclass(frozen=True)
class Snapshot:
    project: Project
    document: Document
    film: Film
    cursor: Cursor
    planner: Planner
    revision: str
    warning: str  # of damage to the document
    _kept: dict[str, Plan | None] = field(default_factory=dict)

    @property
    def scale(self) -> int:
        return self.document.take.settings.scale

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

    def follows_own_keyframes(self, frame: int) -> bool:
        return any(self.keyframes[at].own for at in self.shot_at(frame)[0] if at in self.keyframes)

    @property
    def marked(self) -> range | None:
        """From the in point to the out point, if either is set."""
        source, start, end = self.film.source, self.document.mark_in, self.document.mark_out
        if start is None and end is None:
            return None
        return range(
            0 if start is None else source.frame_at(start), len(source) if end is None else source.frame_at(end) + 1
        )

    @property
    def selected(self) -> range:
        """From in to out, as far as those frames are kept. Or else all that are."""
        return (self.marked and overlap(self.marked, self.film.kept)) or self.film.kept

    @property
    def truth(self) -> Cursor | None:
        """None too if its file is gone, which is no reason to stop all other work."""
        path = self.document.truth and self.project.locate(self.document.truth)
        return _open_truth(path, revision(path), self.film) if path and path.exists() else None

    @property
    def only_cropped(self) -> tuple[Film, Cursor]:
        """What is shown as unprepared, so that it lines up with the prepared source."""
        chosen = self.document.preparation
        return _prepare(self.film.unprepared, Preparing(on=("crop",) if "crop" in chosen.on else (), crop=chosen.crop))

    @cached_property
    def _planned(self) -> Plan | str:
        return self.planner.plan(self.document.take)

    @property
    def plan(self) -> Plan | None:
        return _if_planned(self._planned)

    @property
    def fault(self) -> str:
        """Why the take cannot be rendered."""
        return self._planned if isinstance(self._planned, str) else ""

    @cached_property
    def propagated(self) -> Plan | None:
        return self.plan_of(self.document.propagated) if self.document.propagated else None

    def plan_of(self, take: Take) -> Plan | None:
        return _if_planned(self.planner.plan(take))

    def kept(self, name: str) -> Plan | None:
        if name not in self._kept:
            self._kept[name] = self.plan_of(self.document.kept(name))
        return self._kept[name]

    def rendering(self, frame: int) -> Plan | None:
        """The present plan if it is rendered at `frame`, or else the stale one."""
        if self.plan and is_rendered(self.plan, frame):
            return self.plan
        return self.propagated if self.propagated and is_rendered(self.propagated, frame) else None

    @cached_property
    def guides(self) -> dict[int, Path]:
        """The pictures that the engine is given, derived ones included. Not all exist yet."""
        segments = self.plan.segments if self.plan else []
        return {frame: picture for segment in segments for frame, picture in segment.keyframes.items()}


def snapshot(project: Project) -> Snapshot:
    """Cheap enough to call for every frame shown."""
    saved = revision(project.file)
    document = _read(project, saved)[0]
    unprepared = _unprepared(project, document, document.reading)
    film, cursor = _prepare(unprepared, document.fitted_to(unprepared.source.size).preparation)
    return _snapshot(project, film, cursor, saved, (revision(budget_file(film)), revision(models_folder())))


def film_as_ordered(project: Project, reading: Reading, preparation: Preparing) -> Film:
    return _prepare(_unprepared(project, _read(project, revision(project.file))[0], reading), preparation)[0]


def _unprepared(project: Project, document: Document, reading: Reading) -> Film:
    seen = document.seen
    alias = seen and seen.name != seen.fingerprint and (seen.name, seen.fingerprint)
    files = [(name, revision(project.locate(name))) for name in (document.source, reading.sound) if name]
    if _open(project, reading, state := (*files, alias or None)).source.changed:  # which its folder's time did not show
        _open.cache_clear()
    return _open(project, reading, state)


def _if_planned(plan: Plan | str) -> Plan | None:
    return plan if isinstance(plan, Plan) else None


@lru_cache(maxsize=4)
def _snapshot(project: Project, film: Film, cursor: Cursor, saved: object, machine: object) -> Snapshot:
    name = digest(saved, machine, film.source.fingerprint)
    document, warning = _read(project, saved)
    return Snapshot(
        project, document.fitted_to(film.unprepared.source.size), film, cursor, _planner(film, machine), name, warning
    )


@lru_cache(maxsize=4)
def _planner(film: Film, _machine: object) -> Planner:
    return Planner(film)


@lru_cache(maxsize=4)
def _read(project: Project, _revision: object) -> tuple[Document, str]:
    return project.read_with_warning()


@lru_cache(maxsize=4)
def _open(project: Project, reading: Reading, _revision: object) -> Film:
    return Film.of(project, reading)


@lru_cache(maxsize=4)
def _prepare(unprepared: Film, chosen: Preparing) -> tuple[Film, Cursor]:
    film = unprepared.prepared(chosen)
    return film, Cursor(film.source)


@lru_cache(maxsize=4)
def _open_truth(path: Path, _revision: object, film: Film) -> Cursor:
    truth, crop = open_source(path), film.source.preparation.repairs.crop
    return Cursor(truth.boxed(crop.scaled(film.unprepared.source.size, truth.size)) if crop else truth)
