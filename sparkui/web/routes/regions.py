"""Regions' outlines, and the work that the Select tool starts ahead of need."""

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response

from engines.objects import SAM2
from sparkui.jobs.queue import submit
from sparkui.jobs.tasks import FollowRegions
from sparkui.models.weights import is_installed
from sparkui.project.records import Record
from sparkui.tracks.regions import embedding
from sparkui.web.routes.replies import FRESH, Open, nothing
from sparkui.workbench.regions import masks_at, outline


class FollowRequest(Record):
    frame: int
    download: bool = False  # the user has asked for SAM 2.1


def add_regions(router: APIRouter, open_project: Open) -> None:
    @router.get("/outlines")
    def outlines(project: str, frame: int) -> Response:
        """Send each region's polygons by its number, or null for one that has not been followed to the frame yet."""
        masks = masks_at(open_project(project), frame)
        return JSONResponse({n: None if mask is None else outline(mask) for n, mask in masks.items()}, headers=FRESH)

    @router.get("/embedding")
    def embed(project: str, frame: int) -> Response:
        """Answer once a click on the frame would be quick."""
        (film := open_project(project).film).time(frame)
        if is_installed(SAM2):
            embedding(film, frame)
        return nothing()

    @router.post("/follow")
    def follow(project: str, request: FollowRequest) -> Response:
        (snapshot := open_project(project)).film.time(request.frame)
        task = FollowRegions(frame=snapshot.shot_at(request.frame)[0].start)
        submit(snapshot.project, task, download=SAM2.name if request.download else None)
        return nothing()
