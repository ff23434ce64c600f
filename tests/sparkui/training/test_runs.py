"""Whole runs of `sparkui train` with our own small networks."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from checkpoints import CPU, make_checkpoint
from films import read_folder, save_picture
from safetensors.torch import load_file
from skimage import data

import sparkui
from engines.courses import COURSES
from engines.runtime.adapters import TENSORS
from engines.training import loop
from engines.training.descent import descend
from sparkui import UserError
from sparkui.common.progress import quiet
from sparkui.models.engines import named_model
from sparkui.models.user_models import added_files, adopt_tried_weights, forget_model
from sparkui.models.weights import describe_weights
from sparkui.training import judging
from sparkui.training.curating import curate
from sparkui.training.material import Footage
from sparkui.training.plan import plan_training
from sparkui.training.request import TrainingRequest

SPARKUI = Path(sys.executable).with_name("sparkui")
SMALL = {"crop": "64x64", "frames": 3}


@pytest.fixture(autouse=True)
def few_examples(monkeypatch):
    monkeypatch.setattr(loop, "FIRST_EXAMPLES", 2)
    monkeypatch.setattr(loop, "TRIAL_EXAMPLES", 0.01)
    monkeypatch.setattr(judging, "SMALL_COUNT", 2)


def restored(video, tmp_path, name, **settings):
    return read_folder(sparkui.restore(video, f"{tmp_path / name}/", engine="lite", scale=2, **settings))


def same_weights(one, other, within=0):
    return all(
        torch.allclose(tensor, load_file(other)[name], rtol=0, atol=within) for name, tensor in load_file(one).items()
    )


@pytest.mark.parametrize(
    ("name", "stage"),
    [("lite", "pixels"), ("bundled", "pixels"), ("fusion", "pixels"), ("bundled", "look")],
)
def test_the_loss_falls_from_nothing(name, stage, good, request):
    if stage == "look":
        request.getfixturevalue("with_dists")
    plan = plan_training(COURSES[name], TrainingRequest(fresh=True, stages=stage, **SMALL), CPU)
    torch.manual_seed(0)
    footage = Footage(list(curate(good, plan.crop, plan.crop, quiet)), plan.crop, "scan", ["grain"])
    lesson, losses = plan.course.load(plan.setup), []
    examples = [lesson.make(plan.stages[0], footage, np.random.default_rng(0))]
    for _ in range(12):
        torch.manual_seed(0)
        (loss := lesson.loss(plan.stages[0], examples, np.random.default_rng(0))).backward()
        descend(lesson.optimizers, plan.stages[0].rate)
        losses.append(loss.item())
    assert losses[-1] < 0.99 * losses[0]


def test_lite_takes_its_result_by_name_or_from_models_and_a_worse_one_is_called_so(good, video, tmp_path):
    outcome = sparkui.train("lite", good, out := tmp_path / "out", steps=3, rate=30, **SMALL)
    assert outcome.after["psnr"] < outcome.before["psnr"]
    assert "worse than the weights it started from" in str(outcome)
    assert sorted(each.name for each in out.rglob("*")) == [
        "1.png",
        "2.png",
        "blind.safetensors",
        "samples",
        "training.json",
    ]
    assert [clip["use"] for clip in json.loads((out / "training.json").read_text())["footage"]] == [
        "learned",
        "held out",
    ]
    plain, named = restored(video, tmp_path, "plain"), restored(video, tmp_path, "named", model=out)
    assert not np.array_equal(plain, named)
    assert "worse" in adopt_tried_weights(named_model("dove"), out)
    assert "worse" in describe_weights(named_model("lite"))
    assert np.array_equal(restored(video, tmp_path, "adopted"), named)
    forget_model("lite")
    assert np.array_equal(restored(video, tmp_path, "forgotten"), plain)
    with pytest.raises(UserError, match="exists already"):
        sparkui.train("lite", good, out, steps=1)


def test_photographs_teach_the_upscaler_which_joins_the_others(video, tmp_path):
    (folder := tmp_path / "photographs").mkdir()
    for name in ("astronaut", "coffee"):
        save_picture(folder / f"{name}.png", getattr(data, name)())
    sparkui.train("bundled", folder, out := tmp_path / "my reels", steps=2, **SMALL)
    assert not np.array_equal(restored(video, tmp_path, "plain"), restored(video, tmp_path, "own", upscaler=out))
    adopt_tried_weights(named_model("lite"), out)
    assert added_files() == ["my reels.safetensors"]


def test_a_trained_fusion_network_carries_keyframes(good, video, tmp_path):
    sparkui.train("fusion", good, out := tmp_path / "out", steps=2, rate=10, **SMALL)
    own = {
        "keyframes": "none",
        "references": {0: save_picture(tmp_path / "own.png", restored(video, tmp_path, "first")[0] // 2)},
    }
    assert not np.array_equal(
        restored(video, tmp_path, "plain", **own), restored(video, tmp_path, "own", model=out, **own)
    )
    assert np.array_equal(
        restored(video, tmp_path, "blind", guidance=0), restored(video, tmp_path, "too", guidance=0, model=out)
    )


def test_a_run_that_is_killed_and_continued_ends_with_the_same_weights(good, tmp_path):
    def command(output, steps=60):
        return [
            SPARKUI,
            "train",
            "lite",
            good,
            "-o",
            tmp_path / output,
            f"--steps={steps}",
            "--crop=64x64",
            "--frames=3",
        ]

    with subprocess.Popen(command("killed"), stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "killed.unfinished/state.pt").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "killed").exists()
    with pytest.raises(UserError, match="holds unfinished work with other footage, weights or options"):
        sparkui.train("lite", good, tmp_path / "killed", steps=5, **SMALL)
    assert (
        "Going on from step 1." in subprocess.run(command("killed"), capture_output=True, text=True, check=True).stderr
    )
    subprocess.run(command("whole"), capture_output=True, check=True)
    assert same_weights(tmp_path / "killed/blind.safetensors", tmp_path / "whole/blind.safetensors")
    assert not (tmp_path / "killed.unfinished").exists()


def test_a_run_that_stops_after_its_first_examples_have_gone_goes_on_the_same(good, tmp_path, monkeypatch):
    monkeypatch.setattr("engines.training.enlarging.HELD", 3)
    monkeypatch.setattr("sparkui.training.workshop.Workshop.is_save_due", True)

    def stop(progress):
        if progress.stage == "Learning pixels" and progress.done == 27:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sparkui.train("lite", good, tmp_path / "stopped", steps=36, batch=2, progress=stop, **SMALL)
    for output in ("stopped", "whole"):
        sparkui.train("lite", good, tmp_path / output, steps=36, batch=2, **SMALL)
    assert same_weights(tmp_path / "stopped/blind.safetensors", tmp_path / "whole/blind.safetensors")


@pytest.mark.skipif(sys.platform != "linux", reason="the loopback interface has another name")
def test_two_processes_learn_what_one_learns_from_both_their_batches(good, tmp_path):
    base = make_checkpoint(tmp_path / "base", "dove")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shared = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
    command = [
        SPARKUI,
        "train",
        "dove",
        good,
        "-o",
        tmp_path / "two",
        "--model",
        base,
        "--steps=3",
        "--crop=64x64",
        "--frames=9",
    ]
    processes = [
        subprocess.Popen(command, env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank}) for rank in "01"
    ]
    assert [process.wait(300) for process in processes] == [0, 0]
    for batch in (1, 2):
        sparkui.train("dove", good, tmp_path / str(batch), model=base, steps=3, batch=batch, crop="64x64", frames=9)
    assert same_weights(tmp_path / "two" / TENSORS, tmp_path / "2" / TENSORS, within=1e-5)
    assert not same_weights(tmp_path / "two" / TENSORS, tmp_path / "1" / TENSORS, within=1e-5)


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"engine": "topaz"}, "nothing to train named topaz"),
        ({"footage": "absent.mp4"}, "does not exist"),
        ({"wear": "rust"}, "wear cannot be rust"),
        ({"crop": "100x64"}, "multiple of 64"),
        ({"steps": 5, "minutes": 1}, "not both"),
        ({"stages": "latents"}, "no stage named latents"),
        ({"rank": 8}, "learns whole"),
        ({"model": "absent"}, "neither a folder"),
        ({"engine": "dove"}, "DOVE has no weights"),
    ],
)
def test_a_bad_request_is_refused_with_nothing_written(asked, words, good, tmp_path):
    with pytest.raises(UserError, match=words):
        sparkui.train(**{"engine": "lite", "footage": good, "output": tmp_path / "out"} | asked)
    assert not list(tmp_path.glob("out*"))


def test_unreadable_or_scant_footage_is_refused_with_its_cause(good, video, tmp_path):
    (broken := tmp_path / "broken.mp4").write_text("no film")
    with pytest.raises(UserError, match=r"broken\.mp4"):
        sparkui.train("lite", [good, broken], tmp_path / "out")
    with pytest.raises(UserError, match=r"too little footage.*Left out as small: 1 clip of 12 frames"):
        sparkui.train("lite", video, tmp_path / "out")
    assert not list(tmp_path.glob("out*"))
