"""Files that the user saves."""

from urllib.parse import quote

from fastapi import APIRouter
from fastapi.responses import FileResponse, Response

from engines.errors import UserError
from sparkui.jobs.queue import queue_for, submit, wait_for
from sparkui.jobs.tasks import FinishKeyframe
from sparkui.web.routes.replies import FRESH, Open
from sparkui.workbench.round_trip import picture_file, picture_name
from sparkui.workbench.working_picture import unfinished_steps


def add_downloads(router: APIRouter, open_project: Open) -> None:
    @router.get("/keyframes/{frame}")
    def keyframe(project: str, frame: int) -> Response:
        snapshot = open_project(project)
        snapshot.film.time(frame)
        if unfinished_steps(snapshot, frame):
            job = wait_for(queue_for(snapshot.project, "finish"), submit(snapshot.project, FinishKeyframe(frame=frame)))
            if job.state != "done":
                raise UserError(f"The keyframe could not be made. {job.message}")
            snapshot = open_project(project)
        saving = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(picture_name(snapshot, frame))}"}
        return Response(picture_file(snapshot, frame), media_type="image/png", headers=FRESH | saving)

    @router.get("/exports/{name}")
    def export(project: str, name: str) -> Response:
        for file in open_project(project).project.list_exports():
            if file.name == name:
                return FileResponse(file, filename=name, headers=FRESH)
        raise UserError(f"There is no export named {name}. Export the film again.")
