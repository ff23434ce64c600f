"""What the viewer can show: source, unprepared, truth, result or `take:` and a name, and the pictures of its tools."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from engines.errors import UserError
from engines.imaging.pixels import Picture, Size, resize
from sparkui.film.film import Film
from sparkui.grading.grading import Grading
from sparkui.keyframes.agreement import has_agreement
from sparkui.media.pictures import Levels, from_levels, read_levels
from sparkui.media.source import Source
from sparkui.paint.protecting import tint_removed
from sparkui.render.plan import Plan
from sparkui.render.result import (
    is_as_cached,
    is_rendered,
    restored_frame,
    result_files,
    result_frame,
    ungraded,
    with_its_grain,
)
from sparkui.workbench.coverage import tint_coverage
from sparkui.workbench.proxies import PROXY_SIDE, prepared_proxy, proxy_file
from sparkui.workbench.regions import picture_with_regions
from sparkui.workbench.snapshot import Snapshot, cursor_of
from sparkui.workbench.working_picture import working_picture

TAKE = "take:"
LONGEST_SLICE = 96  # frames; each is read losslessly, since a proxy's own noise would look like flicker


@dataclass(frozen=True)
class SideFrame:
    """A side's picture of one frame, with any JPEG file that holds it already."""

    kind: str  # source, unprepared, truth, result, keyframe, stale, graded, regions, removed or coverage
    read: Callable[[], Picture]
    proxy: Path | None = None
    read_quickly: Callable[[], Picture] | None = None  # quicker than `read`, and as good as a proxy


def list_sides(snapshot: Snapshot) -> dict[str, str]:
    """Return the label of each side that can be shown."""
    truth = {"truth": "Ground truth"} if snapshot.truth else {}
    is_repaired = snapshot.document.preparation.is_repaired
    sources = {"unprepared": "Unprepared", "source": "Prepared"} if is_repaired else {"source": "Source"}
    takes = {TAKE + name: name for name in snapshot.document.takes}
    return sources | {"result": "Result"} | takes | truth


def show(snapshot: Snapshot, side: str, frame: int, draft: Grading | None = None) -> SideFrame | None:
    """Return a side's picture of a frame. A `draft` grades the result in place of the saved grades."""
    (film := snapshot.film).time(frame)
    if side in ("source", "unprepared"):
        return _shown_source(side, film if side == "source" else film.only_cropped, frame)
    if side == "truth" and (truth := snapshot.truth):
        return SideFrame(side, partial(truth.frame, frame))
    if side == "coverage":
        return SideFrame(side, partial(tint_coverage, snapshot, frame)) if has_agreement(film) else None
    if side == "regions":
        return SideFrame(side, partial(picture_with_regions, snapshot, frame))
    if side == "removed":
        whole, quick = (partial(_with_removed, film, frame, read) for read in (_source_frame, prepared_proxy))
        return SideFrame(side, whole, read_quickly=quick)
    if side == "keyframe":
        return SideFrame(side, lambda: from_levels(working_picture(snapshot, frame)))
    if side == "result":
        return _shown_present(snapshot, frame, draft)
    return (
        shown_result("result", plan, frame) if (plan := plan_of(snapshot, side)) and is_rendered(plan, frame) else None
    )


def shown_result(kind: str, plan: Plan, frame: int, grading: Grading | None = None) -> SideFrame:
    proxy, grading = result_files(plan, frame)[0].with_suffix(".jpeg"), grading or plan.grading(frame)

    def finished(restored: Picture) -> Picture:
        return with_its_grain(plan, frame, grading.apply(ungraded(plan, frame, restored)))

    def read() -> Picture:
        return finished(restored_frame(plan, frame))

    def read_quickly() -> Picture:
        with suppress(UserError):  # a power cut can leave a proxy empty
            return finished(from_levels(_small_proxy(proxy)))
        return read()

    if not is_as_cached(plan, frame, grading):
        return SideFrame(kind, read, read_quickly=read_quickly)
    return SideFrame(kind, read, proxy)


def _shown_present(snapshot: Snapshot, frame: int, draft: Grading | None) -> SideFrame | None:
    """Return the result, or what stands in for it: a keyframe, a stale result, or the source to show a grade on."""
    grading, keyframe = draft or snapshot.grading(frame), snapshot.keyframes.get(frame)
    if (plan := snapshot.plan) and is_rendered(plan, frame):
        return shown_result("result", plan, frame, draft)
    if keyframe and (keyframe.picture or keyframe.strokes):
        return SideFrame("keyframe", lambda: grading.apply(from_levels(working_picture(snapshot, frame))))
    if stale := snapshot.rendering(frame):
        return shown_result("stale", stale, frame, grading)
    if grading.is_neutral and not draft:
        return None

    def graded(read: Callable[[Film, int], Picture]) -> Picture:
        return grading.apply(read(snapshot.film, frame))

    return SideFrame("graded", partial(graded, _source_frame), read_quickly=partial(graded, prepared_proxy))


def _shown_source(side: str, film: Film, frame: int) -> SideFrame:
    if film.before_repairs:
        return SideFrame(side, partial(_source_frame, film, frame), read_quickly=partial(prepared_proxy, film, frame))
    return SideFrame(side, partial(_source_frame, film, frame), proxy_file(film, frame))


def _source_frame(film: Film, frame: int) -> Picture:
    return cursor_of(film).frame(frame)


def _with_removed(film: Film, frame: int, read: Callable[[Film, int], Picture]) -> Picture:
    return tint_removed(cleaned := read(film, frame), film, frame, read(film.uncleaned, frame) - cleaned)


@lru_cache(maxsize=2)  # a slider that is being moved asks for one frame again and again
def _small_proxy(file: Path) -> Levels:
    levels = read_levels(file)
    return resize(levels, Size.of(levels).within(PROXY_SIDE))


def read_side(snapshot: Snapshot, side: str, frames: range) -> Iterator[Picture | None]:
    """Return a side's frames, with None for each that is not rendered."""
    if film := film_of(snapshot, side):
        return film.read(frames)
    plan = plan_of(snapshot, side)
    return (result_frame(plan, frame) if plan and is_rendered(plan, frame) else None for frame in frames)


def film_of(snapshot: Snapshot, side: str) -> Source | None:
    if side == "truth" and (truth := snapshot.truth):
        return truth.source
    return snapshot.film.only_cropped.source if side == "unprepared" else {"source": snapshot.film.source}.get(side)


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
