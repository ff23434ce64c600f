"""Work out how each keyframe's picture is made.

Every keyframe starts as the upscaler's picture of its frame. The user's nearest whole pictures, such as imported ones,
are carried onto that. Then the strokes of the shot's other keyframes are carried onto it, alone, and last come its own.
So paint never fades out mid-shot, and changes nothing but what it touches.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from sparkui.film.film import Film
from sparkui.film.steps import Step
from sparkui.keyframes import steps
from sparkui.keyframes.steps import upscale_steps
from sparkui.models.upscalers import upscale_spec
from sparkui.paint.brushes import Layer
from sparkui.paint.framing import is_in_place
from sparkui.project.keyframes import Keyframe
from sparkui.project.settings import Settings
from sparkui.tracks.tints import track_tints
from sparkui.tracks.track import Track


@dataclass
class Recipe:
    """The steps that make a shot's keyframe pictures, and the files that they give."""

    pictures: dict[int, Path] = field(default_factory=dict)  # by frame
    bases: dict[int, Path] = field(default_factory=dict)  # the same, without each keyframe's own strokes
    unpainted: dict[int, Path] = field(default_factory=dict)  # and without what is carried from other keyframes
    steps: list[Step] = field(default_factory=list)  # each after those that it needs
    tints: Track | None = None

    def add(self, *more: Step) -> Path:
        """Return the picture that the last one makes."""
        self.steps += more
        return more[-1].path


@dataclass(frozen=True)
class _Carried:
    picture: Path
    distance: int  # from the user's keyframe that it began as


def derive(
    film: Film, settings: Settings, shot: range, frames: Sequence[int], keyframes: Mapping[int, Keyframe]
) -> Recipe:
    """Return the recipe for each of `frames`, which are sorted and in the shot. `keyframes` are the take's."""
    given = {frame: keyframes.get(frame, Keyframe()) for frame in frames}
    recipe = _unpainted(film, settings, given)

    def paint(frame: int, base: Path) -> Path:
        layer = Layer(film, frame, settings.scale, given[frame].strokes, given[frame].versions)
        return recipe.add(steps.paint_step(layer, base)) if layer.strokes else base

    whole = {frame for frame, keyframe in given.items() if keyframe.is_whole_picture or settings.raw}
    plain = recipe.unpainted | {frame: paint(frame, recipe.unpainted[frame]) for frame in sorted(whole)}
    recipe.tints, tracking = track_tints(film, shot, {} if settings.raw else {frame: plain[frame] for frame in whole})
    recipe.steps += tracking

    def carry_pictures(order: Iterable[int]) -> dict[int, _Carried]:
        """Hop from each keyframe to the next, so that the work grows only with the shot's length."""
        carried: dict[int, _Carried] = {}
        last, origin = None, 0
        for frame in order:
            if frame in whole:
                last = _Carried(plain[frame], 0)
            elif last:
                step = steps.carry_step(film, settings.scale, origin, last.picture, frame, plain[frame], recipe.tints)
                carried[frame] = last = _Carried(recipe.add(step), last.distance + abs(frame - origin))
            origin = frame
        return carried

    def carry_strokes(order: Iterable[int]) -> dict[int, _Carried]:
        """Hop likewise with strokes. Each keyframe adds its own on the way, and a whole picture stops them."""
        carried: dict[int, _Carried] = {}
        last, origin = None, 0
        for frame in order:
            if frame in whole:
                last = None
            elif last:
                step = steps.carry_paint_step(film, origin, last.picture, plain[origin], frame, plain[frame])
                carried[frame] = last = _Carried(recipe.add(step), last.distance + abs(frame - origin))
            if given[frame].strokes and frame not in whole:
                last = _Carried(paint(frame, last.picture if last else plain[frame]), 0)
            origin = frame
        return carried

    plain |= _from_both_sides(carry_pictures, frames, lambda _, *mix: recipe.add(steps.mix_step(film, *mix)))
    reached = _from_both_sides(
        carry_strokes, frames, lambda at, *mix: recipe.add(steps.merge_paint_step(film, plain[at], *mix))
    )
    recipe.bases = recipe.unpainted | {at: reached.get(at, plain[at]) for at in frames if at not in whole}
    recipe.pictures = {frame: plain[frame] if frame in whole else paint(frame, recipe.bases[frame]) for frame in frames}
    return recipe


def _from_both_sides(
    carry: Callable[[Iterable[int]], dict[int, _Carried]],
    frames: Sequence[int],
    join: Callable[[int, Path, Path, float], Path],
) -> dict[int, Path]:
    """Return what is carried to each frame. `join` gets a frame, both pictures, and the later one's share."""
    forward, backward = carry(frames), carry(reversed(frames))
    pictures = {frame: carried.picture for frame, carried in (forward | backward).items()}
    for frame in sorted(forward.keys() & backward.keys()):
        earlier, later = forward[frame], backward[frame]
        share = earlier.distance / (earlier.distance + later.distance)
        pictures[frame] = join(frame, earlier.picture, later.picture, share)
    return pictures


def _unpainted(film: Film, settings: Settings, keyframes: Mapping[int, Keyframe]) -> Recipe:
    """Return a recipe in which each unpainted picture is the keyframe's version, or else the upscaler's picture."""
    recipe = Recipe()
    # Not before it is needed, as the upscaler may not be installed.
    enlarge = cache(lambda: upscale_steps(film, upscale_spec(settings)))
    for frame, keyframe in keyframes.items():
        if not (version := keyframe.chosen) or keyframe.needs_upscale(settings.scale):
            making = (upscale_steps(film, upscale_spec(settings, keyframe)) if keyframe.spec else enlarge())(frame)
            recipe.unpainted[frame] = recipe.add(*making)
        elif is_in_place(film, frame, version.framing):
            recipe.unpainted[frame] = film.folder / version.picture
        else:
            recipe.unpainted[frame] = recipe.add(steps.reframe_step(film, frame, settings.scale, version))
    return recipe
