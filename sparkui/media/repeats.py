"""Find the frames that a transfer repeated to fill its rate, and read a source without them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engines.imaging.pixels import Picture, Plane, Size, resize
from sparkui.media.source import Source

MOST_SHOWINGS = 3  # of one picture
REPEATED = 0.25  # a repeat changes by less than this share of what frames nearby do
LIKELY = 0.4  # or of this, where the cadence calls for one
NOISE = 0.5 / 255  # no change is taken to be less
FEWEST, LEAST_SHARE = 3, 0.03  # repeats that make a cadence; 24 pictures in 25 frames leave 4%
SLACK = 1.5  # frames by which a picture may be shown early or late, for the sake of even spacing
TICKS = 90_000  # a second, where the spacing changes along the film
COMPARED, PATCHES = Size(96, 72), Size(12, 9)


def change_between(before: Plane, after: Plane) -> float:
    """Return the change of brightness in the patch that changes most, so that a small thing that moves counts."""
    difference = cv2.absdiff(*(cv2.resize(each, COMPARED, interpolation=cv2.INTER_AREA) for each in (before, after)))
    return float(resize(difference, PATCHES).max())


def find_repeats(changes: Sequence[float]) -> list[int]:
    """Return the frames that repeat the one before, from each later frame's change. Most films have none."""
    amounts = np.array([np.inf, *changes]) + NOISE
    nearby = sliding_window_view(np.pad(amounts, MOST_SHOWINGS, constant_values=np.inf), MOST_SHOWINGS).max(axis=1)
    # Repeats have motion on both sides, which the frames after a movement has ended have not.
    usual = np.minimum(nearby[: len(amounts)], nearby[MOST_SHOWINGS + 1 :])
    sure = np.flatnonzero((amounts < REPEATED * usual) & np.isfinite(usual))
    if len(sure) < FEWEST:
        return []
    gaps = np.diff(sure)
    period = gaps[gaps <= 1.5 * np.median(gaps) + 1].mean()
    if period * LEAST_SHARE > 1 or len(sure) * period < len(amounts) / 4:
        return []
    # Where little moves, repeats cannot be told by themselves. The cadence says how many there are.
    is_likely, found = amounts < np.maximum(LIKELY * usual.clip(max=1), 2 * np.median(amounts[sure])), sure.tolist()
    for before, after in pairwise([-period / 2, *sure, len(amounts) - 1 + period / 2]):
        places = np.linspace(before, after, max(round((after - before) / period), 1) + 1)
        for edges in pairwise(np.ceil((places[:-1] + places[1:]) / 2).clip(1, len(amounts)).astype(int)):
            found += sorted(filter(is_likely.__getitem__, range(*edges)), key=amounts.__getitem__)[:1]
    return sorted(set(found))


def without_repeats(source: Source, repeats: Sequence[int]) -> Source:
    """Return the source with each picture once, evenly spaced. The user's work on any showing stays on its picture."""
    if not (dropped := set(repeats)):
        return source
    kept = [frame for frame in range(len(source)) if frame not in dropped]
    rate, times = _evenly(source, kept)

    def decode(start: int) -> Iterator[Picture]:
        return (each for frame, each in enumerate(source.decode(kept[start]), kept[start]) if frame not in dropped)

    def picture_of(frame: int) -> int:
        return bisect_right(kept, frame) - 1

    return replace(
        source,
        times=times,
        anchors=tuple(source.anchors[frame] for frame in kept),
        find_frame=lambda anchor: picture_of(source.frame_at(anchor)),
        rate=rate,
        transform=replace(source.transform, repeats="drop"),
        decode=decode,
        iframes=tuple(map(picture_of, source.iframes)),
        timecode=source.timecode and source.timecode.at_rate(rate),
    )


def describe_repeats(source: Source, repeats: Sequence[int]) -> str:
    share = len(repeats) / len(source)
    return f"{share:.0%} of the frames are repeats: it has {float(source.rate) * (1 - share):.3g} pictures a second."


def _evenly(source: Source, kept: list[int]) -> tuple[Fraction, tuple[Fraction, ...]]:
    """Return a rate and the pictures' times. If no one rate keeps them with the sound, each stretch has its own."""
    start, count, slack = source.times[0], len(kept), float(SLACK / source.rate)
    shown = np.array([*(float(source.times[frame] - start) for frame in kept), float(source.seconds)])
    mean = Fraction(count / shown[-1]).limit_denominator(1000)
    usual = (Fraction(max(round(mean), 1)) * pull for pull in (1, Fraction(1000, 1001)))
    for rate in (*usual, mean.limit_denominator(10), mean):
        if np.abs(np.arange(count + 1) / float(rate) - shown).max() <= slack:
            return rate, tuple(start + number / rate for number in range(count))
    even, stretches = shown.copy(), [(0, count)]
    while stretches:
        first, last = stretches.pop()
        even[first : last + 1] = np.linspace(shown[first], shown[last], last - first + 1)
        misses = np.abs(even[first:last] - shown[first:last])
        if misses.max() > slack:
            stretches += [(first, worst := first + int(misses.argmax())), (worst, last)]
    return mean, tuple(start + Fraction(round(time * TICKS), TICKS) for time in even[:-1].tolist())
