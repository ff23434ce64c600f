"""Put one segment through an engine, finish its frames, and encode them for the cache."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from engines.contract import Look, Request, Restore
from engines.errors import CacheDamaged, UserError
from engines.imaging.pixels import Picture, Plane, blur, keep_gray, resize, with_color_of
from engines.propagation.color_match import expected_colors, match_color
from engines.propagation.guidance import find_repairs
from sparkui.common.files import atomic_folder, discard, disk_cache, read_array
from sparkui.media.hdr import for_display, from_display
from sparkui.media.pictures import encode, encode_proxy, read_picture, to_levels
from sparkui.media.source import ColorTags
from sparkui.media.writing import frame_name
from sparkui.render.plan import Plan
from sparkui.render.segment import Segment, ShotContext
from sparkui.tracks.tints import read_tint

GUIDANCE_FEATHER = 1.5  # pixels of a mask, so that no seam shows between two guidances
RESULT_PROXY_SIDE = 1920  # each frame is also kept as a JPEG, which plays in real time as a PNG does not

Encoded = tuple[bytes, bytes]
"""A frame as PNG and as JPEG."""


def make_request(plan: Plan, segment: Segment) -> Request:
    settings, keyframes = segment.config.settings, {}
    for frame, file in segment.keyframes.items():
        try:
            keyframes[frame - segment.frames.start] = resize(read_picture(file), plan.size)
        except UserError as error:
            if not plan.makes(file):
                raise
            discard(file)
            raise CacheDamaged("A keyframe's copy was damaged on the disk. Render that part again.") from error
    frames = list(plan.film.source.read(segment.frames))
    latents = disk_cache(segment.latents)
    request = Request(frames, keyframes, settings.scale, settings.guidance, latents, segment.frames.start)
    if settings.raw:
        return request
    # Keyframes with no look to learn are no crisper than the frames beside them, and cause no pulse.
    others = segment.keyframes.keys() - segment.context.own if segment.context.look else ()
    upscaled = {frame - segment.frames.start for frame in others}
    request = replace(request, upscaled=upscaled, look=_read_look(segment.context))
    if track := segment.context.tints:
        request = replace(request, tints=dict(enumerate(read_tint(track, plan.film, at) for at in segment.frames)))
    if keyframes and segment.context.guided_regions:
        request = replace(request, guidance_maps=[_guidance_map(plan, segment, frame) for frame in segment.frames])
    least, most = request.guidances
    return replace(request, guidance=least, guidance_maps=()) if least == most else request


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
    return Look(crisp=not context.imported, learned=learned if learned is not None and learned.size else None)


def restore_segment(segment: Segment, request: Request, restore: Restore) -> Iterator[Picture]:
    settings = segment.config.settings
    if segment.config.is_large and not settings.raw:
        restore = partial(_through_large_engine, restore, segment.color)
    pictures = restore(request)
    if request.keyframes and settings.color_only:
        return map(with_color_of, restore(replace(request, keyframes={})), pictures)
    return pictures


def _through_large_engine(restore: Restore, color: ColorTags, request: Request) -> Iterator[Picture]:
    """Run a large engine on SDR, which it was trained on, and keep it from exaggerating repairs."""
    frames = [for_display(frame, color) for frame in request.frames]
    keyframes = {index: for_display(picture, color) for index, picture in request.keyframes.items()}
    spared = find_repairs(frames, keyframes) if request.guidances[1] > 1 else None
    pictures = restore(replace(request, frames=frames, keyframes=keyframes, spared=spared))
    return map(partial(from_display, tags=color), pictures, request.frames)


def encode_segment(segment: Segment, request: Request, pictures: Iterator[Picture], deep: bool) -> Iterator[Encoded]:
    for picture in _finish(segment, request, pictures):
        levels = to_levels(picture, deep)
        yield encode(levels), encode_proxy(levels, RESULT_PROXY_SIDE)


def store_segment(segment: Segment, frames: Iterable[Encoded]) -> None:
    with atomic_folder(segment.path) as folder:
        for index, (lossless, proxy) in enumerate(frames):
            (folder / frame_name(index)).write_bytes(lossless)
            (folder / frame_name(index, ".jpeg")).write_bytes(proxy)


def _finish(segment: Segment, request: Request, pictures: Iterator[Picture]) -> Iterator[Picture]:
    settings = segment.config.settings
    if settings.raw:
        return pictures
    if settings.match_color:
        expected = expected_colors(request)
        if settings.color_only:
            expected = map(with_color_of, request.frames, expected)
        pictures = map(match_color, pictures, expected)
    return pictures if segment.context.own else map(keep_gray, pictures, request.frames)
