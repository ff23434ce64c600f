"""The pictures that the page fetches."""

from fastapi import FastAPI
from starlette.testclient import TestClient

from sparkui.web.library import Library, project_id
from sparkui.web.routes import build_routes
from sparkui.workbench.opening import open_path


def test_a_thumbnail_past_the_end_is_empty_and_no_error(video):
    client, project = TestClient(FastAPI(routes=build_routes(Library()))), project_id(open_path(video))
    replies = [client.get(f"/projects/{project}/thumbnails/{frame}.jpeg") for frame in (11, 12)]
    assert [reply.status_code for reply in replies] == [200, 204]
