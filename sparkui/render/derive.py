"""Work out how each keyframe's picture is made, as steps whose results are named by what goes into them.

In a shot with pictures of the user's own, every other keyframe is derived from them: the upscaler's picture of its
frame, with the user's nearest pictures carried onto it. So paint never fades out mid-shot.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sparkui.files import fingerprint
from sparkui.project.document import Keyframe, Settings
from sparkui.render.film import Film
from sparkui.render.models import choose_upscaler


@dataclass(frozen=True)
class Enlarge:
    path: Path
    frame: int


@dataclass(frozen=True)
class Carry:
    """Move the picture of frame `origin` onto the upscaler's picture of `frame`."""

    path: Path
    frame: int
    beneath: Path
    origin: int
    picture: Path


@dataclass(frozen=True)
class Mix:
    path: Path
    earlier: Path
    later: Path
    share: float  # of the later


Step = Enlarge | Carry | Mix


@dataclass
class Recipe:
    pictures: dict[int, Path] = field(default_factory=dict)  # by frame
    steps: list[Step] = field(default_factory=list)  # each after those that it needs


@dataclass(frozen=True)
class _Carried:
    picture: Path
    distance: int  # from the user's keyframe that it began as


def enlarge_step(film: Film, settings: Settings, frame: int) -> Enlarge:
    upscaler = choose_upscaler(settings)
    key = (upscaler.name, fingerprint([upscaler.weights]), settings.scale, frame)
    return Enlarge(_picture(film, "enlarge", *key), frame)


def moving_steps(film: Film, settings: Settings, origin: int, picture: Path, frame: int) -> list[Step]:
    """Move the keyframe of `origin` to `frame`. The last step gives the picture."""
    beneath = enlarge_step(film, settings, frame)
    return [beneath, _carry_step(film, frame, beneath.path, origin, picture)]


def derive(film: Film, settings: Settings, frames: Sequence[int], keyframes: Mapping[int, Keyframe]) -> Recipe:
    """A picture for each of `frames`, which are sorted and in one shot. `keyframes` are those of the take."""
    recipe, imported = Recipe(), set()
    for frame in frames:
        keyframe = keyframes.get(frame)
        if keyframe and keyframe.picture and keyframe.state(settings) != "picked":
            recipe.pictures[frame] = film.folder / keyframe.picture
            if keyframe.imported:
                imported.add(frame)
        else:
            recipe.steps.append(step := enlarge_step(film, settings, frame))
            recipe.pictures[frame] = step.path
    if settings.raw:
        return recipe

    def chain(order: Iterable[int]) -> dict[int, _Carried]:
        """Hop from each keyframe to the next, so that the work grows only with the shot's length."""
        carried: dict[int, _Carried] = {}
        last, origin = None, 0
        for frame in order:
            beneath = recipe.pictures[frame]
            if frame in imported:
                last = _Carried(beneath, 0)
            elif last:
                recipe.steps.append(step := _carry_step(film, frame, beneath, origin, last.picture))
                carried[frame] = last = _Carried(step.path, last.distance + abs(frame - origin))
            origin = frame
        return carried

    forward, backward = chain(frames), chain(reversed(frames))
    recipe.pictures |= {frame: carried.picture for frame, carried in (forward | backward).items()}
    for frame in sorted(forward.keys() & backward.keys()):
        earlier, later = forward[frame], backward[frame]
        share = earlier.distance / (earlier.distance + later.distance)
        recipe.pictures[frame] = path = _picture(film, "mix", earlier.picture.name, later.picture.name, share)
        recipe.steps.append(Mix(path, earlier.picture, later.picture, share))
    return recipe


def _carry_step(film: Film, frame: int, beneath: Path, origin: int, picture: Path) -> Carry:
    return Carry(_picture(film, "carry", frame, beneath.name, origin, picture.name), frame, beneath, origin, picture)


def _picture(film: Film, *inputs: object) -> Path:
    return film.cached("keyframes", *inputs).with_suffix(".png")
