"""The picture that the user sees, retouches and downloads at a frame."""

from contextlib import suppress
from dataclasses import replace

from engines.errors import UserError
from sparkui.media.pictures import Levels, read_levels, to_levels
from sparkui.project.keyframes import Keyframe
from sparkui.render.keyframes.brushes import Layer
from sparkui.render.keyframes.derive import Recipe, derive
from sparkui.render.keyframes.framing import read_version
from sparkui.render.keyframes.steps import Step, needed_for
from sparkui.render.result import restored_frame
from sparkui.render.workbench.snapshot import Snapshot

_last_painted: list[tuple[Layer, object, Levels]] = []


def working_picture(now: Snapshot, frame: int) -> Levels:
    """The frame's strokes over its base, whether or not it is a keyframe yet.

    Until `unfinished_steps` are done, the nearest thing that there is stands in for the base. It is never saved.
    """
    keyframe = now.keyframes.get(frame, Keyframe())
    return _painted(
        Layer(now.film, frame, now.scale, keyframe.strokes, keyframe.versions), *_base(now, frame, keyframe)
    )


def unfinished_steps(now: Snapshot, frame: int) -> list[Step]:
    """What must still be made before a keyframe's picture is the one that the engine gets."""
    recipe = _recipe(now, frame)
    base = recipe.bases.get(frame)
    return needed_for(recipe.steps, [base]) if base and not base.exists() else []


def _recipe(now: Snapshot, frame: int) -> Recipe:
    """The plan's, unless that has no use for this keyframe, as at guidance 0."""
    if (shot := now.plan and now.plan.shot_at(frame)) and frame in shot.recipe.bases:
        return shot.recipe
    if frame not in now.keyframes:
        return Recipe()
    keyframes = {at: now.keyframes[at] for at in now.shot_at(frame)[0] if at in now.keyframes}
    return derive(now.film, now.settings_at(frame), list(keyframes), keyframes)


def _base(now: Snapshot, frame: int, keyframe: Keyframe) -> tuple[object, Levels]:
    """Something that names it, and its levels."""
    if not keyframe.is_whole_picture:
        with suppress(UserError):  # its upscaler is gone, or its copy in the cache is damaged
            if (file := _recipe(now, frame).bases.get(frame)) and file.exists():
                return file, read_levels(file)
        if stand_in := _last_rendered(now, frame, keyframe):
            return stand_in
    if version := keyframe.chosen:
        return version, read_version(now.film, frame, now.scale, version)
    return None, to_levels(now.film.enlarged(frame, now.scale), now.film.source.deep)


def _last_rendered(now: Snapshot, frame: int, keyframe: Keyframe) -> tuple[object, Levels] | None:
    """What had reached the frame when it was last rendered, unless that holds work which is gone or is its own."""
    if not ((plan := now.rendering(frame)) and (shot := plan.shot_at(frame))):
        return None
    has_others = any(now.keyframes[at].own for at in now.shot_at(frame)[0] if at in now.keyframes and at != frame)
    had_any, then = any(each.own for each in shot.keyframes.values()), shot.keyframes.get(frame, Keyframe())
    if then.is_whole_picture or (not has_others and (had_any or keyframe.picture)):
        return None
    if (file := shot.recipe.bases.get(frame)) and file.exists():
        return file, read_levels(file)
    if then.strokes:
        return None
    return [segment.path for segment in plan.covering(frame)], to_levels(
        restored_frame(plan, frame), now.film.source.deep
    )


def _painted(layer: Layer, base_name: object, base: Levels) -> Levels:
    """Goes on from the last call where it can, so that the thousandth stroke shows as quickly as the first."""
    if not layer.strokes:
        return base
    begun = None
    for last, last_name, levels in _last_painted[:]:
        if (last, last_name) == (replace(layer, strokes=layer.strokes[: len(last.strokes)]), base_name):
            begun = len(last.strokes), levels
    _last_painted[:] = [(layer, base_name, painted := layer.over(base, begun))]
    return painted
