"""Edits to one keyframe's picture. Each starts from the picture that the user is looking at."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from engines.errors import UserError
from sparkui.files import store
from sparkui.media.pictures import Levels, from_levels, read_levels, to_levels
from sparkui.project.keyframes import Keyframe, Origin, Stroke, Version
from sparkui.render.keyframes.alignment import doubt
from sparkui.render.keyframes.brushes import Layer
from sparkui.render.keyframes.framing import anchored, read_version
from sparkui.render.keyframes.importing import keep_version, read_import
from sparkui.render.result import restored_frame
from sparkui.render.workbench.snapshot import Snapshot

Change = Callable[[Keyframe], Keyframe]

KEYFRAMES_TO_TRY = 40  # nearest first, when a picture is not of its frame

_last_painted: list[tuple[Layer, str | None, Levels]] = []


def working_picture(now: Snapshot, frame: int) -> Levels:
    """What the user retouches at `frame`, whether or not it is a keyframe yet."""
    keyframe = now.keyframes.get(frame, Keyframe())
    if (propagated := _propagated(now, frame)) is not None:
        return propagated
    if version := keyframe.chosen:
        base = read_version(now.film, frame, now.scale, version)
    else:
        base = to_levels(now.film.enlarged(frame, now.scale), now.film.source.deep)
    return _painted(Layer(now.film, frame, now.scale, keyframe.strokes, keyframe.versions), keyframe.picture, base)


def add_stroke(now: Snapshot, frame: int, stroke: Stroke) -> None:
    versions = now.keyframes.get(frame, Keyframe()).versions
    if stroke.origin not in (None, *(version.picture for version in versions)):
        raise UserError("This keyframe has no such version to restore from. Choose another.")
    content = anchored(now.film, frame, stroke).model_dump_json().encode()
    name = store(now.project.keyframes, content, ".json").relative_to(now.film.folder)
    # With a stroke it is the user's own, and others' paint is no longer carried onto it. So what has reached it stays.
    propagated = _propagated(now, frame)
    reached = None if propagated is None else _keep(now, frame, propagated, "result")

    def change(keyframe: Keyframe) -> Keyframe:
        based = keyframe.with_version(reached) if reached and not keyframe.own else keyframe
        return based.but(strokes=(*keyframe.strokes, name.as_posix()))

    edit_keyframe(now, frame, "stroke", change)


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
    warning = doubt(now.film.source, frame, from_levels(levels), others)
    change = _replacing(now, frame, _keep(now, frame, levels, "imported"))
    return change, warning and f"{file.name} {warning}"


def edit_keyframe(now: Snapshot, frame: int, label: str, change: Change) -> None:
    time = now.film.time(frame)
    now.project.edit_take(label, lambda take: take.with_keyframe(time, change))


def _replacing(now: Snapshot, frame: int, version: Version) -> Change:
    """For a picture that has the strokes in it already. They leave the layer, and are kept as a version."""
    seen = now.keyframes.get(frame, Keyframe()).strokes
    painted = _keep(now, frame, working_picture(now, frame), "painted") if seen else None

    def change(keyframe: Keyframe) -> Keyframe:
        later = [stroke for stroke in keyframe.strokes if stroke not in seen]
        return (keyframe.with_version(painted) if painted else keyframe).with_version(version).but(strokes=later)

    return change


def _propagated(now: Snapshot, frame: int) -> Levels | None:
    """What has reached a frame from others, unless the user has a picture of their own there."""
    keyframe = now.keyframes.get(frame)
    if keyframe and (keyframe.own or not now.follows_own_keyframes(frame)):
        return None
    if (guide := now.guides.get(frame)) and guide.exists():
        return read_levels(guide)
    plan = None if keyframe and keyframe.picture else now.rendering(frame)
    return to_levels(restored_frame(plan, frame), now.film.source.deep) if plan else None


def _painted(layer: Layer, picture: str | None, base: Levels) -> Levels:
    """Goes on from the last call where it can, so that the thousandth stroke shows as quickly as the first."""
    if not layer.strokes:
        return base
    begun = None
    for last, last_picture, levels in _last_painted[:]:
        if (last, last_picture) == (replace(layer, strokes=layer.strokes[: len(last.strokes)]), picture):
            begun = len(last.strokes), levels
    _last_painted[:] = [(layer, picture, painted := layer.over(base, begun))]
    return painted


def _keep(now: Snapshot, frame: int, levels: Levels, origin: Origin) -> Version:
    return keep_version(now.film, frame, levels, origin, now.project.keyframes)
