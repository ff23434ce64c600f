"""Who may reach the app and which files, on servers that the tests start on this machine's loopback."""

import re
import shutil
import sys
import time
from base64 import b64encode

import httpx
import pytest
from films import read_video
from gradio.routes import App
from gradio_client import Client
from gradio_client.exceptions import AppError
from serving import Server

from sparkui import UserError
from sparkui.web.guard import choose_login
from sparkui.web.library import Library, project_id
from sparkui.web.page import build_page
from sparkui.web.routes import build_routes
from sparkui.workbench.opening import open_path

MARKUP = "&lt;b&gt;reel.mp4" if sys.platform == "win32" else "<b>reel.mp4"


def paths_of(routes, prefix=""):
    for route in routes:
        if included := getattr(route, "original_router", None):
            yield from paths_of(included.routes, prefix)
        else:
            yield prefix + route.path, getattr(route, "methods", None) or ["GET"]


def test_a_shared_app_answers_only_with_its_login_and_only_from_its_folders(project, video, tmp_path, monkeypatch):
    monkeypatch.setenv("SPARKUI_LOGIN", "anna:grüne Wiese")
    login = {"Authorization": f"Basic {b64encode('anna:grüne Wiese'.encode()).decode()}"}
    (shared := tmp_path / "shared").mkdir()
    shutil.copyfile(video, shared / MARKUP)
    routes = dict(paths_of([*build_routes(Library()), *App.create_app(build_page(Library())).routes]))
    assert {"/", "/gradio_api/upload", "/gradio_api/startup-events", "/projects/{project}/edits"} <= routes.keys()

    with Server(tmp_path, "--folder", str(shared)) as app, httpx.Client(base_url=app.address) as web:
        for path, methods in routes.items():
            filled = re.sub(r"{.*?}", "0", path.replace("{project}", project_id(project)))
            assert {web.request(method, filled).status_code for method in methods} == {401}, path
        assert web.get("/", auth=("anna", "wrong")).status_code == 401
        assert web.get(f"projects/{project_id(project)}/frames/0.png?side=source", headers=login).status_code == 200

        client = Client(
            app.address, httpx_kwargs={"auth": ("anna", "grüne Wiese")}, verbose=False, analytics_enabled=False
        )
        assert set(client.view_api(return_format="dict")["named_endpoints"]) == {
            f"/{name}" for name in ("open_film", "export", "jobs", "cancel", "exports")
        }
        with pytest.raises(AppError, match="outside the shared folders"):
            client.predict(str(video), api_name="/open_film")

        def finished():
            while any(job["state"] in ("waiting", "running") for job in client.predict(opened, api_name="/jobs")):
                time.sleep(0.2)

        opened = client.predict(MARKUP, api_name="/open_film")
        finished()
        with pytest.raises(AppError, match="format cannot be"):
            client.predict(opened, "/../out.mp4 h264", api_name="/export")
        client.predict(opened, ".mkv ffv1", api_name="/export")
        finished()
        film = next(each for each in client.predict(opened, api_name="/exports") if each.endswith(".mkv"))
        (tmp_path / "out.mkv").write_bytes(web.get(film, headers=login).content)
        client.close()
    assert read_video(tmp_path / "out.mkv").shape == (12, 256, 384, 3)


def test_any_other_address_gets_a_login_of_its_own():
    assert choose_login("127.0.0.1") is None
    assert len({choose_login(host) for host in ("0.0.0.0", "0.0.0.0", "::", "archive.example")} - {None}) == 4


@pytest.mark.skipif(sys.platform == "win32", reason="few users may make links there")
def test_no_path_leads_out_of_the_shared_folders(project, video, tmp_path):
    (scans := (shared := tmp_path / "reels") / "scans").mkdir(parents=True)
    (tmp_path / "reels-too").mkdir()
    for link in (shared / "link.mp4", scans / "1.png"):
        link.symlink_to(video)
    shutil.copytree(project.folder, shared / "project")
    library = Library((shared,))
    for typed in (
        video,
        "../film.mp4",
        "../reels-too",
        "../none",
        "link.mp4",
        "scans",
        "project",
        "project/project.json",
    ):
        with pytest.raises(UserError, match="outside the shared folders"):
            library.path(str(typed))
    assert library.path(f'"{shared}/reel.mp4"') == library.path("reel.mp4") == shared / "reel.mp4"
    with pytest.raises(UserError, match="Paths are off"):
        Library(()).path(str(video))


def test_on_its_own_address_the_app_answers_only_its_own_page(project, tmp_path):
    edits, edit = f"projects/{project_id(project)}/edits", '{"kind": "addKeyframe", "frame": 3}'
    with Server(tmp_path) as app, httpx.Client(base_url=app.address) as web:

        def post(kind="application/json", **headers):
            return web.post(edits, content=edit, headers={"Content-Type": kind, **headers}).status_code

        assert (post("text/plain"), post(Host="films.example"), post(Origin="http://localhost:1")) == (422, 400, 403)
        assert not project.read().take.keyframes
        assert post(Origin=app.address.rstrip("/")) == 200
        assert project.read().take.keyframes
        assert web.get("viewer/viewer.js").headers["Cache-Control"] == "no-cache"  # or it would outlast an upgrade


@pytest.mark.parametrize("typed", ["~no-such-user/film.mp4", "film\0.mp4"])
def test_an_odd_path_gets_a_clear_error(typed):
    with pytest.raises(UserError, match=r"does not exist|not a path"):
        open_path(Library().path(typed))
