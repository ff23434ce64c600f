"""The preview that loops in the viewer: which frames and box it has, and its plan at each guidance."""

from math import prod

from engines.imaging.pixels import Box
from sparkui.film.film import overlap
from sparkui.render.plan import Plan
from sparkui.render.preview import Preview
from sparkui.workbench.snapshot import Snapshot

DEFAULT_SIDE = 512  # of the box, in the result's pixels
MOST_FRAMES = 120
MOST_PIXELS = 32_000_000  # of all its frames: a browser holds them for up to five guidances at once


def choose_loop(snapshot: Snapshot, frame: int) -> Preview:
    """Return the preview in the shot at `frame`: from in to out if `frame` lies there, or else one second from it."""
    snapshot.film.time(frame)
    source, shot = snapshot.film.source, snapshot.shot_at(frame)[0]
    width, height = (min(DEFAULT_SIDE // snapshot.scale, side) for side in source.size)
    middle = Box((source.size.width - width) // 2, (source.size.height - height) // 2, width, height)
    box = snapshot.document.box or middle
    most = min(max(MOST_PIXELS // prod(box.size.times(snapshot.scale)), 1), MOST_FRAMES)
    marked = snapshot.marked if snapshot.marked and frame in snapshot.marked else None
    within = overlap(shot, marked or shot)
    length = min(len(within) if marked else max(round(source.rate), 1), most)
    start = max(min(frame, within.stop - length), within.start)
    return Preview(overlap(range(start, start + length), within), box)


def loop_plan(snapshot: Snapshot, frame: int, guidance: float) -> Plan:
    take = snapshot.document.take.with_guidance_throughout(guidance)
    return snapshot.planner.plan(take, choose_loop(snapshot, frame))
