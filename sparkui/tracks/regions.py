"""Track a region's selections through its shot: with SAM 2.1 on a few frames, and along the motion between them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from engines.contract import Array
from engines.imaging.pixels import Picture, Plane
from engines.imaging.recolor import recolor
from engines.objects import SAM2
from engines.propagation.following import Settle
from sparkui.common.files import disk_cache
from sparkui.film.film import Film, span
from sparkui.film.steps import Step
from sparkui.media.hdr import expand
from sparkui.models.accessories import installed_id, segmenter, tracker
from sparkui.paint.masks import mask_size, read_mask
from sparkui.project.regions import Region
from sparkui.tracks.track import Place, Track, as_models_see, hop_steps, start_step

STRIDE = 6

_embedding_lock = Lock()


@dataclass(frozen=True)
class TrackedRegion:
    region: Region
    track: Track

    def within(self, frames: Iterable[int]) -> "TrackedRegion":
        return replace(self, track=self.track.within(frames))

    def mask(self, film: Film, frame: int) -> Plane:
        return np.ascontiguousarray(self.track.read(film, frame)[..., 0])


def selections_in(film: Film, region: Region, shot: range) -> dict[int, str]:
    return {frame: file for frame, file in sorted(film.by_frame(region.selections).items()) if frame in shot}


def track_region(film: Film, region: Region, shot: range) -> tuple[TrackedRegion, list[Step]]:
    """Return the track of a region that has a selection in the shot, and its steps."""
    model = installed_id(SAM2)
    starts = {
        frame: start_step(film, frame, partial(_start, film, frame, name), (film.folder / name,), "mask")
        for frame, name in selections_in(film, region, shot).items()
    }
    steps, places = list(starts.values()), {frame: Place(step.path, 0, 1) for frame, step in starts.items()}
    runs = [*((origin, stop - 1) for origin, stop in pairwise([*starts, shot.stop])), (min(starts), shot.start)]
    for origin, last in runs:
        settler = partial(_by_model, film, origin, starts[origin].path) if model else _by_flow
        for step, filled in hop_steps(film, starts[origin].path, origin, last, STRIDE, settler, model):
            steps.append(step)
            places |= filled
    return TrackedRegion(region, Track(film.source.size, {at: {place: 1} for at, place in places.items()})), steps


def embedding(film: Film, frame: int) -> Array:
    """Return SAM's embedding of a frame. It is kept with the engines' latents, so the cache's limit holds for it."""
    with _embedding_lock:  # a click waits for the one that is under way
        return _embedding(
            film.cached("latents", "embedding", installed_id(SAM2), frame, frames=span(frame)), film, frame
        )


def with_region_color(picture: Picture, film: Film, color: str, mask: Plane) -> Picture:
    pixel = np.frombuffer(bytes.fromhex(color[1:]), np.uint8)[None, None].astype(np.float32) / 255
    # It was chosen on the tone-mapped picture.
    return recolor(picture, mask, expand(pixel, tags).clip(0, 1) if (tags := film.source.color).is_hdr else pixel)


@lru_cache(maxsize=3)
def _embedding(folder: Path, film: Film, frame: int) -> Array:
    model = segmenter()  # even if the embedding is on the disk, so that no click waits for it to load
    return disk_cache(folder)("embedding", lambda: model.embed(as_models_see(film, frame, mask_size(film))))


def _start(film: Film, frame: int, name: str) -> Picture:
    return cv2.cvtColor(read_mask(film, frame, name), cv2.COLOR_GRAY2RGB)


def _by_model(film: Film, origin: int, start: Path, first: int, end: int, plane: Picture) -> Settle | None:
    known = {origin: Place(start, 0, 1).read()[..., 0], first: plane[..., 0]}

    def settle(*_: Plane) -> Picture:
        seen = [(embedding(film, frame), mask) for frame, mask in known.items()]
        return cv2.cvtColor(tracker().find(embedding(film, end), seen), cv2.COLOR_GRAY2RGB)

    return settle if known[origin].any() else None


def _by_flow(_first: int, _end: int, plane: Picture) -> Settle | None:
    def settle(moved: Picture, *_: Plane) -> Picture:
        return (3 * moved - 1).clip(0, 1)  # firm, or each hop would blur it more

    return settle if plane.any() else None
