"""The step in which an engine learns a shot's look from its keyframes."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from math import prod
from pathlib import Path

from engines.contract import USUAL_COST, AnyEngine
from engines.errors import UserError
from sparkui.common.files import read_array, write_array
from sparkui.film.detail import find_reduction
from sparkui.film.film import Film
from sparkui.film.steps import Step
from sparkui.keyframes.derive import Recipe
from sparkui.media.pictures import read_picture
from sparkui.models.upscalers import find_upscaler, upscale_spec
from sparkui.project.keyframes import Keyframe
from sparkui.project.settings import Settings

FEWEST_FRAMES = 5  # an engine equals its upscaler only with neighbors to draw on
MOST_EXAMPLES = 6


def look_step(
    film: Film, settings: Settings, engine: AnyEngine, shot: range, keyframes: Mapping[int, Keyframe], recipe: Recipe
) -> Step | None:
    """Return the step, or None where learning would cost more than the keyframes did, or its result is not used.

    It learns from pictures without their strokes, so painting never repeats it. The user's own go before the
    upscaler's.
    """
    if not (learner := engine.learner) or not keyframes or settings.color_only or settings.raw:
        return None
    candidates = [frame for frame, each in keyframes.items() if each.is_imported] or list(keyframes)
    costs = {frame: _cost(settings, keyframes[frame]) for frame in _spread(candidates, shot)}
    examples = {frame: recipe.unpainted[frame] for frame, cost in costs.items() if cost}
    if not (steps := learner.steps(prod(film.source.size) * sum(costs.values()))):
        return None

    def learn(path: Path) -> None:
        reduction = find_reduction(film, settings.scale)
        pairs = ((reduction.reduce(film.source.frame(frame)), read_picture(each)) for frame, each in examples.items())
        write_array(path, learner.learn(pairs, reduction.inner_scale, steps))

    named = [(frame, picture.name) for frame, picture in examples.items()]
    path = film.cached("keyframes", "look", engine.name, engine.revision, settings.scale, steps, named, frames=shot)
    return Step(
        path.with_suffix(".npy"),
        tuple(examples.values()),
        learn,
        lambda file: read_array(file) is not None,
        "learning",
        steps,
    )


def has_own_look(settings: Settings, engine: AnyEngine, shot: range, keyframes: Collection[Keyframe]) -> bool:
    """Return whether the engine gives by itself all that the keyframes hold beneath their strokes."""
    if (
        not engine.own_upscaler
        or settings.raw
        or len(shot) < FEWEST_FRAMES
        or any(k.is_whole_picture for k in keyframes)
    ):
        return False
    with suppress(UserError):
        specs = [upscale_spec(settings), *filter(None, (each.spec for each in keyframes))]
        return all(
            (spec.upscaler, spec.strength, spec.retouchers) == (engine.own_upscaler, 1, {})
            and {name: value for name, value in spec.options.items() if value} == _shared(settings)
            for spec in specs
        )
    return False


def _shared(settings: Settings) -> dict[str, float]:
    return {"sharpen": settings.sharpen} if settings.sharpen else {}


def _spread(frames: list[int], shot: range) -> list[int]:
    """Return a few of `frames`, the nearest to fixed places. So most new keyframes in a long shot change none."""
    if len(frames) <= MOST_EXAMPLES:
        return frames
    places = (shot.start + len(shot) * (part + 0.5) / MOST_EXAMPLES for part in range(MOST_EXAMPLES))
    return sorted({min(frames, key=lambda frame: abs(frame - place)) for place in places})


def _cost(settings: Settings, keyframe: Keyframe) -> float:
    if not keyframe.is_imported:
        with suppress(UserError):  # a keyframe outlasts the upscaler that made it
            return find_upscaler(upscale_spec(settings, keyframe).upscaler).cost
    return USUAL_COST
