"""The training command, on the CPU or whatever GPU there is."""

import subprocess
import sys
from pathlib import Path

from films import pan, save_picture, save_video
from safetensors.torch import load_file
from skimage import data

ROOT = Path(__file__).parent.parent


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


def test_an_empty_folder_is_refused(tmp_path):
    done = train(tmp_path, tmp_path / "weights")
    assert done.returncode != 0
    assert "Name a folder of sharp pictures or clips" in done.stderr
