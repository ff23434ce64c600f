"""What the page fetches and sends past Gradio."""

from pathlib import Path
from urllib.parse import quote

from fastapi import APIRouter
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from sparkui.project.folder import Project
from sparkui.web.library import Library, project_id
from sparkui.web.routes.downloads import add_downloads
from sparkui.web.routes.pictures import add_pictures, add_posters
from sparkui.web.routes.regions import add_regions
from sparkui.web.routes.state import add_state

STATIC = Path(__file__).parents[1] / "static"


class _Scripts(StaticFiles):
    """Static files that browsers must revalidate, or they would run an old SparkUI's for days after an upgrade."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def project_url(project: Project) -> str:
    return f"projects/{project_id(project)}"


def export_url(project: Project, file: Path) -> str:
    return f"{project_url(project)}/exports/{quote(file.name)}"


def build_routes(library: Library) -> list[BaseRoute]:
    router = APIRouter(prefix="/projects/{project}")
    for add in (add_state, add_pictures, add_regions, add_downloads):
        add(router, library.open)
    add_posters(router, library.project)
    return [*router.routes, Mount("/viewer", _Scripts(directory=STATIC))]
