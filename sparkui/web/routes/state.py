"""The project as the viewer knows it, and the viewer's edits and previews."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, Response
from pydantic import Field

from engines.errors import UserError, describe
from sparkui.common.hashing import digest
from sparkui.compare.scores import read_scores, score_files
from sparkui.grading.cube import MOST_BYTES, keep_lut
from sparkui.jobs.offer import is_holding
from sparkui.jobs.queue import jobs_of, submit
from sparkui.jobs.tasks import RenderPreview
from sparkui.keyframes.agreement import has_agreement
from sparkui.project.records import Record
from sparkui.project.settings import Guidance
from sparkui.render.estimate import pending
from sparkui.render.plan import Plan
from sparkui.web.descriptions import describe_film, pictures_revision
from sparkui.web.routes.replies import FRESH, Open, nothing
from sparkui.workbench.coverage import coverage_strip, suggest_keyframe
from sparkui.workbench.edits import Edit, apply_edit
from sparkui.workbench.preview_loop import choose_loop, loop_plan


class LoopRequest(Record):
    frame: int
    guidances: tuple[Guidance, ...] = Field(min_length=1, max_length=8)
    render: bool  # start a job for those that are missing


def _name(plan: Plan) -> str:
    return digest([plan.finished_key(segment) for segment in plan.segments])


def add_state(router: APIRouter, open_project: Open) -> None:
    """Add the routes for state and edits. They answer a refusal with {"error": ...}, for the viewer to show."""

    def answer(work: Callable[[], object]) -> Response:
        try:
            content = work()
        except (UserError, OSError) as error:
            content = {"error": describe(error)}
        return JSONResponse(content, headers=FRESH) if content else nothing()

    def describe_changed(project: str, known: str = "") -> dict[str, Any] | None:
        jobs = jobs_of(open_project(project).project)  # first, so that no job is done before its work shows
        snapshot = open_project(project)
        latest = digest(pictures_revision(snapshot), jobs, is_holding(snapshot.project))
        return None if latest == known else {"revision": latest, **describe_film(snapshot, jobs)}

    @router.get("/state")
    def state(project: str, known: str = "") -> Response:
        return answer(lambda: describe_changed(project, known))

    @router.post("/edits")
    def edit(project: str, edit: Annotated[Edit, Body()]) -> Response:
        def work() -> dict[str, Any] | None:
            apply_edit(open_project(project), edit)
            return describe_changed(project)

        return answer(work)

    @router.post("/luts")
    async def lut(project: str, name: str, request: Request) -> Response:
        """Keep the .cube file that is the request's body, and send what names it in a grade."""
        content = bytearray()
        async for chunk in request.stream():
            content += chunk[: MOST_BYTES + 1 - len(content)]

        def work() -> object:
            film = open_project(project).film
            return keep_lut(film, bytes(content), name, film.folder).model_dump()

        return await run_in_threadpool(answer, work)

    @router.post("/loop")
    def loop(project: str, request: LoopRequest) -> Response:
        def work() -> dict[str, Any]:
            snapshot = open_project(project)
            running = any(job.active and job.kind == "preview" for job in jobs_of(snapshot.project))
            preview = choose_loop(snapshot, request.frame)
            assert preview.frames
            frames = (preview.frames.start, preview.frames.stop)
            plans = {guidance: loop_plan(snapshot, request.frame, guidance) for guidance in request.guidances}
            missing = tuple(guidance for guidance, plan in plans.items() if pending(plan))
            if submitted := bool(missing and request.render and not running):
                task = RenderPreview(take=snapshot.document.take, frames=frames, box=preview.box, guidances=missing)
                submit(snapshot.project, task)
            return {
                "frames": frames,
                "box": preview.box,
                "exact": plans[request.guidances[0]].configs[0].resolved.engine.linear,
                "names": [None if guidance in missing else _name(plans[guidance]) for guidance in request.guidances],
                "submitted": submitted,
                "running": submitted or running,
            }

        return answer(work)

    @router.get("/suggestion")
    def suggestion(project: str, frame: int) -> Response:
        return answer(lambda: {"frame": suggest_keyframe(open_project(project), frame)})

    @router.get("/coverage")
    def coverage(project: str) -> Response:
        """Send a byte of coverage for each frame by all keyframes, and then the same by the user's own."""
        snapshot = open_project(project)
        strips = [coverage_strip(snapshot, only) for only in (False, True)] if has_agreement(snapshot.film) else []
        return Response(np.rint(255 * np.array(strips)).astype(np.uint8).tobytes(), headers=FRESH)

    @router.get("/times")
    def times(project: str) -> Response:
        """Send each frame's seconds since the first, as 64-bit floats."""
        seconds = np.array([float(time) for time in open_project(project).film.source.times], "<f8")
        return Response((seconds - seconds[0]).tobytes(), media_type="application/octet-stream", headers=FRESH)

    @router.get("/scores")
    def scores(project: str, side: str) -> Response:
        file = score_files(open_project(project)).get(side)
        return JSONResponse(read_scores(file) if file and file.exists() else [], headers=FRESH)
