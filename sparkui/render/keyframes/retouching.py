"""Edits to one keyframe's picture. Only an import or a keyframe from the result takes strokes out of its layer."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from engines.errors import UserError
from sparkui.files import store
from sparkui.media.hdr import expand
from sparkui.media.pictures import Levels, from_levels, to_levels
from sparkui.project.keyframes import Keyframe, Origin, Stroke, Version
from sparkui.render.keyframes.alignment import aligned
from sparkui.render.keyframes.framing import anchored
from sparkui.render.keyframes.importing import keep_version, read_import
from sparkui.render.keyframes.working import working_picture
from sparkui.render.result import restored_frame
from sparkui.render.workbench.snapshot import Snapshot

Change = Callable[[Keyframe], Keyframe]

KEYFRAMES_TO_TRY = 40  # nearest first, when a picture is not of its frame


def add_stroke(now: Snapshot, frame: int, stroke: Stroke) -> None:
    versions = now.keyframes.get(frame, Keyframe()).versions
    if stroke.origin not in (None, *(version.picture for version in versions)):
        raise UserError("This keyframe has no such version to restore from. Choose another.")
    if (tags := now.film.source.color).is_hdr:  # the color was chosen on the tone-mapped picture
        stroke = stroke.but(color=expand(np.array([[stroke.color]], np.float32), tags)[0, 0].clip(0, 1).tolist())
    content = anchored(now.film, frame, stroke).model_dump_json().encode()
    name = store(now.project.keyframes, content, ".json").relative_to(now.film.folder)
    edit_keyframe(now, frame, "stroke", lambda keyframe: keyframe.with_stroke(name.as_posix()))


def keyframe_from_result(now: Snapshot, frame: int) -> None:
    if not (plan := now.rendering(frame)):
        raise UserError(f"Frame {frame} has no result yet. Press Propagate first.")
    version = _keep(now, frame, to_levels(restored_frame(plan, frame), now.film.source.deep), "result")
    edit_keyframe(now, frame, "keyframe from the result", _replacing(now, frame, version))


def importing(now: Snapshot, frame: int, file: Path) -> tuple[Change | None, str]:
    """The change that imports `file`, or None if that is the keyframe's picture already. And any warning."""
    present = working_picture(now, frame)
    levels = read_import(now.film, frame, file, lambda: from_levels(present))
    if frame in now.keyframes and np.array_equal(levels, present):
        return None, ""
    others = sorted(now.keyframes, key=lambda other: abs(other - frame))[:KEYFRAMES_TO_TRY]
    levels, warning = aligned(now.film.source, frame, levels, lambda: from_levels(present), others)
    change = _replacing(now, frame, _keep(now, frame, levels, "imported"))
    return change, warning and f"{file.name} {warning}"


def edit_keyframe(now: Snapshot, frame: int, label: str, change: Change) -> None:
    now.project.edit_take(label, lambda take: take.with_keyframe(now.film.anchor(frame, take.keyframes), change))


def _replacing(now: Snapshot, frame: int, version: Version) -> Change:
    """For a picture that has the strokes in it already. They leave the layer, and are kept as a version."""
    seen = now.keyframes.get(frame, Keyframe()).strokes
    painted = _keep(now, frame, working_picture(now, frame), "painted") if seen else None

    def change(keyframe: Keyframe) -> Keyframe:
        later = [stroke for stroke in keyframe.strokes if stroke not in seen]
        return (keyframe.with_version(painted) if painted else keyframe).with_version(version).but(strokes=later)

    return change


def _keep(now: Snapshot, frame: int, levels: Levels, origin: Origin) -> Version:
    return keep_version(now.film, frame, levels, origin, now.project.keyframes)
