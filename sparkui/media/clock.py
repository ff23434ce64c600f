"""One steady clock for a file whose own resets or leaps, as where recordings were joined byte for byte."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

LONGEST_GAP = 10  # seconds; in a stream that allows leaps, a longer one is a new recording, as FFmpeg has it too
LEAST_RESET = Fraction(5, 2)  # frames; a smaller step back is only a wrong stamp
OVERHANG = 2  # seconds by which a recording's sound may start before its picture, or end after it


class Stamped(NamedTuple):
    """A video packet, in the order of the file."""

    position: int  # in bytes
    decoded: int  # these two are in the stream's time base
    shown: int


@dataclass(frozen=True)
class Recording:
    position: int  # of its first byte
    offset: Fraction  # seconds that are added to its stamps
    start: Fraction  # these three are on the steady clock
    last: Fraction  # when its last frame is shown
    end: Fraction


@dataclass(frozen=True)
class Clock:
    recordings: tuple[Recording, ...] = ()  # none where the file's own clock is steady

    def number_at(self, position: int) -> int:
        return max(bisect_right(self.recordings, position, key=lambda each: each.position) - 1, 0)

    def steady_stamp(self, position: int, stamp: int, time_base: Fraction) -> int:
        """Return a video packet's timestamp on the steady clock."""
        if not self.recordings:
            return stamp
        recording = self.recordings[self.number_at(position)]
        return int(min(stamp * time_base + recording.offset, recording.last) / time_base)

    def own_time(self, time: Fraction) -> Fraction:
        """Return what the file's own clock says at a time on the steady one."""
        number = bisect_right(self.recordings, time, key=lambda each: each.start)
        return time - self.recordings[number - 1].offset if number else time

    def place(self, position: int, time: Fraction, expected: Fraction | None) -> Fraction | None:
        """Return the steady time of a sound or subtitle packet, or None if it lies outside its recording's picture.

        Sound is stored a little before or after its picture. So near a join, it belongs to whichever recording puts it
        nearest to the time that is `expected` from the track's last packet.
        """
        if not self.recordings:
            return time
        here, last = self.number_at(position), len(self.recordings) - 1

        def distance(number: int) -> tuple[bool, Fraction | int]:
            recording = self.recordings[number]
            is_outside = not recording.start - OVERHANG < time + recording.offset < recording.end + OVERHANG
            return is_outside, abs(number - here) if expected is None else abs(time + recording.offset - expected)

        number = min(range(max(here - 1, 0), min(here + 1, last) + 1), key=distance)
        recording = self.recordings[number]
        steady = time + recording.offset
        overhangs = (number > 0 and steady < recording.start) or (number < last and steady >= recording.end)
        return None if overhangs else steady


def find_clock(packets: Sequence[Stamped], time_base: Fraction, rate: Fraction, may_leap: bool) -> Clock:
    """Return a clock on which each recording follows the one before, as it does in a player."""
    back, ahead = -float(LEAST_RESET / rate / time_base), float(LONGEST_GAP / time_base)
    step = round(1 / rate / time_base)
    joins = [
        number
        for number, (one, other) in enumerate(pairwise(packets), start=1)
        if other.decoded - one.decoded < back or (may_leap and other.decoded - one.decoded > ahead)
    ]
    recordings: list[Recording] = []
    for first, stop in pairwise([0, *joins, len(packets)]) if joins else ():
        # FFmpeg guesses a missing stamp from later packets, so the last frame's may be that of the next recording.
        final = packets[stop - 1].decoded + step
        own = packets[first:stop]
        shown = [final if may_leap and each.shown - each.decoded > ahead else each.shown for each in own]
        start, last = min(shown) * time_base, max(shown) * time_base
        offset = recordings[-1].end - start if recordings else Fraction(0)
        times = (time + offset for time in (start, last, last + step * time_base))
        recordings.append(Recording(packets[first].position, offset, *times))
    return Clock(tuple(recordings))
