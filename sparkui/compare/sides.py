"""What the viewer can show: source, unprepared, truth, result, `take:` and a name, keyframe, regions or coverage."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from engines.errors import UserError
from engines.imaging.pixels import Picture, Size, resize
from sparkui.keyframes.agreement import has_agreement
from sparkui.media.pictures import from_levels
from sparkui.media.source import Source
from sparkui.project.settings import Finishing
from sparkui.render.plan import Plan
from sparkui.render.result import is_rendered, result_files, result_frame
from sparkui.workbench.coverage import tint_coverage
from sparkui.workbench.proxies import prepared_proxy, proxy_file
from sparkui.workbench.regions import picture_with_regions
from sparkui.workbench.snapshot import Snapshot
from sparkui.workbench.working_picture import working_picture

TAKE = "take:"
LONGEST_SLICE = 96  # frames; each is read losslessly, since a proxy's own noise would look like flicker


@dataclass(frozen=True)
class SideFrame:
    """A side's picture of one frame, with any files that hold it already."""

    kind: str  # source, unprepared, truth, result, keyframe, stale, regions or coverage
    read: Callable[[], Picture]
    proxy: Path | None = None
    lossless: Path | None = None
    read_quickly: Callable[[], Picture] | None = None  # quicker than `read`, and as good as a proxy


def list_sides(snapshot: Snapshot) -> dict[str, str]:
    """Return the label of each side that can be shown."""
    truth = {"truth": "Ground truth"} if snapshot.truth else {}
    is_repaired = snapshot.document.preparation.repairs.keys() - {"crop"}
    sources = {"unprepared": "Unprepared", "source": "Prepared"} if is_repaired else {"source": "Source"}
    takes = {TAKE + name: name for name in snapshot.document.takes}
    return sources | {"result": "Result"} | takes | truth


def show(snapshot: Snapshot, side: str, frame: int) -> SideFrame | None:
    """Return a side's picture of a frame. A keyframe or a stale result stands in for a result that is not rendered."""
    snapshot.film.time(frame)
    if side in ("source", "unprepared"):
        film, cursor = (snapshot.film, snapshot.cursor) if side == "source" else snapshot.only_cropped
        if film.before_repairs:
            return SideFrame(side, partial(cursor.frame, frame), read_quickly=partial(prepared_proxy, film, frame))
        return SideFrame(side, partial(cursor.frame, frame), proxy_file(film, frame))
    if side == "truth" and (truth := snapshot.truth):
        return SideFrame(side, partial(truth.frame, frame))
    if side == "coverage":
        return SideFrame(side, partial(tint_coverage, snapshot, frame)) if has_agreement(snapshot.film) else None
    if side == "regions":
        return SideFrame(side, partial(picture_with_regions, snapshot, frame))
    keyframe = SideFrame("keyframe", lambda: from_levels(working_picture(snapshot, frame)))
    if side == "keyframe":
        return keyframe
    if (plan := plan_of(snapshot, side)) and is_rendered(plan, frame):
        return shown_result("result", plan, frame)
    if side != "result":
        return None
    if frame in snapshot.keyframes and (snapshot.keyframes[frame].picture or snapshot.keyframes[frame].strokes):
        return keyframe
    return shown_result("stale", stale, frame) if (stale := snapshot.rendering(frame)) else None


def shown_result(kind: str, plan: Plan, frame: int) -> SideFrame:
    files, read = result_files(plan, frame), partial(result_frame, plan, frame)
    segment = plan.covering(frame)[0]
    if len(files) > 1 or segment.config.finishing != Finishing() or segment.context.colored_regions:
        return SideFrame(kind, read)
    return SideFrame(kind, read, files[0].with_suffix(".jpeg"), None if plan.film.source.deep else files[0])


def read_side(snapshot: Snapshot, side: str, frames: range) -> Iterator[Picture | None]:
    """Return a side's frames, with None for each that is not rendered."""
    if film := film_of(snapshot, side):
        return film.read(frames)
    plan = plan_of(snapshot, side)
    return (result_frame(plan, frame) if plan and is_rendered(plan, frame) else None for frame in frames)


def film_of(snapshot: Snapshot, side: str) -> Source | None:
    if side == "truth" and (truth := snapshot.truth):
        return truth.source
    return snapshot.only_cropped[0].source if side == "unprepared" else {"source": snapshot.film.source}.get(side)


def plan_of(snapshot: Snapshot, side: str) -> Plan | None:
    if side != "result" and not side.startswith(TAKE):
        raise UserError(f"There is no {side} to compare. Choose another for A or B.")
    return snapshot.plan if side == "result" else snapshot.kept(side.removeprefix(TAKE))


def time_slice(snapshot: Snapshot, side: str, frames: range, down: float) -> Picture:
    """Return the row at `down`, a share of the height, from each frame. It is black where nothing is rendered."""
    width = snapshot.film.source.size.width * snapshot.scale

    def row(picture: Picture | None) -> Picture:
        if picture is None:
            return np.zeros((1, width, 3), np.float32)
        at = min(int(down * len(picture)), len(picture) - 1)
        return resize(picture[at : at + 1].copy(), Size(width, 1))

    return np.concatenate([row(picture) for picture in read_side(snapshot, side, frames[:LONGEST_SLICE])])
