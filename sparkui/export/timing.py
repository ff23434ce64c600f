"""When each delivered frame is shown, and which of the film's frames it is made from."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sparkui.media.source import Source
from sparkui.media.timecode import Timecode, read_timecode
from sparkui.project.delivery import Delivery
from sparkui.render.plan import Plan

NEAR = 0.03  # of a frame: a moment that is nearer to one than this is that frame
LONGEST_STEP = 3.5  # frames; a picture that is shown for longer is held, and not led into the next


class Moment(NamedTuple):
    frame: int
    share: float = 0  # of the way to the next frame


def delivered_count(source: Source, delivery: Delivery) -> int:
    return max(round(source.seconds * delivery.rate), 1) if delivery.rate else len(source)


def delivered_timecode(source: Source, delivery: Delivery) -> Timecode | None:
    """Return the first frame's timecode. Raises UserError if the one that is asked for does not suit the rate."""
    if delivery.timecode:
        return read_timecode(delivery.timecode, delivery.rate or source.rate)
    return source.timecode.at_rate(delivery.rate) if source.timecode and delivery.rate else source.timecode


def delivered_timing(source: Source, delivery: Delivery) -> Source:
    """Return a source with the delivery's times and timecode, and the same length and sound, for writing it."""
    timed = replace(source, timecode=delivered_timecode(source, delivery))
    if not (rate := delivery.rate):
        return timed
    times = tuple(source.times[0] + number / rate for number in range(delivered_count(source, delivery)))
    return replace(timed, times=times, rate=rate)


def list_moments(plan: Plan, delivery: Delivery) -> list[Moment]:
    """Return the moment of the film that each delivered frame shows. None lies across a cut."""
    if not delivery.rate:
        return [Moment(frame) for frame in plan.frames]
    source, step = plan.film.source.timing_of(plan.frames), float(1 / delivery.rate)
    starts = np.array([float(time - source.times[0]) for time in source.times])
    times = step * np.arange(delivered_count(source, delivery))
    # A repeated frame is the one that was showing in the middle of its time.
    held = plan.frames.start + np.searchsorted(starts, times + step / 2 - 1e-6, "right") - 1
    if not delivery.interpolate:
        return [Moment(frame) for frame in held.tolist()]
    places = np.interp(times, starts, np.arange(len(starts)))
    before = np.floor(places + NEAR).astype(int)
    shares, frames = (places - before).round(3), plan.frames.start + before
    is_step = np.diff(starts, append=np.inf)[before] * float(source.rate) < LONGEST_STEP
    is_between = is_step & (shares > NEAR) & ~np.isin(frames + 1, [shot.start for shot, _ in plan.every_shot])
    return list(map(Moment, frames.tolist(), (shares * is_between).tolist()))
