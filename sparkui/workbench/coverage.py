"""A project's coverage, for the timeline and the viewer, and the keyframe that would raise it most."""

from bisect import bisect_right
from functools import cache, lru_cache
from itertools import pairwise

import cv2
import numpy as np

from engines.errors import UserError
from engines.imaging.pixels import Picture, Plane, Size
from engines.propagation.coverage import explained
from sparkui.common.progress import quiet
from sparkui.film.film import Film, overlap
from sparkui.keyframes.agreement import has_agreement, read_agreement
from sparkui.keyframes.placing import KeyframePlacer
from sparkui.models.engines import find_engine
from sparkui.models.upscalers import upscale_spec
from sparkui.workbench.snapshot import Snapshot

BATCH = 1024  # frames, so that a long gap takes little memory
MAGENTA, BLUE = np.array([(1, 0, 1), (0, 0.4, 1)], np.float32)
TINT_OPACITY = 0.55


def coverage_strip(snapshot: Snapshot, user_made_only: bool) -> Plane:
    """Return each frame's coverage, from 0 to 1."""
    strip, frames = np.zeros(len(snapshot.film.source), np.float32), _keyframes(snapshot, user_made_only)
    for shot, _ in snapshot.shots:
        within = frames[bisect_right(frames, shot.start - 1) : bisect_right(frames, shot.stop - 1)]
        for before, after in pairwise([None, *within, None]) if within else ():
            gap = range(shot.start if before is None else before, shot.stop if after is None else after)
            strip[gap.start : gap.stop] = _gap_coverage(snapshot.film, shot, gap, before, after)
    return strip


def coverage_map(snapshot: Snapshot, frame: int, user_made_only: bool = False) -> Plane:
    """Return the coverage of each cell of a frame."""
    shot = snapshot.shot_at(frame)[0]
    within = [at for at in _keyframes(snapshot, user_made_only) if at in shot]
    before = max((at for at in within if at <= frame), default=None)
    after = min((at for at in within if at > frame), default=None)
    return explained(read_agreement(snapshot.film), shot, range(frame, frame + 1), before, after)[0]


def tint_coverage(snapshot: Snapshot, frame: int) -> Picture:
    """Return the source, tinted magenta where no keyframe explains it, and blue where none of the user's own does."""
    picture = snapshot.cursor.frame(frame)
    by_any, by_own = (
        cv2.resize(coverage_map(snapshot, frame, user_made_only), Size.of(picture))[..., None]
        for user_made_only in (False, snapshot.has_user_keyframes(frame))
    )
    tint = (1 - by_any) * (MAGENTA - picture) + (by_any - by_own).clip(0) * (BLUE - picture)
    return picture + TINT_OPACITY * tint


def suggest_keyframe(snapshot: Snapshot, frame: int) -> int:
    """Return the frame that raises coverage most: from in to out if they are set, or else in the shot at `frame`.

    In a shot with keyframes of the user's own, the rest are derived from those and do not count.
    """
    film, within = snapshot.film, snapshot.selected if snapshot.marked else snapshot.shot_at(frame)[0]
    if not has_agreement(film):
        raise UserError("SparkUI is still measuring the film's motion. Try again when that job is done.")
    shots, strip = [shot for shot, _ in snapshot.shots if overlap(shot, within)], coverage_strip(snapshot, False)
    for shot in sorted(shots, key=lambda shot: (strip[overlap(shot, within)] - 1).sum()):  # the least explained first
        placer = KeyframePlacer(read_agreement(film), film.analysis(quiet).sharpness, shot)
        given = (at for at in _keyframes(snapshot, snapshot.has_user_keyframes(shot.start)) if at in shot)
        if (suggested := placer.suggest(given, overlap(shot, within))) is not None:
            return suggested
    raise UserError("Every frame here is a keyframe already.")


def _keyframes(snapshot: Snapshot, user_made_only: bool) -> list[int]:
    """Return the keyframes that count. One from the engine's own upscaler shows nothing that the engine lacks."""
    settings = snapshot.document.take.settings
    own_upscaler = find_engine(settings.engine)[0].own_upscaler

    @cache
    def adds_detail(upscaler: str | None) -> bool:
        return (upscaler or upscale_spec(settings).upscaler) != own_upscaler

    return [
        frame
        for frame, each in snapshot.keyframes.items()
        if each.is_user_made or (not user_made_only and adds_detail(each.spec and each.spec.upscaler))
    ]


@lru_cache(maxsize=2**15)
def _gap_coverage(film: Film, shot: range, gap: range, before: int | None, after: int | None) -> Plane:
    batches = (gap[start : start + BATCH] for start in range(0, max(len(gap), 1), BATCH))
    agreement = read_agreement(film)
    return np.concatenate([explained(agreement, shot, batch, before, after).mean(axis=(1, 2)) for batch in batches])
