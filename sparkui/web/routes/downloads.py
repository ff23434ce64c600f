"""Files that the user saves."""

from urllib.parse import quote

from fastapi import APIRouter
from fastapi.responses import FileResponse, Response

from engines.errors import UserError
from sparkui.render.jobs.queue import queue_for, submit, wait_for
from sparkui.render.jobs.tasks import FinishKeyframe
from sparkui.render.keyframes.round_trip import picture_file, picture_name
from sparkui.render.keyframes.working import unfinished_steps
from sparkui.web.routes.replies import FRESH, Open


def add_downloads(router: APIRouter, open_project: Open) -> None:
    @router.get("/keyframes/{frame}")
    def keyframe(project: str, frame: int) -> Response:
        now = open_project(project)
        now.film.time(frame)
        if unfinished_steps(now, frame):
            job = wait_for(queue_for(now.project, "finish"), submit(now.project, FinishKeyframe(frame=frame)))
            if job.state != "done":
                raise UserError(f"The keyframe could not be made. {job.message}")
            now = open_project(project)
        saving = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(picture_name(now, frame))}"}
        return Response(picture_file(now, frame), media_type="image/png", headers=FRESH | saving)

    @router.get("/exports/{name}")
    def export(project: str, name: str) -> Response:
        for file in open_project(project).project.list_exports():
            if file.name == name:
                return FileResponse(file, filename=name, headers=FRESH)
        raise UserError(f"There is no export named {name}. Export the film again.")
