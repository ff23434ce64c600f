"""The training command, on the CPU or whatever GPU there is."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from films import pan, save_picture, save_video
from safetensors.torch import load_file
from skimage import data
from train import FILES, plan_lesson
from training.optimizer import Optimizer
from training.pool import Pool
from training.textures import at_all_sizes

ROOT = Path(__file__).parents[2]


def train(*arguments):
    command = [sys.executable, ROOT / "scripts/train.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def shapes(folder):
    return {
        file.relative_to(folder): {name: (tensor.shape, tensor.dtype) for name, tensor in load_file(file).items()}
        for file in folder.rglob("*.safetensors")
    }


def test_a_picture_and_a_clip_give_weights_like_the_bundled_ones(tmp_path):
    save_picture(tmp_path / "still.png", data.astronaut())
    save_video(tmp_path / "clip.mp4", pan(data.coffee(), 3, scale=4))
    done = train(tmp_path, tmp_path / "weights", "--minutes=0.005", "--examples=1")
    assert done.returncode == 0, done.stderr
    assert shapes(tmp_path / "weights") == shapes(ROOT / "engines")


@pytest.mark.parametrize("name", FILES)
def test_the_loss_falls(name):
    torch.manual_seed(0)
    lesson = plan_lesson(name, ROOT / "engines", 1)
    made = list(next(lesson.make([at_all_sizes(data.astronaut())], np.random.default_rng(0))))
    pool, optimizer = (
        Pool(iter([[torch.from_numpy(each) for each in made]]), 1, torch.device("cpu")),
        Optimizer(lesson.network),
    )

    def loss():
        torch.manual_seed(1)  # the same pieces every time
        return lesson.judge(pool)[0]

    before = loss().item()
    for _ in range(12):
        optimizer.step(loss(), lesson.rate)
    assert loss().item() < 0.98 * before


def test_resuming_one_network_goes_on_from_its_weights_and_leaves_the_others(tmp_path):
    for name, picture in {"one": data.astronaut(), "other": data.coffee()}.items():
        save_picture(tmp_path / f"{name}.png", picture)
    for file in FILES.values():
        (tmp_path / "weights" / file).parent.mkdir(parents=True)
        shutil.copyfile(ROOT / "engines" / file, tmp_path / "weights" / file)
    done = train(tmp_path, tmp_path / "weights", "--only=upscaler", "--resume", "--minutes=0.005", "--examples=1")
    assert done.returncode == 0, done.stderr
    for name, file in FILES.items():
        old, new = (load_file(folder / file) for folder in (ROOT / "engines", tmp_path / "weights"))
        change = max((new[key] - old[key]).abs().max() for key in old)
        assert 0 < change < 0.01 if name == "upscaler" else change == 0


def test_an_empty_folder_is_refused(tmp_path):
    done = train(tmp_path, tmp_path / "weights")
    assert done.returncode != 0
    assert "Name a folder of sharp pictures or clips" in done.stderr
