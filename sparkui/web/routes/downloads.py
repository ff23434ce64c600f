"""Files that the user saves."""

from urllib.parse import quote

from fastapi import APIRouter
from fastapi.responses import FileResponse, Response

from engines.errors import UserError
from sparkui.media.pictures import encode
from sparkui.render.keyframes.retouching import working_picture
from sparkui.render.keyframes.round_trip import picture_name
from sparkui.web.routes.replies import FRESH, Open


def add_downloads(router: APIRouter, open_project: Open) -> None:
    @router.get("/keyframes/{frame}")
    def keyframe(project: str, frame: int) -> Response:
        now = open_project(project)
        now.film.time(frame)
        saving = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(picture_name(now, frame))}"}
        return Response(encode(working_picture(now, frame)), media_type="image/png", headers=FRESH | saving)

    @router.get("/exports/{name}")
    def export(project: str, name: str) -> Response:
        for file in open_project(project).project.list_exports():
            if file.name == name:
                return FileResponse(file, filename=name, headers=FRESH)
        raise UserError(f"There is no export named {name}. Export the film again.")
