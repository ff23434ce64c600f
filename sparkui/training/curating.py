"""Choose what is worth learning from, as DOVE's HQ-VSR was chosen: sharp, moving parts of single shots."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from engines.imaging.motion import Motion
from engines.imaging.pixels import Box, Picture, Size, blur, luma, resize
from engines.imaging.softness import measure_softness
from sparkui.common.progress import Report, plural, with_progress
from sparkui.media.analysis import analyze
from sparkui.media.pictures import is_picture
from sparkui.media.source import spread
from sparkui.training.footage import SHORTEST, open_film, read_photograph

LONGEST = 50  # frames of a clip
MOST_CLIPS = 2000  # of one film, spread through it
SOFTEST = 1.0  # in pixels, beyond a good scan's blur
REDUCTIONS = (1, 2, 4)  # a large scan that is soft may be sharp at one of these
BLANK = 0.002  # the deviation of a picture's detail
LEAST_SPEED, LEAST_MOVING = 0.08, 0.02  # the flow's pixels a frame, and the share of the picture that has it
MARGIN = 0.05  # around what moves, as a share of the picture
HELD_OUT = 10  # one shot or picture in this many is only scored

Fault = Literal["small", "short", "soft", "still", "not found in the poor copy"]


@dataclass(frozen=True)
class Match:
    """Where a clip is in the user's poor copy."""

    path: Path
    start: int
    frames: list[int]  # the good frame that each poor one shows, from `start` on
    placings: list[list[list[float]]]  # for each, the affine map from its positions to the good frame's
    box: Box  # the part of the poor frames that the good ones cover


@dataclass(frozen=True)
class Clip:
    """Part of a shot, or a picture."""

    path: Path
    shot: int  # its first frame
    start: int
    stop: int
    box: Box  # around what moves
    reduction: int = 1
    fault: Fault | None = None  # why it is left out
    match: Match | None = None

    @property
    def length(self) -> int:
        return len(self.match.frames) if self.match else self.stop - self.start

    @property
    def size(self) -> Size:
        return Size(self.box.width // self.reduction, self.box.height // self.reduction)


def curate(path: Path, least: Size, wanted: Size, report: Report) -> Iterator[Clip]:
    """Yield the clips of a film or a picture, with their faults. Each good one is at least of size `least`."""
    if is_picture(path):
        picture = read_photograph(path)
        yield _with_sharpness(Clip(path, 0, 0, 1, Box(0, 0, *Size.of(picture))), picture, least)
        return
    source = open_film(path)
    whole = Clip(path, 0, 0, len(source), Box(0, 0, *source.size))
    if not _holds(source.size, least):
        yield replace(whole, fault="small")
        return
    reading = with_progress(source.read(range(len(source))), f"Finding cuts in {path.name}", len(source), report)
    clips = [
        replace(whole, shot=start, start=first, stop=last)
        for start, stop in pairwise([0, *analyze(reading).cuts, len(source)])
        for first, last in pairwise(np.linspace(start, stop, -((start - stop) // LONGEST) + 1, dtype=int).tolist())
    ]
    chosen = [clips[index] for index in spread(range(len(clips)), MOST_CLIPS)]
    for clip in with_progress(chosen, f"Judging {path.name}", len(chosen), report):
        if clip.length < SHORTEST:
            yield replace(clip, fault="short")
            continue
        first, *_, last = source.read(range(middle := (clip.start + clip.stop) // 2 - 2, middle + 5))
        clip = _with_sharpness(clip, first, least)
        yield clip if clip.fault else _around_motion(clip, first, last, wanted)


def hold_out(clips: list[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Return the clips to learn from, and those to score on. Whole shots are held out, where there are several.

    The second list is empty if there is too little for both.
    """
    shots = [*dict.fromkeys((clip.path, clip.shot) for clip in clips if clip.length > 1)]
    shots = shots or [(clip.path, 0) for clip in clips]
    if len(shots) > 2 or (len(shots) == 2 and clips[0].length == 1):
        held = set(shots[min(len(shots) - 1, HELD_OUT // 2) :: HELD_OUT])
        scored = [clip for clip in clips if (clip.path, clip.shot) in held]
    else:
        moving = [clip for clip in clips if clip.length > 1]
        if len(moving) == 1 and moving[0].length >= 2 * SHORTEST:
            return _split(moving[0], [clip for clip in clips if clip.length == 1])
        scored = moving[-max(len(moving) // HELD_OUT, 1) :] if moving[1:] else []
    return [clip for clip in clips if clip not in scored], scored


def describe_curation(clips: list[Clip]) -> str:
    """Say what was kept, and why the rest was not."""

    def counted(fault: Fault | None) -> str:
        lengths = [clip.length for clip in clips if clip.fault == fault]
        pictures = sum(is_picture(clip.path) for clip in clips if clip.fault == fault)
        films = f"{plural(len(lengths) - pictures, 'clip')} of {plural(sum(lengths) - pictures, 'frame')} in all"
        return " and ".join([films] * (len(lengths) > pictures) + [plural(pictures, "picture")] * bool(pictures))

    faults = dict.fromkeys(clip.fault for clip in clips if clip.fault)
    return " ".join(
        [f"Kept {counted(None) or 'nothing'}.", *(f"Left out as {each}: {counted(each)}." for each in faults)]
    )


def _split(clip: Clip, others: list[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Hold out the end of the only clip."""
    if not (match := clip.match):
        return [replace(clip, stop=clip.stop - SHORTEST), *others], [replace(clip, start=clip.stop - SHORTEST)]
    early, late = (
        replace(
            clip,
            match=replace(
                match, start=match.start + part.start, frames=match.frames[part], placings=match.placings[part]
            ),
        )
        for part in (slice(0, -SHORTEST), slice(clip.length - SHORTEST, None))
    )
    return [early, *others], [late]


def _holds(size: Size, least: Size) -> bool:
    return size.width >= least.width and size.height >= least.height


def _with_sharpness(clip: Clip, picture: Picture, least: Size) -> Clip:
    """Return the clip at the least reduction at which it is sharp."""
    sizes = [each for reduction in REDUCTIONS if _holds((each := replace(clip, reduction=reduction)).size, least)]
    for reduced in sizes:
        brightness = luma(small := resize(picture, reduced.size))
        if (brightness - blur(brightness, 2)).std() > BLANK and measure_softness([small]) <= SOFTEST:
            return reduced
    return replace(clip, fault="soft" if sizes else "small")


def _around_motion(clip: Clip, first: Picture, fifth: Picture, wanted: Size) -> Clip:
    """Return the clip cropped to what moves, but to no less than `wanted`."""
    moving = cv2.magnitude(*cv2.split(Motion([first, fifth]).step(1, 0))) > 4 * LEAST_SPEED
    if moving.mean() < LEAST_MOVING:
        return replace(clip, fault="still")
    whole, shares = np.array(clip.box.size), (np.argwhere(moving)[:, ::-1] + 0.5) / Size.of(moving)
    low, high = np.quantile(shares, (0.01, 0.99), axis=0) * whole
    sides = np.maximum(high - low + 2 * MARGIN * whole, wanted.times(clip.reduction)).clip(max=whole).astype(int)
    corner = ((low + high - sides) / 2).clip(0, whole - sides).astype(int)
    return replace(clip, box=Box(*corner.tolist(), *sides.tolist()))
