"""Track the colors that the user's pictures give their frames, by what things are. They show where the flow is lost."""

from collections.abc import Mapping
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from engines.imaging.motion import Flow
from engines.imaging.pixels import Picture, Plane, Size, resize, tint_of
from engines.objects import DINOV2
from engines.propagation.following import Settle
from sparkui.film.film import Film
from sparkui.film.steps import Step
from sparkui.media.pictures import read_picture
from sparkui.models.accessories import installed_id, matcher
from sparkui.tracks.track import Place, Track, as_models_see, hop_steps, start_step

if TYPE_CHECKING:
    from torch import Tensor

SIDE = 384  # keyframes give any finer color
STRIDE = 4
NEUTRAL, GAIN = 128 / 255, 0.75  # a tint is stored around this level, at this strength
FAINTEST = 0.03  # a picture that changes its frame's color by less has none to carry


def track_tints(film: Film, shot: range, pictures: Mapping[int, Path]) -> tuple[Track | None, list[Step]]:
    """Return the track of the `pictures` by frame, and its steps. There is none without DINOv2."""
    if not pictures or not (identity := installed_id(DINOV2)):
        return None, []
    starts = {
        at: start_step(film, at, partial(_start, film, at, file), (file,), "tint") for at, file in pictures.items()
    }
    steps, places = list(starts.values()), {at: {Place(step.path, 0, 1): 1.0} for at, step in starts.items()}
    for before, after in pairwise([shot.start - 1, *sorted(starts), shot.stop]):
        for origin, beyond, last in ((before, after, after - 1), (after, before, before + 1)):
            if origin not in starts:
                continue
            settler = partial(_settler, film, origin, starts[origin].path)
            for step, filled in hop_steps(film, starts[origin].path, origin, last, STRIDE, settler, identity):
                steps.append(step)
                for frame, place in filled.items():
                    share = (beyond - frame) / (beyond - origin) if beyond in starts else 1
                    places.setdefault(frame, {})[place] = share
    return Track(film.source.size, places), steps


def read_tint(track: Track, film: Film, frame: int) -> Plane:
    return _unpacked(track.read(film, frame))


def _start(film: Film, frame: int, picture: Path) -> Picture:
    size = film.source.size.within(SIDE)
    return _packed(tint_of(resize(read_picture(picture), size) - resize(film.source.frame(frame), size)))


def _settler(film: Film, origin: int, start: Path, first: int, end: int, plane: Picture) -> Settle | None:
    tint = _unpacked(Place(start, 0, 1).read())
    if np.quantile(np.abs(tint), 0.999) < FAINTEST:
        return None
    from engines.objects.matcher import Colored, match_tint

    size = Size.of(tint)
    original = Colored(as_models_see(film, origin, size), _features(film, origin), tint)
    previous = Colored(as_models_see(film, first, size), _features(film, first), _unpacked(plane))

    def settle(moved: Picture, trust: Plane, flow: Flow) -> Picture:
        matched = _packed(match_tint(as_models_see(film, end, size), _features(film, end), original, previous, flow))
        return matched + trust * (moved - matched)

    return settle


@lru_cache(maxsize=3)  # a track's origin, and both ends of a hop
def _features(film: Film, frame: int) -> "Tensor":
    return matcher().describe(as_models_see(film, frame, film.source.size.within(2 * SIDE)))


def _packed(tint: Plane) -> Picture:
    return NEUTRAL + GAIN * np.dstack([tint, np.zeros_like(tint[..., 0])])


def _unpacked(plane: Picture) -> Plane:
    return (plane[..., :2] - np.float32(NEUTRAL)) / np.float32(GAIN)
