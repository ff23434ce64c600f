"""A track: a small plane for each frame of a shot, made in hops of a few frames that each go on from the last."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from engines.errors import CacheDamaged, UserError
from engines.imaging.pixels import Picture, Size, resize
from engines.propagation.following import Passage, Settle
from sparkui.common.files import discard, write_atomically
from sparkui.film.film import Film, span
from sparkui.film.steps import Step
from sparkui.media.hdr import for_display
from sparkui.media.pictures import Levels, encode, from_levels, read_levels, to_levels

KIND = "tracks"  # in the cache


class Place(NamedTuple):
    """Where a frame's plane is: in a PNG that holds those of one hop, one above the other."""

    file: Path
    row: int
    rows: int

    def read(self) -> Picture:
        try:
            return from_levels(np.vsplit(_read_levels(self.file), self.rows)[self.row])
        except UserError as error:
            discard(self.file)
            raise CacheDamaged("A track was damaged on the disk. Render that part again.") from error


@dataclass(frozen=True)
class Track:
    size: Size  # of the whole frames that it was made on
    places: Mapping[int, Mapping[Place, float]]  # by frame, with their shares

    def within(self, frames: Iterable[int]) -> "Track":
        return Track(self.size, {frame: self.places[frame] for frame in frames})

    def files(self, frames: Iterable[int] | None = None) -> list[Path]:
        wanted = self.places if frames is None else frames
        return list({place.file: None for frame in wanted for place in self.places[frame]})

    def read(self, film: Film, frame: int) -> Picture:
        """Return a frame's plane, in three channels. If the film is a preview's, that is of its box."""
        plane = np.sum([share * place.read() for place, share in self.places[frame].items()], axis=0)
        return box.crop(cv2.resize(plane, self.size)) if (box := film.source.transform.box) else plane


Settler = Callable[[int, int, Picture], Settle | None]
"""For a hop's first and last frame and its first plane: how to settle it, or None if it never changes."""


def start_step(film: Film, frame: int, make: Callable[[], Picture], needs: tuple[Path, ...], kind: str) -> Step:
    """Return the step that makes the plane from which a track sets out."""
    path = film.cached(KIND, [file.name for file in needs], kind, frame, frames=span(frame)).with_suffix(".png")
    return Step(path, needs, lambda file: _write(file, [make()]), stage="following")


def hop_steps(
    film: Film, start: Path, origin: int, last: int, stride: int, settler: Settler, key: object
) -> Iterator[tuple[Step, dict[int, Place]]]:
    """Yield each step from `origin` to `last`, with the places that it fills.

    Hops end on multiples of `stride`, so that all tracks ask their model about the same frames.
    """
    onward, place = 1 if last > origin else -1, Place(start, 0, 1)
    ends = [frame for frame in range(origin + onward, last, onward) if frame % stride == 0]
    for first, end in pairwise([origin, *ends, last]) if last != origin else ():
        path = film.cached(KIND, place.file.name, first, end, key, frames=span(first, end)).with_suffix(".png")
        frames = range(first + onward, end + onward, onward)
        places = {frame: Place(path, row, len(frames)) for row, frame in enumerate(frames)}
        yield (
            Step(
                path,
                (place.file,),
                partial(_hop, film, place, first, end, settler),
                stage="following",
                amount=len(frames),
            ),
            places,
        )
        place = places[end]


def as_models_see(film: Film, frame: int, size: Size) -> Picture:
    return for_display(resize(film.source.frame(frame), size), film.source.color)


def side_by_side(chains: Iterable[Sequence[Step]]) -> list[Step]:
    """Return the steps of several tracks in turn, so that those which cross the same frames share their motion."""
    return [step for turn in zip_longest(*chains) for step in turn if step]


def _hop(film: Film, start: Place, first: int, end: int, settler: Settler, file: Path) -> None:
    settle = settler(first, end, plane := start.read())
    _write(
        file, _passage(film, first, end, Size.of(plane)).follow(plane, settle) if settle else [plane] * abs(end - first)
    )


@lru_cache(maxsize=2)
def _passage(film: Film, first: int, end: int, size: Size) -> Passage:
    return Passage([for_display(frame, film.source.color) for frame in film.frames_between(first, end, size)])


def _write(file: Path, planes: Sequence[Picture]) -> None:
    write_atomically(file, encode(to_levels(np.vstack(planes), deep=False)))


@lru_cache(maxsize=16)
def _read_levels(file: Path) -> Levels:
    return read_levels(file)
