"""Frames, thumbnails and sound."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse, Response
from pydantic import TypeAdapter

from engines.errors import UserError
from sparkui.common.files import read_cached
from sparkui.compare.sides import SideFrame, show, shown_result, time_slice
from sparkui.grading.grading import tint_clipped
from sparkui.media.hdr import SDR
from sparkui.media.pictures import read_picture
from sparkui.media.source import ColorTags
from sparkui.project.folder import Project
from sparkui.project.grade import Grade
from sparkui.project.records import as_user_error
from sparkui.render.result import is_rendered
from sparkui.web.routes.replies import FRESH, Open, jpeg, nothing, png
from sparkui.workbench.preview_loop import loop_plan
from sparkui.workbench.proxies import poster_file, prepared_proxy, sound_file

THUMBNAIL_SIDE = 192

_DRAFT: TypeAdapter[tuple[Grade | None, Grade]] = TypeAdapter(tuple[Grade | None, Grade])

Kind = Literal["jpeg", "png"]  # quick while the playhead moves, lossless at rest


def add_pictures(router: APIRouter, open_project: Open) -> None:
    @router.get("/frames/{frame}.{kind}")
    def frame(project: str, frame: int, kind: Kind, side: str, draft: str = "", clipped: bool = False) -> Response:
        """Send a side's frame. A `draft` is the shot's grade and the film's, as JSON, while a slider is held."""
        snapshot = open_project(project)
        with as_user_error():
            own, whole = _DRAFT.validate_json(draft) if draft else (None, None)
        shown = show(snapshot, side, frame, replace(snapshot.grading(frame), own=own, whole=whole) if whole else None)
        return _reply(_with_clipping(shown) if shown and clipped else shown, kind, snapshot.film.source.color)

    @router.get("/loop/{frame}.png")
    def loop(project: str, frame: int, around: int, guidance: float | None = None) -> Response:
        """Send a frame of the preview at a guidance, or with none, of the source in its box."""
        plan = loop_plan(snapshot := open_project(project), around, guidance or 0)
        if frame not in plan.frames:
            return nothing()
        if guidance is None and (box := plan.film.source.transform.box):
            return png(box.crop(snapshot.cursor.frame(frame)), snapshot.film.source.color)
        shown = shown_result("result", plan, frame) if is_rendered(plan, frame) else None
        return _reply(shown, "png", snapshot.film.source.color)

    @router.get("/slice.png")
    def slice_(project: str, side: str, start: int, stop: int, down: Annotated[float, Query(ge=0, le=1)]) -> Response:
        snapshot = open_project(project)
        snapshot.film.time(start)
        frames = range(start, min(max(stop, start + 1), len(snapshot.film.source)))
        return png(time_slice(snapshot, side, frames, down), snapshot.film.source.color)

    @router.get("/thumbnails/{frame}.jpeg")
    def thumbnail(project: str, frame: int) -> Response:
        film = open_project(project).film.only_cropped
        if frame not in range(len(film.source)):  # a page may not know yet that the film has become shorter
            return nothing()
        return jpeg(prepared_proxy(film, frame), film.source.color, THUMBNAIL_SIDE)

    @router.get("/versions/{name}.jpeg")
    def version(project: str, name: str) -> Response:
        snapshot = open_project(project)
        if not name.isalnum():
            raise UserError(f"There is no version named {name}.")
        picture = read_picture(snapshot.project.keyframes / f"{name}.png")
        return jpeg(picture, snapshot.film.source.color, THUMBNAIL_SIDE)

    @router.get("/sound.webm")
    def sound(project: str) -> Response:
        file = sound_file(open_project(project).film)
        return FileResponse(file, media_type="audio/webm") if file.exists() else nothing()


def add_posters(router: APIRouter, find_project: Callable[[str], Project]) -> None:
    @router.get("/poster.jpeg")
    def poster(project: str) -> Response:
        """Send a small picture of a project, without opening its film."""
        file = poster_file(find_project(project).cache)
        return jpeg(read_picture(file), SDR, THUMBNAIL_SIDE) if file else nothing()


def _with_clipping(shown: SideFrame) -> SideFrame:
    read, read_quickly = shown.read, shown.read_quickly or shown.read
    return SideFrame(shown.kind, lambda: tint_clipped(read()), read_quickly=lambda: tint_clipped(read_quickly()))


def _reply(shown: SideFrame | None, kind: Kind, color: ColorTags) -> Response:
    if not shown:
        return nothing()
    file = shown.proxy if kind == "jpeg" else None
    content = file and read_cached(file, bytes)  # a power cut can leave a proxy empty
    if content and not color.is_hdr:
        reply = Response(content, media_type=f"image/{kind}", headers=FRESH)
    elif kind == "jpeg":
        reply = jpeg(read_picture(file) if file and content else (shown.read_quickly or shown.read)(), color)
    else:
        reply = png(shown.read(), color)
    reply.headers["X-Shown"] = shown.kind
    return reply
