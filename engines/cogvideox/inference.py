"""Restore one window: encode, take one step, decode. All but the last are remembered."""

import hashlib
import math
from collections.abc import Iterator
from functools import cache, partial

import cv2
import numpy as np

from engines.cogvideox.networks import Networks
from engines.cogvideox.planner import canvas_cells
from engines.cogvideox.stages import decode, encode, step
from engines.cogvideox.variant import CELL, FRAMES_PER_LATENT, PATCH, Variant
from engines.contract import Array, Request
from engines.errors import UserError
from engines.imaging.pixels import Picture, Plane, Size, resize
from engines.runtime.hardware import detect_out_of_memory

FLAT = 1 / 255
PATTERNED = 0.05


def restore(networks: Networks, variant: Variant, request: Request) -> Iterator[Picture]:
    source = Size.of(request.frames[0])
    cells, size = canvas_cells(variant, source, request.scale), source.times(request.scale)
    with detect_out_of_memory():
        video = decode(networks, _restored_latents(networks, variant, request, cells), cells)
    for frame, padded in zip(request.frames, video, strict=False):
        picture = padded[: size.height, : size.width]
        if _contrast(picture) < FLAT and _contrast(frame) > PATTERNED:
            raise UserError(
                f"{variant.title} gave a blank picture. Test its weights with "
                f"“sparkui models check {variant.title.lower()}”."
            )
        yield np.ascontiguousarray(picture)


def _restored_latents(networks: Networks, variant: Variant, request: Request, cells: Size) -> Array:
    """Return the latents at the request's guidance. It is linear, so any value is a mix of the results at 0 and 1."""
    names = {index: hashlib.sha256(picture.tobytes()).hexdigest() for index, picture in request.keyframes.items()}

    @cache
    def source() -> Array:
        work = partial(encode, networks, request.frames, cells, variant.source_multiple, request.scale)
        return request.cached("source", work)

    def restore_with(indices: list[int]) -> Array:
        if not variant.guided:
            return step(networks, source(), cells)
        slots = np.zeros_like(source())
        for index in indices:
            # Padded like its frame. Stretching it over the padding would misalign the two.
            work = partial(encode, networks, [request.keyframes[index]], cells)
            slots[index // FRAMES_PER_LATENT] = request.cached(f"keyframe {names[index]}", work)[0]
        return step(networks, np.concatenate([source(), slots], axis=3), cells)

    blind = partial(request.cached, "blind", partial(restore_with, []))
    if not request.keyframes or request.guidances == (0, 0):
        return blind()
    guided = request.cached(f"guided {sorted(names.items())}", partial(restore_with, list(names)))
    if all(math.isclose(end, 1, abs_tol=1e-3) for end in request.guidances):
        return guided
    excess = _guidance(request, len(guided), cells) - 1
    if request.spared is not None:
        excess = excess - np.maximum(excess, 0) * _at_latents(request.spared, request.scale, cells)
    return guided + excess * (guided - blind())


def _guidance(request: Request, count: int, cells: Size) -> Array:
    """Return the guidance of each of `count` latent frames. The first stands for one frame, and the rest for a few."""
    if not request.guidance_maps:
        return np.array(request.guidance, np.float32)
    source, last = Size.of(request.frames[0]), len(request.frames) - 1
    maps = np.array([_at_latents(cv2.resize(each, source), request.scale, cells) for each in request.guidance_maps])
    groups = (FRAMES_PER_LATENT * np.arange(count)[:, None] - np.arange(FRAMES_PER_LATENT)).clip(0, last)
    return maps[groups].mean(axis=1)


def _at_latents(plane: Plane, scale: int, cells: Size) -> Plane:
    """Resize a plane from the source's size to the latents', padded like its frame, and give it a channel."""
    (width, height), enlarged = cells.times(CELL), cv2.resize(plane, Size.of(plane).times(scale))
    padded = np.pad(enlarged, ((0, height - enlarged.shape[0]), (0, width - enlarged.shape[1])), "edge")
    return resize(padded, cells.times(PATCH))[..., None]


def _contrast(picture: Picture) -> float:
    return float(cv2.meanStdDev(picture[::4])[1].max())
