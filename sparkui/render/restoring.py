"""Put one segment through an engine, finish its frames, and encode them for the cache."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engines.contract import Look, Request, Restore
from engines.errors import CacheDamaged, UserError
from engines.imaging.pixels import Picture, Plane, blur, keep_gray, resize, with_color_of
from engines.propagation.color_match import expected_colors, match_color
from engines.propagation.guidance import find_repairs
from engines.propagation.paint import paint_mask
from sparkui.common.files import atomic_folder, discard, disk_cache, read_array
from sparkui.film.detail import find_reduction
from sparkui.film.film import Film
from sparkui.media.cursor import Rereading
from sparkui.media.hdr import for_display, from_display
from sparkui.media.pictures import Levels, encode_proxy, pack, read_picture, to_levels
from sparkui.media.source import ColorTags
from sparkui.media.writing import frame_name
from sparkui.render.plan import Plan
from sparkui.render.segment import Segment, ShotContext
from sparkui.tracks.tints import read_tint

GUIDANCE_FEATHER = 1.5  # pixels of a mask, so that no seam shows between two guidances
RESULT_PROXY_SIDE = 1920
MOST_HELD = 16_000_000  # pixels of a segment's frames; more are read again as they are needed

Encoded = dict[str, bytes]
"""The files of a cached frame, by their suffixes."""


class Storage(NamedTuple):
    """How a film's frames are cached."""

    deep: bool
    proxies: bool  # each is also kept as a JPEG, which the app plays in real time


def storage_of(film: Film) -> Storage:
    return Storage(film.source.deep, proxies=film.folder != film.cache)


def make_request(plan: Plan, segment: Segment) -> Request:
    settings, context, source = segment.config.settings, segment.context, plan.film.source
    keyframes = _read_pictures(plan, segment, segment.keyframes)
    frames: Sequence[Picture] = Rereading(source, segment.frames)
    if len(frames) * prod(source.size) <= MOST_HELD or segment.config.is_large:
        frames = list(frames)
    latents = disk_cache(segment.latents)
    request = Request(frames, keyframes, settings.scale, settings.guidance, latents, segment.frames.start)
    if settings.raw:
        return request
    # Keyframes with no look to learn are no crisper than the frames beside them, and cause no pulse.
    others = segment.keyframes.keys() - context.own if context.look else ()
    upscaled = {frame - segment.frames.start for frame in others}
    request = replace(request, upscaled=upscaled, look=_read_look(context))
    if segment.config.resolved.engine.learner:
        request = replace(request, reduction=find_reduction(plan.film, settings.scale))
    if context.unpainted:
        plain = _read_pictures(plan, segment, context.unpainted)
        request = replace(request, painted={at: paint_mask(keyframes[at], plain[at]) for at in keyframes})
    if track := context.tints:
        request = replace(request, tints=dict(enumerate(read_tint(track, plan.film, at) for at in segment.frames)))
    if (keyframes or context.crisp) and context.guided_regions:
        request = replace(request, guidance_maps=[_guidance_map(plan, segment, frame) for frame in segment.frames])
    least, most = request.guidances
    return replace(request, guidance=least, guidance_maps=()) if least == most else request


def _read_pictures(plan: Plan, segment: Segment, files: Mapping[int, Path]) -> dict[int, Picture]:
    """Return keyframes' pictures by their places in the segment."""
    pictures = {}
    for frame, file in files.items():
        try:
            pictures[frame - segment.frames.start] = resize(read_picture(file), plan.size)
        except UserError as error:
            if not plan.makes(file):
                raise
            discard(file)
            raise CacheDamaged("A keyframe's copy was damaged on the disk. Render that part again.") from error
    return pictures


def _guidance_map(plan: Plan, segment: Segment, frame: int) -> Plane:
    guidance: Plane = np.array(segment.config.settings.guidance)
    for each in segment.context.guided_regions:
        mask = blur(each.mask(plan.film, frame).astype(float), GUIDANCE_FEATHER).round(4)
        guidance = (1 - mask) * guidance + mask * (each.region.guidance or 0)
    return guidance.astype(np.float32)


def _read_look(context: ShotContext) -> Look:
    learned = read_array(context.look) if context.look else None
    if context.look and learned is None:
        discard(context.look)
        raise CacheDamaged("What was learned from the keyframes was damaged on the disk. Render that part again.")
    return Look(crisp=context.crisp, learned=learned if learned is not None and learned.size else None)


def restore_segment(segment: Segment, request: Request, restore: Restore) -> Iterator[Picture]:
    settings = segment.config.settings
    if segment.config.is_large and not settings.raw:
        restore = partial(_through_large_engine, restore, segment.color)
    if not settings.color_only:
        return restore(request)
    blind = restore(replace(request, keyframes={}, look=Look()))
    return map(with_color_of, blind, restore(replace(request, color_only=True))) if request.keyframes else blind


def _through_large_engine(restore: Restore, color: ColorTags, request: Request) -> Iterator[Picture]:
    """Run a large engine on SDR, which it was trained on, and keep it from exaggerating repairs."""
    frames = [for_display(frame, color) for frame in request.frames]
    keyframes = {index: for_display(picture, color) for index, picture in request.keyframes.items()}
    spared = find_repairs(frames, keyframes) if request.guidances[1] > 1 else None
    pictures = restore(replace(request, frames=frames, keyframes=keyframes, spared=spared))
    return map(partial(from_display, tags=color), pictures, request.frames)


def finished_levels(
    segment: Segment, request: Request, pictures: Iterator[Picture], storage: Storage
) -> Iterator[Levels]:
    return map(partial(to_levels, deep=storage.deep), _finish(segment, request, pictures))


def encode_frame(levels: Levels, storage: Storage) -> Encoded:
    return {".tif": pack(levels)} | ({".jpeg": encode_proxy(levels, RESULT_PROXY_SIDE)} if storage.proxies else {})


def store_segment(segment: Segment, frames: Iterable[Encoded]) -> None:
    with atomic_folder(segment.path, checksums=False) as folder:  # each frame has its own
        for index, files in enumerate(frames):
            for suffix, content in files.items():
                (folder / frame_name(index, suffix)).write_bytes(content)


def _finish(segment: Segment, request: Request, pictures: Iterator[Picture]) -> Iterator[Picture]:
    settings = segment.config.settings
    if settings.raw:
        return pictures
    if settings.match_color:
        expected = expected_colors(request)
        if settings.color_only:
            expected = map(with_color_of, request.frames, expected)
        pictures = map(match_color, pictures, expected)
    may_add_color = segment.config.is_large or request.keyframes or settings.match_color
    return map(keep_gray, pictures, request.frames) if may_add_color and not segment.context.own else pictures
