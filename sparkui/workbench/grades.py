"""The viewer's edits to grades."""

from typing import Literal

from sparkui.film.film import overlap
from sparkui.project.grade import Grade
from sparkui.project.keyframes import Share
from sparkui.project.records import Record
from sparkui.project.takes import Take
from sparkui.render.result import restored_frame, ungraded
from sparkui.workbench.snapshot import Snapshot

PATCH = 1 / 160  # of the width, on each side of a click, so that grain averages out


class SetGrade(Record):
    """Set the grade of the film, or of the shot at `frame`, or of all that are marked. None is no grade."""

    kind: Literal["grade"]
    frame: int
    scope: Literal["film", "shot", "marked"]
    grade: Grade | None


class PickGray(Record):
    """Set the white balance of the film or of the shot at `frame`, so that a point of that frame is gray."""

    kind: Literal["gray"]
    frame: int
    scope: Literal["film", "shot"]
    point: tuple[Share, Share]


def set_grade(snapshot: Snapshot, edit: SetGrade) -> None:
    film = snapshot.film
    film.time(edit.frame)

    def change(take: Take) -> Take:
        if edit.scope == "film":
            return take.replace(grade=edit.grade or Grade())
        frames = snapshot.selected if edit.scope == "marked" else range(edit.frame, edit.frame + 1)
        own = {
            film.anchor(shot.start, take.shots): each
            for shot, each in film.shots(take).items()
            if overlap(shot, frames)
        }
        return take.replace(shots=take.shots | {start: each.replace(grade=edit.grade) for start, each in own.items()})

    snapshot.project.edit_take(
        "change of the film's grade" if edit.scope == "film" else "change of a shot's grade", change
    )


def pick_gray(snapshot: Snapshot, edit: PickGray) -> None:
    snapshot.film.time(frame := edit.frame)
    plan = snapshot.rendering(frame)
    picture = ungraded(plan, frame, restored_frame(plan, frame)) if plan else snapshot.cursor.frame(frame)
    (height, width), reach = picture.shape[:2], max(round(PATCH * picture.shape[1]), 1)
    left, top = (max(int(share * side) - reach, 0) for share, side in zip(edit.point, (width, height), strict=True))
    patch = picture[top : top + 2 * reach + 1, left : left + 2 * reach + 1].copy()
    grade = snapshot.grading(frame).balanced(patch, edit.scope == "shot")
    set_grade(snapshot, SetGrade(kind="grade", frame=frame, scope=edit.scope, grade=grade))
