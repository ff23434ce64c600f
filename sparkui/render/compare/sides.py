"""What the viewer can show: `source`, `unprepared`, `truth`, `result`, `take:` and a name, `keyframe` or `coverage`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from engines.errors import UserError
from engines.pixels import Picture
from sparkui.media.pictures import from_levels
from sparkui.media.source import Source
from sparkui.render.keyframes.agreement import has_agreement
from sparkui.render.keyframes.working import working_picture
from sparkui.render.plan import Plan
from sparkui.render.result import finishing, is_rendered, result_files, result_frame
from sparkui.render.workbench.coverage import tinted
from sparkui.render.workbench.proxies import prepared_proxy, proxy_file
from sparkui.render.workbench.snapshot import Snapshot

TAKE = "take:"


@dataclass(frozen=True)
class Shown:
    """A side's picture of one frame, with any files that hold it already."""

    kind: str  # source, unprepared, truth, result, keyframe, stale or coverage
    read: Callable[[], Picture]
    proxy: Path | None = None
    lossless: Path | None = None
    glance: Callable[[], Picture] | None = None  # quicker than `read`, and as good as a proxy


def list_sides(now: Snapshot) -> dict[str, str]:
    """With their labels."""
    truth = {"truth": "Ground truth"} if now.truth else {}
    is_repaired = now.document.preparation.repairs.keys() - {"crop"}
    sources = {"unprepared": "Unprepared", "source": "Prepared"} if is_repaired else {"source": "Source"}
    takes = {TAKE + name: name for name in now.document.takes}
    return sources | {"result": "Result"} | takes | truth


def show(now: Snapshot, side: str, frame: int) -> Shown | None:
    """Where the result is not rendered, the next best thing stands in for it."""
    now.film.time(frame)
    if side in ("source", "unprepared"):
        film, cursor = (now.film, now.cursor) if side == "source" else now.only_cropped
        if film.before_repairs:
            return Shown(side, partial(cursor.frame, frame), glance=partial(prepared_proxy, film, frame))
        return Shown(side, partial(cursor.frame, frame), proxy_file(film, frame))
    if side == "truth" and (truth := now.truth):
        return Shown(side, partial(truth.frame, frame))
    if side == "coverage":
        return Shown(side, partial(tinted, now, frame)) if has_agreement(now.film) else None
    keyframe = Shown("keyframe", lambda: from_levels(working_picture(now, frame)))
    if side == "keyframe":
        return keyframe
    if (plan := plan_of(now, side)) and is_rendered(plan, frame):
        return shown_result("result", plan, frame)
    if side != "result":
        return None
    if frame in now.keyframes and (now.keyframes[frame].picture or now.keyframes[frame].strokes):
        return keyframe
    return shown_result("stale", stale, frame) if (stale := now.rendering(frame)) else None


def shown_result(kind: str, plan: Plan, frame: int) -> Shown:
    files, read = result_files(plan, frame), partial(result_frame, plan, frame)
    if len(files) > 1 or any(finishing(plan.covering(frame)[0])):
        return Shown(kind, read)
    return Shown(kind, read, files[0].with_suffix(".jpeg"), None if plan.film.source.deep else files[0])


def read_side(now: Snapshot, side: str, frames: range) -> Iterator[Picture | None]:
    """None for a frame that is not rendered. Nothing stands in for it here."""
    if film := film_of(now, side):
        return film.read(frames)
    plan = plan_of(now, side)
    return (result_frame(plan, frame) if plan and is_rendered(plan, frame) else None for frame in frames)


def film_of(now: Snapshot, side: str) -> Source | None:
    if side == "truth" and (truth := now.truth):
        return truth.source
    return now.film.source if side == "source" else now.only_cropped[0].source if side == "unprepared" else None


def plan_of(now: Snapshot, side: str) -> Plan | None:
    if side != "result" and not side.startswith(TAKE):
        raise UserError(f"There is no {side} to compare. Choose another for A or B.")
    return now.plan if side == "result" else now.kept(side.removeprefix(TAKE))
