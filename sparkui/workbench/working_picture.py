"""The picture that the user sees, retouches and downloads at a frame."""

from contextlib import suppress
from dataclasses import replace

from engines.errors import UserError
from sparkui.film.steps import Step, needed_for
from sparkui.keyframes.derive import Recipe, derive
from sparkui.media.pictures import Levels, read_levels, to_levels
from sparkui.paint.brushes import Layer
from sparkui.paint.framing import read_version
from sparkui.project.keyframes import Keyframe
from sparkui.render.result import restored_frame
from sparkui.workbench.snapshot import Snapshot

_last_painted: list[tuple[Layer, object, Levels]] = []


def working_picture(snapshot: Snapshot, frame: int) -> Levels:
    """Return the frame's strokes over its base, whether or not it is a keyframe yet.

    Until `unfinished_steps` are done, the nearest thing that there is stands in for the base. It is never saved.
    """
    keyframe = snapshot.keyframes.get(frame, Keyframe())
    layer = Layer(snapshot.film, frame, snapshot.scale, keyframe.strokes, keyframe.versions)
    return _painted(layer, *_base(snapshot, frame, keyframe))


def unfinished_steps(snapshot: Snapshot, frame: int) -> list[Step]:
    """Return what must still be made before a keyframe's picture is the one that the engine gets."""
    recipe = _recipe(snapshot, frame)
    base = recipe.bases.get(frame)
    return needed_for(recipe.steps, [base]) if base and not base.exists() else []


def _recipe(snapshot: Snapshot, frame: int) -> Recipe:
    """Return the plan's recipe, or one made apart if the plan does not use this keyframe, as at guidance 0."""
    if (shot := snapshot.plan and snapshot.plan.shot_at(frame)) and frame in shot.recipe.bases:
        return shot.recipe
    if frame not in snapshot.keyframes:
        return Recipe()
    keyframes = snapshot.shot_keyframes(frame)
    return derive(snapshot.film, snapshot.settings_at(frame), snapshot.shot_at(frame)[0], list(keyframes), keyframes)


def _base(snapshot: Snapshot, frame: int, keyframe: Keyframe) -> tuple[object, Levels]:
    """Return a key that identifies the picture under the frame's strokes, and its levels."""
    if not keyframe.is_whole_picture:
        with suppress(UserError):  # its upscaler is gone, or its copy in the cache is damaged
            if (file := _recipe(snapshot, frame).bases.get(frame)) and file.exists():
                return file, read_levels(file)
        if stand_in := _last_rendered(snapshot, frame, keyframe):
            return stand_in
    if version := keyframe.chosen:
        return version, read_version(snapshot.film, frame, snapshot.scale, version)
    return None, to_levels(snapshot.film.enlarged(frame, snapshot.scale), snapshot.film.source.deep)


def _last_rendered(snapshot: Snapshot, frame: int, keyframe: Keyframe) -> tuple[object, Levels] | None:
    """Return the frame's base from its last render, unless that holds removed work or the frame's own strokes."""
    if not ((plan := snapshot.rendering(frame)) and (shot := plan.shot_at(frame))):
        return None
    has_others = any(each.is_user_made for at, each in snapshot.shot_keyframes(frame).items() if at != frame)
    had_any, then = any(each.is_user_made for each in shot.keyframes.values()), shot.keyframes.get(frame, Keyframe())
    if then.is_whole_picture or (not has_others and (had_any or keyframe.picture)):
        return None
    if (file := shot.recipe.bases.get(frame)) and file.exists():
        return file, read_levels(file)
    if then.strokes:
        return None
    levels = to_levels(restored_frame(plan, frame), snapshot.film.source.deep)
    return [segment.path for segment in plan.covering(frame)], levels


def _painted(layer: Layer, base_name: object, base: Levels) -> Levels:
    """Paint the layer. It goes on from the last call, so that the thousandth stroke shows as fast as the first."""
    if not layer.strokes:
        return base
    begun = None
    for last, last_name, levels in _last_painted[:]:
        if (last, last_name) == (replace(layer, strokes=layer.strokes[: len(last.strokes)]), base_name):
            begun = len(last.strokes), levels
    _last_painted[:] = [(layer, base_name, painted := layer.over(base, begun))]
    return painted
