"""SMPTE timecode: the label of a film's first frame."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

import av


@dataclass(frozen=True)
class Timecode:
    frames: int  # since midnight
    base: int  # frames that a second's labels count
    drops: bool  # it skips labels, to keep up with the clock at 29.97 or 59.94

    def later(self, frames: int) -> "Timecode":
        return replace(self, frames=self.frames + frames)

    def __str__(self) -> str:
        label, skipped = self.frames, _skipped(self.base, self.drops)
        tens, rest = divmod(self.frames, 600 * self.base - 9 * skipped)
        label += skipped * (9 * tens + max(rest - skipped, 0) // (60 * self.base - skipped))
        seconds, frame = divmod(label, self.base)
        separator = ";" if self.drops else ":"
        return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{separator}{frame:02}"


def find_timecode(stream: av.VideoStream, stored_rate: Fraction, rate: Fraction) -> Timecode | None:
    """Return the file's timecode as it reads at `rate`, which differs from the stored rate once fields are undone."""
    tags = (stream.metadata, stream.container.metadata, *(each.metadata for each in stream.container.streams))
    text = next((value for each in tags for name, value in each.items() if name.lower() == "timecode"), "")
    if not (found := re.fullmatch(r"(\d\d):(\d\d):(\d\d)([:;.])(\d+)", text)):
        return None
    base, minutes = max(round(rate), 1), 60 * int(found[1]) + int(found[2])
    drops = found[4] != ":" and base in (30, 60)
    frame = min(int(found[5]) * base // max(round(stored_rate), 1), base - 1)
    label = (60 * minutes + int(found[3])) * base + frame
    return Timecode(label - _skipped(base, drops) * (minutes - minutes // 10), base, drops)


def _skipped(base: int, drops: bool) -> int:
    """Return labels that are left out at the start of each minute but the tenth."""
    return base // 15 if drops else 0
