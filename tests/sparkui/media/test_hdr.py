"""HDR is tone-mapped for the screen and for SDR models, and its export stays HDR."""

import io
from dataclasses import replace

import numpy as np
import pytest
from checkpoints import CPU, make_checkpoint
from fastapi import FastAPI
from films import pan, read_video, save_video
from PIL import Image
from skimage import data
from starlette.testclient import TestClient

from engines.registry import ENGINES, UPSCALERS
from engines.runtime import hardware
from sparkui import restore
from sparkui.media import open_source
from sparkui.media.hdr import expand, tone_map
from sparkui.media.pictures import to_levels
from sparkui.media.source import HLG, PQ, ColorTags
from sparkui.project.keyframes import Stroke
from sparkui.web.library import Library, project_id
from sparkui.web.routes import build_routes
from sparkui.workbench.opening import open_path
from sparkui.workbench.retouching import add_stroke
from sparkui.workbench.round_trip import import_pictures
from sparkui.workbench.snapshot import read_snapshot

SCENE = pan(data.astronaut(), 3) / np.float32(255)


@pytest.fixture(params=[PQ, HLG])
def tags(request):
    return ColorTags(9, request.param)


@pytest.fixture
def film(tags, tmp_path):
    """With a highlight and a green that SDR cannot hold."""
    signal = np.stack([expand(frame, tags) for frame in SCENE])
    signal[:, :4, :8], signal[:, :4, 8:16] = 0.95, (0, 0.6, 0)
    return save_video(
        tmp_path / "hdr.mkv", to_levels(signal, deep=True), "ffv1", pixels="gbrp16le", transfer=tags.transfer
    )


def test_expanding_undoes_tone_mapping(tags):
    assert np.abs(tone_map(expand(SCENE[0], tags), tags) - SCENE[0]).max() < 2 / 255


def test_the_viewer_and_an_editor_get_it_tone_mapped_and_paint_has_the_color_chosen(film, tmp_path):
    project, client = open_path(film), TestClient(FastAPI(routes=build_routes(Library())))
    project.edit_take("edit", lambda take: take.with_settings(scale=1))

    def get(path):
        return client.get(f"/projects/{project_id(project)}/{path}").content

    def error(path):
        return np.abs(np.asarray(Image.open(io.BytesIO(get(path)))) - 255 * SCENE[1])[8:].mean()

    assert max(map(error, ("frames/1.png?side=source", "frames/1.jpeg?side=source", "thumbnails/1.jpeg"))) < 5
    add_stroke(read_snapshot(project), 1, Stroke(brush="paint", points=[(0.5, 0.5)], size=0.1, color=(0.8, 0.2, 0.4)))
    assert Image.open(io.BytesIO(get("frames/1.png?side=keyframe"))).getpixel((48, 32)) == (204, 51, 102)
    (tmp_path / "edited.png").write_bytes(get("keyframes/1"))
    assert error("keyframes/1") < 8
    assert "1 had not changed" in import_pictures(read_snapshot(project), [tmp_path / "edited.png"], 1).text


@pytest.mark.parametrize("model", ["upscaler", "engine"])
def test_a_model_sees_sdr_and_what_it_leaves_alone_comes_back_as_it_was(model, film, tmp_path, monkeypatch):
    seen = []

    def looking(picture, _scale=1):
        seen.append(picture)
        return picture

    if model == "engine":
        engine = replace(ENGINES["dove"], load=lambda _: lambda request: map(looking, request.frames))
        monkeypatch.setitem(ENGINES, "dove", engine)
        monkeypatch.setattr(hardware, "measure", lambda _: CPU)
        options = {"engine": "dove", "model": make_checkpoint(tmp_path / "weights", "dove")}
    else:
        monkeypatch.setitem(UPSCALERS, "other", replace(UPSCALERS["bundled"], name=f"{film}", load=lambda *_: looking))
        monkeypatch.setattr("sparkui.keyframes.steps.cleaned_frame", lambda film, frame, _: film.source.frame(frame))
        options = {"upscaler": "other", "keyframes": [0, 1, 2]}
    written = restore(film, tmp_path / "out.mkv", scale=1, **options)
    assert np.abs(np.stack(seen) - SCENE)[:, 8:].max() < 3 / 255
    assert np.abs(read_video(written, "rgb48le").astype(int) - read_video(film, "rgb48le")).max() < 20
    assert open_source(written).color == open_source(film).color
