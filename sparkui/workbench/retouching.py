"""Edits to one keyframe's picture. Only an import or a keyframe from the result takes strokes out of its layer."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from engines.errors import UserError
from sparkui.common.files import store
from sparkui.film.film import Film
from sparkui.keyframes.alignment import check_alignment
from sparkui.keyframes.importing import keep_version, read_import
from sparkui.media.hdr import expand
from sparkui.media.pictures import Levels, from_levels, to_levels
from sparkui.paint.framing import to_source_coordinates
from sparkui.project.folder import Project
from sparkui.project.keyframes import Keyframe, Origin, Stroke, Version
from sparkui.project.takes import Take
from sparkui.render.result import restored_frame
from sparkui.workbench.snapshot import Snapshot
from sparkui.workbench.working_picture import working_picture

Change = Callable[[Keyframe], Keyframe]

KEYFRAMES_TO_TRY = 40  # nearest first, when a picture is not of its frame


def add_stroke(snapshot: Snapshot, frame: int, stroke: Stroke) -> None:
    versions = snapshot.keyframes.get(frame, Keyframe()).versions
    if stroke.origin not in (None, *(version.picture for version in versions)):
        raise UserError("This keyframe has no such version to reveal. Choose another.")
    if (tags := snapshot.film.source.color).is_hdr:  # the color was chosen on the tone-mapped picture
        stroke = stroke.replace(color=expand(np.array([[stroke.color]], np.float32), tags)[0, 0].clip(0, 1).tolist())
    content = to_source_coordinates(snapshot.film, frame, stroke).model_dump_json().encode()
    name = store(snapshot.project.keyframes, content, ".json").relative_to(snapshot.film.folder)
    edit_keyframes(snapshot.project, snapshot.film, "stroke", {frame: lambda each: each.with_stroke(name.as_posix())})


def keyframe_from_result(snapshot: Snapshot, frame: int) -> None:
    if not (plan := snapshot.rendering(frame)):
        raise UserError(f"Frame {frame} has no result yet. Press Propagate first.")
    version = _keep(snapshot, frame, to_levels(restored_frame(plan, frame), snapshot.film.source.deep), "result")
    changes = {frame: _replacing(snapshot, frame, version)}
    edit_keyframes(snapshot.project, snapshot.film, "keyframe from the result", changes)


def import_change(snapshot: Snapshot, frame: int, file: Path) -> tuple[Change | None, str]:
    """Return the change that imports `file`, or None if that is the keyframe's picture already, and any mismatch."""
    present = working_picture(snapshot, frame)
    levels = read_import(snapshot.film, frame, file, lambda: from_levels(present))
    if frame in snapshot.keyframes and np.array_equal(levels, present):
        return None, ""
    others = sorted(snapshot.keyframes, key=lambda other: abs(other - frame))[:KEYFRAMES_TO_TRY]
    levels, mismatch = check_alignment(snapshot.film.source, frame, levels, lambda: from_levels(present), others)
    change = _replacing(snapshot, frame, _keep(snapshot, frame, levels, "imported"))
    return change, mismatch and f"{file.name} {mismatch}"


def edit_keyframes(project: Project, film: Film, label: str, changes: Mapping[int, Change]) -> None:
    """Apply each change to the keyframe at its frame, as one edit."""

    def apply(take: Take) -> Take:
        for frame, change in changes.items():
            take = take.with_keyframe(film.anchor(frame, take.keyframes), change)
        return take

    project.edit_take(label, apply)


def _replacing(snapshot: Snapshot, frame: int, version: Version) -> Change:
    """Return a change to a picture that includes the strokes. They leave the layer, and are kept as a version."""
    seen = snapshot.keyframes.get(frame, Keyframe()).strokes
    painted = _keep(snapshot, frame, working_picture(snapshot, frame), "painted") if seen else None

    def change(keyframe: Keyframe) -> Keyframe:
        later = [stroke for stroke in keyframe.strokes if stroke not in seen]
        return (keyframe.with_version(painted) if painted else keyframe).with_version(version).replace(strokes=later)

    return change


def _keep(snapshot: Snapshot, frame: int, levels: Levels, origin: Origin) -> Version:
    return keep_version(snapshot.film, frame, levels, origin, snapshot.project.keyframes)
