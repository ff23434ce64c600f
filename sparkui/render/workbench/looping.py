"""The preview that loops in the viewer: which frames and box it has, and its plan at each guidance."""

from math import prod

from engines.errors import UserError
from engines.pixels import Box
from sparkui.render.plan import Plan, overlap
from sparkui.render.preview import Preview
from sparkui.render.workbench.snapshot import Snapshot

DEFAULT_SIDE = 512  # of the box, in the result's pixels
MOST_FRAMES = 120
MOST_PIXELS = 32_000_000  # of all its frames: a browser holds them for up to five guidances at once


def choose_loop(now: Snapshot, frame: int) -> Preview:
    """Within the shot at `frame`: from in to out if `frame` lies there, and otherwise one second from it."""
    now.film.time(frame)
    source, shot = now.film.source, now.shot_at(frame)[0]
    width, height = (min(DEFAULT_SIDE // now.scale, side) for side in source.size)
    box = now.document.box or Box((source.size.width - width) // 2, (source.size.height - height) // 2, width, height)
    most = min(max(MOST_PIXELS // prod(box.size.times(now.scale)), 1), MOST_FRAMES)
    marked = now.marked if now.marked and frame in now.marked else None
    within = overlap(shot, marked or shot)
    length = min(len(within) if marked else max(round(source.rate), 1), most)
    start = max(min(frame, within.stop - length), within.start)
    return Preview(overlap(range(start, start + length), within), box)


def loop_plan(now: Snapshot, frame: int, guidance: float) -> Plan:
    plan = now.planner.plan(now.document.take.with_guidance_throughout(guidance), choose_loop(now, frame))
    if isinstance(plan, str):
        raise UserError(plan)
    return plan
