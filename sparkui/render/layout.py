"""Divide a shot into segments, and decide which frames guide each. Arithmetic on frame numbers, nothing else."""

import math
from bisect import bisect_left
from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from engines.contract import Spans, Windows
from engines.errors import UserError


@dataclass(frozen=True)
class Run:
    frames: range
    keyframes: tuple[int, ...]  # may include frames that have none yet, for one to be derived


def lay_out(shot: range, keyframes: Sequence[int], rule: Spans | Windows) -> list[Run]:
    """Cover `shot` with overlapping runs. Unless `keyframes`, which is sorted, is empty, each run gets at least one."""
    if isinstance(rule, Spans):
        return _spans(shot, keyframes, rule)
    starts = range(shot.start, max(shot.stop - rule.overlap, shot.start + 1), rule.length - rule.overlap)
    windows = [range(start, min(start + rule.length, shot.stop)) for start in starts]
    # SparkVSR was trained with a keyframe in its first slot whenever it had any. The window before overlaps that
    # frame and gets the same keyframe, so that the two agree where they fade into each other.
    guides = sorted({*keyframes, *starts}) if keyframes else []
    return [Run(window, _within(window, guides)) for window in windows]


def assign_slots(shot: range, keyframes: Sequence[int], own: Set[int], rule: Spans | Windows) -> dict[int, int]:
    """Return the keyframe to carry to each frame at which the engine takes one.

    Each gets the nearer of the two slots beside it that is free, the user's own pictures first. An upscaler's keyframe
    that gets neither is left out.
    """
    slots = shot[:: rule.slot]

    def choices(frame: int) -> list[int]:
        before = (frame - shot.start) // rule.slot
        near = [slot for slot in slots[before : before + 2] if abs(slot - frame) < rule.slot]
        return sorted(near, key=lambda slot: abs(slot - frame))

    seats: dict[int, int] = {}
    for frame in sorted(keyframes, key=lambda frame: (frame not in own, abs(choices(frame)[0] - frame))):
        if free := [slot for slot in choices(frame) if slot not in seats]:
            seats[free[0]] = frame
        elif frame in own:
            first, second = sorted((frame, seats[choices(frame)[0]]))
            raise _too_close(first, second, rule.slot)
    return seats


def check_slots(run: Run, rule: Spans | Windows) -> None:
    """Raise UserError if two keyframes that are left where they are share a slot."""
    for first, second in pairwise(run.keyframes):
        if (first - run.frames.start) // rule.slot == (second - run.frames.start) // rule.slot:
            raise _too_close(first, second, rule.slot)


def _too_close(first: int, second: int, slot: int) -> UserError:
    return UserError(
        f"The keyframes at frames {first} and {second} are too close for this engine, "
        f"which holds one in every {slot} frames. Remove one of them."
    )


def _spans(shot: range, keyframes: Sequence[int], rule: Spans) -> list[Run]:
    """Return runs from keyframe to keyframe. Neighbors share that frame, where both give the same picture."""
    if len(shot) == 1:
        return [Run(shot, tuple(keyframes))]
    fillers = []
    for start, end in pairwise(sorted({shot[0], *keyframes, shot[-1]})):
        parts = math.ceil((end - start) / (rule.length - 1))
        fillers += [start + (end - start) * part // parts for part in range(1, parts)]
    guides = {*keyframes, *fillers} if keyframes else set()
    joins = sorted({shot[0], *keyframes, *fillers, shot[-1]})
    return [Run(range(a, b + 1), tuple(end for end in (a, b) if end in guides)) for a, b in pairwise(joins)]


def _within(frames: range, keyframes: Sequence[int]) -> tuple[int, ...]:
    return tuple(keyframes[bisect_left(keyframes, frames.start) : bisect_left(keyframes, frames.stop)])
