"""A project as it stands, for looking at: its plan, what is rendered, and the picture to show for a frame."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from engines.errors import UserError
from engines.pixels import Picture
from sparkui.files import digest
from sparkui.media.cursor import Cursor
from sparkui.media.pictures import read_picture
from sparkui.project.document import Document, Keyframe, Take
from sparkui.project.folder import Project
from sparkui.render.budget import budget_file
from sparkui.render.film import Film
from sparkui.render.plan import Plan, make_plan
from sparkui.render.result import is_rendered, result_frame
from sparkui.render.weights import models_folder

Shown = Literal["result", "keyframe", "stale"]


@dataclass(frozen=True)
class Snapshot:
    project: Project
    document: Document
    film: Film
    cursor: Cursor
    plan: Plan | None  # None if the take cannot be rendered
    fault: str  # why not
    propagated: Plan | None

    @cached_property
    def keyframes(self) -> dict[int, Keyframe]:
        return {self.film.source.frame_at(keyframe.time): keyframe for keyframe in self.document.take.keyframes}

    @cached_property
    def guides(self) -> dict[int, Path]:
        """The pictures that the engine is given, derived ones included. Not all exist yet."""
        segments = self.plan.segments if self.plan else []
        return {frame: picture for segment in segments for frame, picture in segment.keyframes.items()}

    @property
    def imported(self) -> list[int]:
        return [frame for frame, keyframe in self.keyframes.items() if keyframe.imported]

    @cached_property
    def revision(self) -> str:
        return digest(self.document.model_dump_json(), self.film.source.fingerprint)

    def keyframe_picture(self, frame: int) -> Path | None:
        """With the paint that reaches it from the user's keyframes, once that has been worked out."""
        if frame in self.guides and self.guides[frame].exists():
            return self.guides[frame]
        keyframe = self.keyframes.get(frame)
        return self.project.folder / keyframe.picture if keyframe and keyframe.picture else None

    def result(self, frame: int) -> tuple[Shown, Picture] | None:
        """The result if it is rendered, or else the next best thing to compare with the source."""
        if self.plan and is_rendered(self.plan, frame):
            return "result", result_frame(self.plan, frame)
        if file := self.keyframe_picture(frame):
            return "keyframe", read_picture(file)
        if self.propagated and is_rendered(self.propagated, frame):
            return "stale", result_frame(self.propagated, frame)
        return None


def snapshot(project: Project) -> Snapshot:
    """Cheap enough to call for every frame shown: nothing is parsed, indexed or planned unless it has changed."""
    film, cursor = _open(project, _revision(project.folder / _read(project, _revision(project.file)).source))
    watched = (project.file, budget_file(film), models_folder())
    return _snapshot(project, film, cursor, tuple(map(_revision, watched)))


def _revision(path: Path) -> object:
    """Saving replaces a file, so its inode tells two saves apart even within one tick of the clock."""
    status = path.stat() if path.exists() else None
    return status and (status.st_ino, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _snapshot(project: Project, film: Film, cursor: Cursor, _revisions: object) -> Snapshot:
    document = _read(project, _revision(project.file))

    def try_plan(take: Take) -> tuple[Plan | None, str]:
        try:
            return make_plan(film, film.shots(document.cuts or ()), take), ""
        except UserError as error:
            return None, str(error)

    plan, fault = try_plan(document.take)
    if document.propagated == document.take:
        propagated = plan
    else:
        propagated = try_plan(document.propagated)[0] if document.propagated else None
    return Snapshot(project, document, film, cursor, plan, fault, propagated)


@lru_cache(maxsize=4)
def _read(project: Project, _document_revision: object) -> Document:
    return project.read()


@lru_cache(maxsize=4)
def _open(project: Project, _source_revision: object) -> tuple[Film, Cursor]:
    film = Film.of(project)
    return film, Cursor(film.source)
