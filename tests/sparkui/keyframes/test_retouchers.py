"""DDColor and GFPGAN, on their real architectures with random weights. A stand-in finds the faces."""

import json

import numpy as np
import pytest
import torch
from films import colorfulness, gray, pan, read_folder, save_folder
from skimage import data
from spandrel.architectures.GFPGAN import GFPGAN

from engines.imaging.pixels import Size, blur
from engines.upscalers import colorizer, faces
from sparkui import UserError, restore
from sparkui.common.progress import quiet
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import RestoreKeyframes
from sparkui.models.weights import models_folder
from sparkui.workbench.opening import open_path
from sparkui.workbench.snapshot import read_snapshot
from sparkui.workbench.working_picture import working_picture

FILM = gray(pan(data.astronaut(), 5))
FACE = faces.LANDMARKS / 4 + (20, -20)


def save_weights(name, file, tensors):
    (folder := models_folder() / name).mkdir(parents=True)
    torch.save(tensors, folder / file)
    return folder


def test_a_colorized_keyframe_is_the_users_and_colors_its_shot(tmp_path, monkeypatch):
    monkeypatch.setattr(colorizer, "SIDE", 64)
    torch.manual_seed(0)
    tensors = (
        colorizer.architecture()
        .DDColor(encoder_name="convnext-t", num_output_channels=2, last_norm="Spectral", num_queries=8, dec_layers=3)
        .state_dict()
    )
    tensors["refine_net.0.0.bias"] += 15  # a warm cast
    save_weights("ddcolor", colorizer.FILE, {"params": tensors})
    film = save_folder(tmp_path / "reel", FILM)
    assert min(map(colorfulness, read_folder(restore(film, tmp_path / "out", scale=1, colorize=True)))) > 10
    record = json.loads((tmp_path / "out.sparkui.json").read_text())
    assert "ddcolor" in record["weights"]
    assert [each["retouchers"] for each in record["shots"][0]["keyframes"].values()] == [{"ddcolor": 1}]

    time = read_snapshot(project := open_path(film)).film.time(2)
    perform(project, RestoreKeyframes(take=project.read().take, times=[time], colorize=True), quiet)
    project.edit_take("edit", lambda take: take.reset_upscaled().user_made_only())
    assert colorfulness(working_picture(read_snapshot(project), 2)) > 10


def test_faces_are_drawn_again_by_their_strength_and_stay_gray(tmp_path, monkeypatch):
    torch.manual_seed(0)
    folder = save_weights("gfpgan", faces.RESTORER.name, {"params_ema": GFPGAN().state_dict()})
    (folder / faces.DETECTOR.name).write_bytes(b"not a network")
    film, options = save_folder(tmp_path / "reel", FILM[:1]), {"scale": 2, "keyframes": [0]}
    with pytest.raises(UserError, match="does not hold YuNet"):
        restore(film, tmp_path / "out", faces=1, **options)
    monkeypatch.setattr(faces, "find_faces", lambda *_: [FACE])
    none, half, full = (read_folder(restore(film, tmp_path / f"{n}", faces=n / 2, **options))[0] for n in range(3))
    assert np.abs(full.astype(int) - none)[30:70, 65:105].mean() > 3
    assert np.array_equal(full[:, 140:], none[:, 140:])
    assert np.abs(half - (none / 2 + full / 2)).max() <= 1
    assert colorfulness(full) == 0
    assert "gfpgan" in json.loads((tmp_path / "2.sparkui.json").read_text())["weights"]


def test_a_tilted_face_is_given_upright_and_put_back_in_place():
    picture, turn = data.astronaut().astype(np.float32) / 255, np.array([[0.8, -0.6], [0.6, 0.8]])
    landmarks, portraits = (faces.LANDMARKS - 256) @ turn.T / 2 + 250, []
    marked = blur(picture, 3)
    for x, y in landmarks.round().astype(int):
        marked[y - 1 : y + 2, x - 1 : x + 2] = (0, 1, 0)

    def darken_green(portrait):
        portraits.append(portrait)
        return portrait * (portrait[..., 1:2] - portrait[..., :1] < 0.5)

    result = faces.redraw_face(marked, landmarks, darken_green)
    assert Size.of(portraits[0]) == (512, 512)
    assert all(portraits[0][y, x, 1] > 0.9 for x, y in faces.LANDMARKS.astype(int))
    assert all(result[y, x, 1] < 0.4 for x, y in landmarks.round().astype(int))
    assert faces.redraw_face(marked, landmarks / 10, pytest.fail) is marked


@pytest.mark.parametrize(("options", "name"), [({"colorize": True}, "ddcolor"), ({"faces": 0.5}, "gfpgan")])
def test_missing_weights_are_named_before_any_work(options, name, video, tmp_path):
    with pytest.raises(UserError, match=f"sparkui models get {name}"):
        restore(video, tmp_path / "out.mp4", progress=pytest.fail, **options)
