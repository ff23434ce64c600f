"""SMPTE timecode: the label of a film's first frame."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

import av

from engines.errors import UserError

PATTERN = r"(\d\d?)[:;]([0-5]\d)[:;]([0-5]\d)([:;.])(\d{1,3})"


@dataclass(frozen=True)
class Timecode:
    frames: int  # since midnight
    base: int  # frames that a second's labels count
    drops: bool  # it skips labels, to keep up with the clock at 29.97 or 59.94

    def later(self, frames: int) -> "Timecode":
        return replace(self, frames=self.frames + frames)

    def at_rate(self, rate: Fraction) -> "Timecode":
        """Return the same time of day, as it reads at another rate."""
        (seconds, frame), base = self._label, _base(rate)
        return _labelled(seconds, frame * base // self.base, base, self.drops and _may_drop(rate))

    def __str__(self) -> str:
        (seconds, frame), separator = self._label, ";" if self.drops else ":"
        return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{separator}{frame:02}"

    @property
    def _label(self) -> tuple[int, int]:
        """The seconds and the frames that it shows."""
        skipped = _skipped(self.base, self.drops)
        tens, rest = divmod(self.frames, 600 * self.base - 9 * skipped)
        left_out = skipped * (9 * tens + max(rest - skipped, 0) // (60 * self.base - skipped))
        return divmod(self.frames + left_out, self.base)


def read_timecode(text: str, rate: Fraction) -> Timecode:
    """Return the timecode that a user typed. Raises UserError if no frame at that rate has it."""
    if not (found := re.fullmatch(PATTERN, text.strip())) or int(found[1]) > 23:
        raise UserError(f"{text} is not a timecode. Write it as 10:00:00:00, or as 10:00:00;00 for drop-frame.")
    (seconds, frame, drops), base, named = _parts(found), _base(rate), f"{float(rate):.5g} frames a second"
    if frame >= base:
        raise UserError(f"The timecode {text} does not exist at {named}. End it in 00 to {base - 1:02}.")
    if drops and not _may_drop(rate):
        raise UserError(f"The timecode {text} is drop-frame, which is not for {named}. Use colons, or 29.97 or 59.94.")
    if (timecode := _labelled(seconds, frame, base, drops))._label != (seconds, frame):
        raise UserError(f"Drop-frame timecode skips {text}. End it in {_skipped(base, drops):02} or later.")
    return timecode


def find_timecode(stream: av.VideoStream, stored_rate: Fraction, rate: Fraction) -> Timecode | None:
    """Return the file's timecode as it reads at `rate`, which differs from the stored rate once fields are undone."""
    tags = (stream.metadata, stream.container.metadata, *(each.metadata for each in stream.container.streams))
    text = next((value for each in tags for name, value in each.items() if name.lower() == "timecode"), "")
    if not (found := re.fullmatch(PATTERN, text)):
        return None
    (seconds, frame, drops), base = _parts(found), _base(rate)
    return _labelled(seconds, min(frame * base // _base(stored_rate), base - 1), base, drops and base in (30, 60))


def _parts(found: re.Match[str]) -> tuple[int, int, bool]:
    return 3600 * int(found[1]) + 60 * int(found[2]) + int(found[3]), int(found[5]), found[4] != ":"


def _labelled(seconds: int, frame: int, base: int, drops: bool) -> Timecode:
    return Timecode(seconds * base + frame - _skipped(base, drops) * (seconds // 60 - seconds // 600), base, drops)


def _base(rate: Fraction) -> int:
    return max(round(rate), 1)


def _may_drop(rate: Fraction) -> bool:
    return rate * Fraction(1001, 1000) in (30, 60)


def _skipped(base: int, drops: bool) -> int:
    """Return labels that are left out at the start of each minute but the tenth."""
    return base // 15 if drops else 0
