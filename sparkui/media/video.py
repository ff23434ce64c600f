"""A video file as a source."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median_low

import av

from engines.errors import UserError
from engines.pixels import Picture, Size
from sparkui.files import fingerprint
from sparkui.media.color import is_deep, to_picture
from sparkui.media.containers import open_stream
from sparkui.media.fields import Finding, find_fields, frame_times, rate_after, whole_frames
from sparkui.media.limits import check_size
from sparkui.media.prepare import Fields, Preparation
from sparkui.media.seeking import Frames, frames_by_count, frames_by_time, make_index
from sparkui.media.source import ColorTags, Companion, Source

BOTTOM_FIRST = (3, 5)  # among FFmpeg's field orders
SHORTFALL = 1  # seconds by which a file may end before it says it does


def open_video(path: Path, fields: Fields | None = None) -> Source:
    if path.stat().st_size == 0:
        raise UserError(f"{path} is empty. Copy or export the film again.")
    try:
        with open_stream(path) as (container, stream):
            check_size(path, Size(stream.width, stream.height))
            declared, time_base = stream.guessed_rate or Fraction(25), stream.time_base or Fraction(1)
            pixel_shape, has_sound = stream.sample_aspect_ratio or Fraction(1), bool(container.streams.audio)
            bottom_first = stream.codec_context.field_order in BOTTOM_FIRST or stream.name == "dvvideo"
            promised = _promised_seconds(stream)
        first, index = next(frames_by_count(path, 0)), make_index(path)
    except (av.FFmpegError, StopIteration) as error:
        raise UserError(f"{path} is not a video, or is damaged or cut short. Copy or export the film again.") from error

    damaged: set[Fraction] = set()
    stored: Frames = partial(frames_by_count, path)
    stamped = [number / declared for number in range(0 if index.is_timed else len(index.stamps))]
    if index.is_timed:
        stamped = [(stamp or 0) * time_base for stamp in index.stamps]
        stored = partial(frames_by_time, path, index, lambda number: damaged.add(stamped[number]))
    rate = _true_rate(declared, stamped)
    order: Fields = "bottom" if bottom_first else "top"
    flagged = Finding(order if first.interlaced_frame else "progressive", order)
    found, order = find_fields(stored, len(stamped), rate, flagged) if index.is_timed else flagged
    handled = fields or found
    times, seconds = frame_times(stamped, rate, handled), float(stamped[-1] - stamped[0] + 1 / rate)

    preparation = Preparation.to_display(Size(first.width, first.height), pixel_shape, first.rotation, handled)

    def decode(start: int) -> Iterator[Picture]:
        return (preparation.upright(to_picture(each)) for each in whole_frames(stored, rate, handled, order, start))

    short = f"{path.name} is cut short: it ends after {seconds:.1f} of its {promised:.1f} seconds."
    return Source(
        path=path,
        fingerprint=fingerprint([path]),
        times=times,
        rate=rate_after(rate, handled),
        deep=is_deep(first),
        preparation=preparation,
        decode=decode,
        iframes=tuple(min(bisect_left(times, stamped[number]), len(times) - 1) for number in index.iframes),
        color=ColorTags(first.color_primaries, first.color_trc),
        companion=Companion(path, times[0], has_sound),
        pixel_shape=pixel_shape,
        found_fields=found,
        notes=(short,) if promised - seconds > SHORTFALL + float(stamped[0]) else (),
        damaged=damaged,
    )


def _promised_seconds(stream: av.VideoStream) -> float:
    """FFmpeg corrects an AVI's duration to the size of the file, and Matroska gives a track's as a tag."""
    if stream.container.format.name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    parts = stream.metadata.get("DURATION", "0").split(":")
    return sum(
        float(part) * 60**place for place, part in enumerate(reversed(parts)) if part.replace(".", "", 1).isdigit()
    )


def _true_rate(declared: Fraction, times: Sequence[Fraction]) -> Fraction:
    """Some headers give a field rate, or the clock's."""
    if len(times) < 3 or abs(declared * median_low(b - a for a, b in pairwise(times[:500])) - 1) < 0.3:
        return declared
    mean = (len(times) - 1) / (times[-1] - times[0])
    usual = min((round(mean) * pull for pull in (Fraction(1), Fraction(1000, 1001))), key=lambda rate: abs(rate - mean))
    return usual if abs(usual / mean - 1) < 0.002 else mean.limit_denominator(1001)
