"""Work out how each keyframe's picture is made.

Every keyframe starts as the upscaler's picture of its frame. The user's nearest whole pictures, such as imported ones,
are carried onto that. Then the strokes of the shot's other keyframes are carried onto it, alone, and last come its own.
So paint never fades out mid-shot, and changes nothing but what it touches.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from sparkui.project.keyframes import Keyframe
from sparkui.project.takes import Settings
from sparkui.render.film import Film
from sparkui.render.keyframes.brushes import Layer
from sparkui.render.keyframes.framing import is_in_place
from sparkui.render.keyframes.steps import (
    Step,
    carrying,
    carrying_paint,
    enlarging,
    merging_paint,
    mixing,
    painting,
    reframing,
)
from sparkui.render.models.upscalers import making


@dataclass
class Recipe:
    pictures: dict[int, Path] = field(default_factory=dict)  # by frame
    bases: dict[int, Path] = field(default_factory=dict)  # the same, without each keyframe's own strokes
    steps: list[Step] = field(default_factory=list)  # each after those that it needs

    def add(self, *steps: Step) -> Path:
        """Return the picture that the last one makes."""
        self.steps += steps
        return steps[-1].path


@dataclass(frozen=True)
class _Carried:
    picture: Path
    distance: int  # from the user's keyframe that it began as


def derive(film: Film, settings: Settings, frames: Sequence[int], keyframes: Mapping[int, Keyframe]) -> Recipe:
    """A picture for each of `frames`, which are sorted and in one shot. `keyframes` are those of the take."""
    given = {frame: keyframes.get(frame, Keyframe()) for frame in frames}
    recipe = _unpainted(film, settings, given)

    def paint(frame: int, base: Path) -> Path:
        layer = Layer(film, frame, settings.scale, given[frame].strokes, given[frame].versions)
        return recipe.add(painting(layer, base)) if layer.strokes else base

    whole = {frame for frame, keyframe in given.items() if keyframe.is_whole_picture or settings.raw}
    plain = recipe.bases | {frame: paint(frame, recipe.bases[frame]) for frame in sorted(whole)}

    def carry_pictures(order: Iterable[int]) -> dict[int, _Carried]:
        """Hop from each keyframe to the next, so that the work grows only with the shot's length."""
        carried: dict[int, _Carried] = {}
        last, origin = None, 0
        for frame in order:
            if frame in whole:
                last = _Carried(plain[frame], 0)
            elif last:
                picture = recipe.add(carrying(film, settings.scale, origin, last.picture, frame, plain[frame]))
                carried[frame] = last = _Carried(picture, last.distance + abs(frame - origin))
            origin = frame
        return carried

    def carry_strokes(order: Iterable[int]) -> dict[int, _Carried]:
        """Likewise. Each keyframe adds its own on the way, and a whole picture stops them."""
        carried: dict[int, _Carried] = {}
        last, origin = None, 0
        for frame in order:
            if frame in whole:
                last = None
            elif last:
                step = carrying_paint(film, origin, last.picture, plain[origin], frame, plain[frame])
                carried[frame] = last = _Carried(recipe.add(step), last.distance + abs(frame - origin))
            if given[frame].strokes and frame not in whole:
                last = _Carried(paint(frame, last.picture if last else plain[frame]), 0)
            origin = frame
        return carried

    plain |= _from_both_sides(carry_pictures, frames, lambda _, *mix: recipe.add(mixing(film, *mix)))
    reached = _from_both_sides(carry_strokes, frames, lambda at, *mix: recipe.add(merging_paint(film, plain[at], *mix)))
    recipe.bases |= {frame: reached.get(frame, plain[frame]) for frame in frames if frame not in whole}
    recipe.pictures = {frame: plain[frame] if frame in whole else paint(frame, recipe.bases[frame]) for frame in frames}
    return recipe


def _from_both_sides(
    carry: Callable[[Iterable[int]], dict[int, _Carried]],
    frames: Sequence[int],
    join: Callable[[int, Path, Path, float], Path],
) -> dict[int, Path]:
    """What reaches each frame. `join` gets a frame, the earlier and the later picture, and the later one's share."""
    forward, backward = carry(frames), carry(reversed(frames))
    pictures = {frame: carried.picture for frame, carried in (forward | backward).items()}
    for frame in sorted(forward.keys() & backward.keys()):
        earlier, later = forward[frame], backward[frame]
        pictures[frame] = join(
            frame, earlier.picture, later.picture, earlier.distance / (earlier.distance + later.distance)
        )
    return pictures


def _unpainted(film: Film, settings: Settings, keyframes: Mapping[int, Keyframe]) -> Recipe:
    """With each keyframe's version as its base, or else the upscaler's picture."""
    recipe = Recipe()
    enlarge = cache(lambda: enlarging(film, making(settings)))  # not before it is needed, as it may not be installed
    for frame, keyframe in keyframes.items():
        if not (version := keyframe.chosen) or keyframe.waits(settings.scale):
            steps = (enlarging(film, making(settings, keyframe)) if keyframe.made else enlarge())(frame)
            recipe.bases[frame] = recipe.add(*steps)
        elif is_in_place(film, version.framing):
            recipe.bases[frame] = film.folder / version.picture
        else:
            recipe.bases[frame] = recipe.add(reframing(film, frame, settings.scale, version))
    return recipe
