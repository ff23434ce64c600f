"""The edits that the viewer asks for. Each is a record in frames, applied to the project as it is by then."""

from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from engines.errors import UserError
from engines.imaging.pixels import Box
from sparkui.paint.brushes import brush_mask
from sparkui.paint.masks import store_mask
from sparkui.paint.protecting import with_protection
from sparkui.project.keyframes import Position, Stroke
from sparkui.project.records import Record
from sparkui.project.settings import Guidance
from sparkui.workbench.grades import PickGray, SetGrade, pick_gray, set_grade
from sparkui.workbench.regions import (
    ChangeRegion,
    RemoveRegion,
    Select,
    change_region,
    known_mask,
    remove_region,
    select,
)
from sparkui.workbench.retouching import add_stroke
from sparkui.workbench.snapshot import Snapshot


class Plain(Record):
    kind: Literal["undo", "redo", "unmark"]


class AtFrame(Record):
    kind: Literal["markIn", "markOut", "addCut", "removeCut", "addKeyframe", "removeKeyframe"]
    frame: int


class Mark(Record):
    kind: Literal["mark"]
    frames: tuple[int, int]  # start and stop


class MoveCut(Record):
    kind: Literal["moveCut"]
    frame: int
    to: int


class SetBox(Record):
    kind: Literal["box"]
    box: Box | None


class SetGuidance(Record):
    """Set the guidance of the shot at `frame` if that has its own, and otherwise of the take."""

    kind: Literal["guidance"]
    frame: int
    guidance: Guidance


class ChooseVersion(Record):
    kind: Literal["version"]
    frame: int
    picture: str


class Paint(Record):
    kind: Literal["stroke"]
    frame: int
    stroke: Stroke
    region: int | None = None  # to which it is confined


class Protect(Record):
    """Keep cleaning out of what a stroke covers, throughout the shot; or with `erase`, let it in again."""

    kind: Literal["protect"]
    frame: int
    points: tuple[tuple[Position, Position], ...] = Field(min_length=1)
    size: float = Field(gt=0, le=2)
    erase: bool = False


GradeEdit = SetGrade | PickGray
RegionEdit = Select | ChangeRegion | RemoveRegion
Edit = Annotated[
    Plain | AtFrame | Mark | MoveCut | SetBox | SetGuidance | ChooseVersion | Paint | Protect | GradeEdit | RegionEdit,
    Field(discriminator="kind"),
]


def apply_edit(snapshot: Snapshot, edit: Edit) -> None:
    project, film = snapshot.project, snapshot.film
    match edit:
        case Plain(kind="undo"):
            project.undo()
        case Plain(kind="redo"):
            project.redo()
        case Plain():
            project.edit("clearing of in and out", lambda document: document.replace(mark_in=None, mark_out=None))
        case AtFrame():
            _apply_at_frame(snapshot, edit)
        case Mark():
            first, last = film.times(range(*edit.frames))
            project.edit("in and out points", lambda document: document.replace(mark_in=first, mark_out=last))
        case MoveCut():
            new = film.time(edit.to)
            if not snapshot.shot_at(edit.frame - 1)[0].start < edit.to < snapshot.shot_at(edit.frame)[0].stop:
                raise UserError("A cut cannot pass the next one. Remove that first.")
            old = film.anchors(edit.frame, snapshot.document.take.shots)
            project.edit("move of a cut", lambda document: document.with_cut_moved(old, new))
        case SetBox():
            if edit.box:
                film.boxed(edit.box)
            project.edit("preview box", lambda document: document.replace(box=edit.box))
        case SetGuidance():
            film.time(edit.frame)
            frames, shot = snapshot.shot_at(edit.frame)
            if shot.guidance is None:
                project.edit_take("guidance", lambda take: take.with_settings(guidance=edit.guidance))
            else:
                start = film.anchor(frames.start, snapshot.document.take.shots)
                project.edit_take("shot's guidance", lambda take: take.with_shot(start, guidance=edit.guidance))
        case ChooseVersion():
            time = film.anchor(edit.frame, snapshot.document.take.keyframes)
            project.edit_take("choice of version", lambda take: take.with_version_chosen(time, edit.picture))
        case Paint():
            mask = None if edit.region is None else known_mask(snapshot, edit.region, edit.frame)
            within = None if mask is None else store_mask(film, edit.frame, mask)
            add_stroke(snapshot, edit.frame, edit.stroke.replace(within=within))
        case Protect():
            film.time(edit.frame)
            cover, frames = brush_mask(film, edit.points, edit.size), snapshot.shot_at(edit.frame)[0]
            protecting = partial(with_protection, film, shot=frames, frame=edit.frame, cover=cover, erase=edit.erase)
            project.edit("protection", lambda document: document.with_preparation(protecting(document.preparation)))
        case SetGrade():
            set_grade(snapshot, edit)
        case PickGray():
            pick_gray(snapshot, edit)
        case Select():
            select(snapshot, edit)
        case ChangeRegion():
            change_region(snapshot, edit)
        case RemoveRegion():
            remove_region(snapshot, edit)


def _apply_at_frame(snapshot: Snapshot, edit: AtFrame) -> None:
    project, edit_take, film = snapshot.project, snapshot.project.edit_take, snapshot.film
    frame, time = edit.frame, film.time(edit.frame)
    match edit.kind:
        case "markIn":
            project.edit("in point", lambda document: document.with_mark_in(time))
        case "markOut":
            project.edit("out point", lambda document: document.with_mark_out(time))
        case "addCut" | "removeCut" if edit.frame == 0:
            raise UserError("The first frame starts a shot already. Move the playhead to the start of another.")
        case "addCut":
            edit_take("new cut", lambda take: take.with_cuts([film.anchor(frame, take.shots)]))
        case "removeCut":
            edit_take("removal of a cut", lambda take: take.with_cut_moved(film.anchors(frame, take.shots), None))
        case "addKeyframe":
            edit_take("new keyframe", lambda take: take.with_picks([film.anchor(frame, take.keyframes)]))
        case "removeKeyframe":
            edit_take("removal of a keyframe", lambda take: take.without_keyframes(film.anchors(frame, take.keyframes)))
