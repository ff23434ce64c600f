"""Work out how each keyframe's picture is made.

In a shot with pictures of the user's own, every other keyframe is derived from them: the upscaler's picture of its
frame, with the user's nearest pictures carried onto it. So paint never fades out mid-shot.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from sparkui.project.keyframes import Keyframe
from sparkui.project.takes import Settings
from sparkui.render.film import Film
from sparkui.render.keyframes.brushes import Layer
from sparkui.render.keyframes.framing import is_in_place
from sparkui.render.keyframes.steps import Step, carrying, enlarging, mixing, painting, reframing
from sparkui.render.models.upscalers import making


@dataclass
class Recipe:
    pictures: dict[int, Path] = field(default_factory=dict)  # by frame
    steps: list[Step] = field(default_factory=list)  # each after those that it needs

    def add(self, frame: int, *steps: Step) -> None:
        self.steps += steps
        self.pictures[frame] = steps[-1].path


@dataclass(frozen=True)
class _Carried:
    picture: Path
    distance: int  # from the user's keyframe that it began as


def derive(film: Film, settings: Settings, frames: Sequence[int], keyframes: Mapping[int, Keyframe]) -> Recipe:
    """A picture for each of `frames`, which are sorted and in one shot. `keyframes` are those of the take."""
    recipe = as_they_stand(film, settings, {frame: keyframes.get(frame, Keyframe()) for frame in frames})
    if settings.raw:
        return recipe

    def chain(order: Iterable[int]) -> dict[int, _Carried]:
        """Hop from each keyframe to the next, so that the work grows only with the shot's length."""
        carried: dict[int, _Carried] = {}
        last, origin = None, 0
        for frame in order:
            beneath = recipe.pictures[frame]
            if frame in keyframes and keyframes[frame].own:
                last = _Carried(beneath, 0)
            elif last:
                recipe.steps.append(step := carrying(film, settings.scale, origin, last.picture, frame, beneath))
                carried[frame] = last = _Carried(step.path, last.distance + abs(frame - origin))
            origin = frame
        return carried

    forward, backward = chain(frames), chain(reversed(frames))
    recipe.pictures |= {frame: carried.picture for frame, carried in (forward | backward).items()}
    for frame in sorted(forward.keys() & backward.keys()):
        earlier, later = forward[frame], backward[frame]
        share = earlier.distance / (earlier.distance + later.distance)
        recipe.add(frame, mixing(film, earlier.picture, later.picture, share))
    return recipe


def as_they_stand(film: Film, settings: Settings, keyframes: Mapping[int, Keyframe]) -> Recipe:
    """Each keyframe's version, or else the upscaler's picture, under its strokes."""
    recipe = Recipe()
    enlarge = cache(lambda: enlarging(film, making(settings)))  # not before it is needed, as it may not be installed
    for frame, keyframe in keyframes.items():
        if not (version := keyframe.chosen) or keyframe.waits(settings.scale):
            recipe.add(frame, *(enlarging(film, making(settings, keyframe)) if keyframe.made else enlarge())(frame))
        elif is_in_place(film, version.framing):
            recipe.pictures[frame] = film.folder / version.picture
        else:
            recipe.add(frame, reframing(film, frame, settings.scale, version))
        if keyframe.strokes:
            layer = Layer(film, frame, settings.scale, keyframe.strokes, keyframe.versions)
            recipe.add(frame, painting(layer, recipe.pictures[frame]))
    return recipe
