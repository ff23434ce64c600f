"""A project's coverage, for the timeline and the viewer, and the keyframe that would raise it most."""

from bisect import bisect_right
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from engines.coverage import explained
from engines.errors import UserError
from engines.pixels import Picture, Plane, Size
from sparkui.render.film import Film
from sparkui.render.keyframes.agreement import has_agreement, read_agreement
from sparkui.render.keyframes.placing import Placer
from sparkui.render.plan import overlap
from sparkui.render.progress import quiet
from sparkui.render.workbench.snapshot import Snapshot

BATCH = 1024  # frames, so that a long gap takes little memory
MAGENTA, BLUE = np.array([(1, 0, 1), (0, 0.4, 1)], np.float32)
TINT_OPACITY = 0.55


def coverage_strip(now: Snapshot, only_own: bool) -> Plane:
    """For each frame, from 0 to 1."""
    strip, frames = np.zeros(len(now.film.source), np.float32), _keyframes(now, only_own)
    for shot, _ in now.shots:
        within = frames[bisect_right(frames, shot.start - 1) : bisect_right(frames, shot.stop - 1)]
        for before, after in pairwise([None, *within, None]) if within else ():
            gap = range(shot.start if before is None else before, shot.stop if after is None else after)
            strip[gap.start : gap.stop] = _gap_coverage(now.film, shot, gap, before, after)
    return strip


def coverage_map(now: Snapshot, frame: int, only_own: bool = False) -> Plane:
    """For each cell of the frame."""
    shot = now.shot_at(frame)[0]
    within = [at for at in _keyframes(now, only_own) if at in shot]
    before = max((at for at in within if at <= frame), default=None)
    after = min((at for at in within if at > frame), default=None)
    return explained(read_agreement(now.film), shot, range(frame, frame + 1), before, after)[0]


def tinted(now: Snapshot, frame: int) -> Picture:
    """The source, magenta where no keyframe explains it. In a shot with the user's own, blue where only others do."""
    picture = now.cursor.frame(frame)
    by_any, by_own = (
        cv2.resize(coverage_map(now, frame, only_own), Size.of(picture))[..., None]
        for only_own in (False, now.follows_own_keyframes(frame))
    )
    tint = (1 - by_any) * (MAGENTA - picture) + (by_any - by_own).clip(0) * (BLUE - picture)
    return picture + TINT_OPACITY * tint


def suggest_keyframe(now: Snapshot, frame: int) -> int:
    """In the shot at `frame`, and from in to out if `frame` lies there.

    Where the user has keyframes of their own, the rest are derived from those and do not count.
    """
    film, shot = now.film, now.shot_at(frame)[0]
    if not has_agreement(film):
        raise UserError("The film has not been analyzed yet. Wait for that, or press Pick.")
    within = overlap(shot, now.marked) if now.marked and frame in now.marked else shot
    placer = Placer(read_agreement(film), film.analysis(quiet).sharpness, shot)
    given = (at for at in _keyframes(now, now.follows_own_keyframes(frame)) if at in shot)
    if (suggested := placer.suggest(given, within)) is None:
        raise UserError("Every frame here is a keyframe already.")
    return suggested


def _keyframes(now: Snapshot, only_own: bool) -> list[int]:
    return [frame for frame, keyframe in now.keyframes.items() if keyframe.own or not only_own]


@lru_cache(maxsize=2**15)
def _gap_coverage(film: Film, shot: range, gap: range, before: int | None, after: int | None) -> Plane:
    batches = (gap[start : start + BATCH] for start in range(0, max(len(gap), 1), BATCH))
    agreement = read_agreement(film)
    return np.concatenate([explained(agreement, shot, batch, before, after).mean(axis=(1, 2)) for batch in batches])
