"""What the page fetches past Gradio: scripts, frames and downloads."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from engines.errors import UserError
from engines.pixels import Picture
from sparkui.media.pictures import encode, to_levels
from sparkui.project.folder import Project
from sparkui.render.picking import checked_frame
from sparkui.render.snapshot import Snapshot, snapshot
from sparkui.web.library import Library, project_id

STATIC = Path(__file__).with_name("static")
FRESH = {"Cache-Control": "no-store"}  # the same address gives another picture after an edit

Kind = Literal["jpeg", "png"]  # quick while scrubbing, lossless at rest


def project_url(project: Project) -> str:
    return f"projects/{project_id(project)}"


def build_routes(library: Library) -> list[BaseRoute]:
    def opened(project: str) -> Iterator[Snapshot]:
        try:
            yield snapshot(library.find(project))
        except UserError as error:
            raise HTTPException(404, str(error)) from error

    Opened = Annotated[Snapshot, Depends(opened)]
    router = APIRouter(prefix="/projects/{project}")

    @router.get("/source/{frame}.{kind}")
    def source(now: Opened, frame: int, kind: Kind) -> Response:
        times = now.film.source.times
        picture = now.cursor.frame(checked_frame(now.film.source, frame))
        return _picture(picture, kind, {"X-Seconds": str(float(times[frame] - times[0]))})

    @router.get("/result/{frame}.{kind}")
    def result(now: Opened, frame: int, kind: Kind) -> Response:
        match now.result(checked_frame(now.film.source, frame)):
            case shown, picture:
                return _picture(picture, kind, {"X-Shown": shown})
        return Response(status_code=204, headers=FRESH)

    @router.get("/keyframes/{frame}")
    def keyframe(now: Opened, frame: int) -> Response:
        file = now.keyframe_picture(frame)
        if not (file and file.is_file()):
            raise UserError(f"Frame {frame} has no keyframe picture. Restore it first.")
        return FileResponse(file, filename=f"{now.film.source.path.stem}-{frame:06}.png", headers=FRESH)

    @router.get("/exports/{name}")
    def export(now: Opened, name: str) -> Response:
        for file in now.project.list_exports():
            if file.name == name:
                return FileResponse(file, filename=name, headers=FRESH)
        raise UserError(f"There is no export named {name}. Export the film again.")

    return [*router.routes, Mount("/viewer", StaticFiles(directory=STATIC))]


def _picture(picture: Picture, kind: Kind, headers: dict[str, str]) -> Response:
    content = encode(to_levels(picture, deep=False), f".{kind}")
    return Response(content, media_type=f"image/{kind}", headers=FRESH | headers)
