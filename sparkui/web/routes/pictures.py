"""Frames, thumbnails and sound."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse, Response

from engines.errors import UserError
from sparkui.files import read_cached
from sparkui.media.pictures import read_picture
from sparkui.media.source import ColorTags
from sparkui.render.compare.sides import Shown, show, shown_result
from sparkui.render.compare.slices import time_slice
from sparkui.render.result import is_rendered
from sparkui.render.workbench.looping import loop_plan
from sparkui.render.workbench.proxies import prepared_proxy, sound_file
from sparkui.web.routes.replies import FRESH, Open, jpeg, nothing, png

THUMBNAIL_SIDE = 192

Kind = Literal["jpeg", "png"]  # quick while the playhead moves, lossless at rest


def add_pictures(router: APIRouter, open_project: Open) -> None:
    @router.get("/frames/{frame}.{kind}")
    def frame(project: str, frame: int, kind: Kind, side: str) -> Response:
        now = open_project(project)
        return _reply(show(now, side, frame), kind, now.film.source.color)

    @router.get("/loop/{frame}.png")
    def loop(project: str, frame: int, around: int, guidance: float | None = None) -> Response:
        """A frame of the preview at a guidance, or with none, of the source in its box."""
        plan = loop_plan(now := open_project(project), around, guidance or 0)
        if frame not in plan.frames:
            return nothing()
        if guidance is None and (box := plan.film.source.preparation.box):
            return png(box.crop(now.cursor.frame(frame)), now.film.source.color)
        return _reply(
            shown_result("result", plan, frame) if is_rendered(plan, frame) else None, "png", now.film.source.color
        )

    @router.get("/slice.png")
    def slice_(project: str, side: str, start: int, stop: int, down: Annotated[float, Query(ge=0, le=1)]) -> Response:
        now = open_project(project)
        now.film.time(start)
        frames = range(start, min(max(stop, start + 1), len(now.film.source)))
        return png(time_slice(now, side, frames, down), now.film.source.color)

    @router.get("/thumbnails/{frame}.jpeg")
    def thumbnail(project: str, frame: int) -> Response:
        film = open_project(project).only_cropped[0]
        film.time(frame)
        return jpeg(prepared_proxy(film, frame), film.source.color, THUMBNAIL_SIDE)

    @router.get("/versions/{name}.jpeg")
    def version(project: str, name: str) -> Response:
        now = open_project(project)
        if not name.isalnum():
            raise UserError(f"There is no version named {name}.")
        return jpeg(read_picture(now.project.keyframes / f"{name}.png"), now.film.source.color, THUMBNAIL_SIDE)

    @router.get("/sound.webm")
    def sound(project: str) -> Response:
        file = sound_file(open_project(project).film)
        return FileResponse(file, media_type="audio/webm") if file.exists() else nothing()


def _reply(shown: Shown | None, kind: Kind, color: ColorTags) -> Response:
    if not shown:
        return nothing()
    file = shown.proxy if kind == "jpeg" else shown.lossless
    content = file and read_cached(file, bytes)  # a power cut can leave a proxy empty
    if content and not color.is_hdr:
        reply = Response(content, media_type=f"image/{kind}", headers=FRESH)
    elif kind == "jpeg":
        reply = jpeg(read_picture(file) if file and content else (shown.glance or shown.read)(), color)
    else:
        reply = png(shown.read(), color)
    reply.headers["X-Shown"] = shown.kind
    return reply
