"""Track a region's selections through its shot: with SAM 2.1 on a few frames, and along the motion between them.

A plane's channels are the mask, and what the user added to SAM's idea of the object and took away from it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from engines.contract import Array
from engines.imaging.motion import Flow
from engines.imaging.pixels import Picture, Plane
from engines.imaging.recolor import recolor
from engines.objects import SAM2
from engines.propagation.following import Settle
from sparkui.common.files import disk_cache
from sparkui.film.film import Film
from sparkui.film.steps import Step
from sparkui.media.hdr import expand
from sparkui.models.accessories import installed_id, segmenter
from sparkui.paint.masks import mask_size, read_mask
from sparkui.project.regions import Region
from sparkui.tracks.track import Place, Track, as_models_see, hop_steps, start_step

STRIDE = 6
SLIVER = 5  # pixels: a thinner difference from SAM's outline is no correction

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
        frame: start_step(film, partial(_start, film, model, frame, name), (film.folder / name,), "mask", model, frame)
        for frame, name in selections_in(film, region, shot).items()
    }
    steps, places = list(starts.values()), {frame: Place(step.path, 0, 1) for frame, step in starts.items()}
    runs = [*((origin, stop - 1) for origin, stop in pairwise([*starts, shot.stop])), (min(starts), shot.start)]
    for origin, last in runs:
        for step, filled in hop_steps(
            film, starts[origin].path, origin, last, STRIDE, partial(_settler, film, model), model
        ):
            steps.append(step)
            places |= filled
    return TrackedRegion(region, Track(film.source.size, {at: {place: 1} for at, place in places.items()})), steps


def embedding(film: Film, frame: int) -> Array:
    """Return SAM's embedding of a frame. It is kept with the engines' latents, so the cache's limit holds for it."""
    with _embedding_lock:  # a click waits for the one that is under way
        return _embedding(film.cached("latents", "embedding", installed_id(SAM2), frame), film, frame)


def with_region_color(picture: Picture, film: Film, color: str, mask: Plane) -> Picture:
    pixel = np.frombuffer(bytes.fromhex(color[1:]), np.uint8)[None, None].astype(np.float32) / 255
    # It was chosen on the tone-mapped picture.
    return recolor(picture, mask, expand(pixel, tags).clip(0, 1) if (tags := film.source.color).is_hdr else pixel)


@lru_cache(maxsize=2)
def _embedding(folder: Path, film: Film, frame: int) -> Array:
    model = segmenter()  # even if the embedding is on the disk, so that no click waits for it to load
    return disk_cache(folder)("embedding", lambda: model.embed(as_models_see(film, frame, mask_size(film))))


def _start(film: Film, model: str | None, frame: int, name: str) -> Picture:
    mask = read_mask(film, frame, name)
    outlined = segmenter().outline_again(embedding(film, frame), mask, np.ones_like(mask)) if model else mask
    changes = np.dstack([mask - outlined, outlined - mask]).clip(0)
    broad = cv2.dilate(cv2.erode(changes, np.ones((SLIVER, SLIVER))), np.ones((2 * SLIVER + 1,) * 2))
    return np.dstack([mask, np.minimum(changes, broad)])


def _settler(film: Film, model: str | None, _first: int, end: int, plane: Picture) -> Settle | None:
    def settle(moved: Picture, trust: Plane, _flow: Flow) -> Picture:
        mask, added, taken = cv2.split(moved)
        if model and mask.max() > 0.5:
            outlined = segmenter().outline_again(embedding(film, end), mask, trust[..., 0])
            added *= (trust[..., 0] + 0.5).clip(max=1)  # what the flow has lost must not stick to the background
            mask = np.maximum(outlined, added) * (1 - taken)
        return (3 * cv2.merge([mask, added, taken]) - 1).clip(0, 1)  # firm, or each hop would blur it more

    return settle if plane[..., 0].any() else None
