"""Training the large engines, on their tiny checkpoints."""

import json
import logging
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from checkpoints import CPU, make_checkpoint, make_dcvsr, make_stablevsr
from films import numbered_frames, read_folder, save_folder
from safetensors.torch import load_file

import sparkui
from engines.cogvideox.course import pick_keyframes
from engines.courses import COURSES
from engines.imaging.pixels import Size
from engines.runtime.adapters import TENSORS, read_adapter
from engines.runtime.hardware import GB
from engines.training.descent import descend
from sparkui import UserError
from sparkui.common.progress import quiet
from sparkui.export.record import record_file
from sparkui.models.engines import named_model
from sparkui.models.user_models import adopt_tried_weights
from sparkui.training import plan as planning
from sparkui.training.curating import curate
from sparkui.training.material import Footage
from sparkui.training.request import TrainingRequest

MAKERS = {
    "sparkvsr": partial(make_checkpoint, engine="sparkvsr"),
    "dove": partial(make_checkpoint, engine="dove"),
    "dcvsr": make_dcvsr,
    "stablevsr": make_stablevsr,
}
OPTIONS = {"dcvsr": {"steps": 1, "strength": 0}, "stablevsr": {"steps": 1, "flow": "dis"}}


def small(engine, base):
    frames = {"frames": 2} if engine == "dcvsr" else {"frames": 9}
    return {"model": str(base), "crop": "64x64", "options": OPTIONS.get(engine, {}), **frames}


def restored(engine, tmp_path, name, **model):
    source = tmp_path / "source"
    source = source if source.exists() else save_folder(source, numbered_frames(2)[:, :16, :16])
    settings = {"engine": engine, "scale": 4, "options": OPTIONS.get(engine, {}), **model}
    return read_folder(sparkui.restore(source, f"{tmp_path / name}/", **settings))


def lesson_of(engine, base, good, **request):
    plan = planning.plan_training(COURSES[engine], TrainingRequest(**small(engine, base) | request), CPU)
    torch.manual_seed(0)
    footage = Footage(list(curate(good, plan.crop, plan.crop, quiet)), plan.crop, plan.course.degradation)
    return plan, plan.course.load(plan.setup), footage


@pytest.mark.parametrize(
    ("engine", "stage"),
    [
        ("sparkvsr", "latents"),
        ("sparkvsr", "pixels"),
        ("dove", "latents"),
        ("dove", "pixels"),
        ("dcvsr", "denoising"),
        ("stablevsr", "denoising"),
    ],
)
def test_the_loss_falls(engine, stage, good, tmp_path, request):
    if stage == "pixels":
        request.getfixturevalue("with_dists")
    plan, lesson, footage = lesson_of(engine, MAKERS[engine](tmp_path / "base"), good, stages=stage)
    pair, losses = footage.pair(plan.stages[0].frames, np.random.default_rng(0)), []
    for _ in range(10):
        torch.manual_seed(0)  # the same noise every time
        (loss := lesson.loss(plan.stages[0], [pair], np.random.default_rng(1))).backward()
        descend(lesson.optimizers, 2e-3)
        losses.append(loss.item())
    assert losses[-1] < 0.98 * losses[0]


@pytest.mark.parametrize("engine", MAKERS)
def test_restoring_uses_what_was_learned_and_an_untrained_adapter_changes_nothing(engine, good, tmp_path):
    base = MAKERS[engine](tmp_path / "base")
    _, lesson, _ = lesson_of(engine, base, good)
    (tmp_path / "untrained").mkdir()
    lesson.save(tmp_path / "untrained")
    outcome = sparkui.train(engine, good, tmp_path / "trained", steps=2, rate=50, **small(engine, base))
    assert outcome.after != outcome.before
    plain, untrained, trained = (
        restored(engine, tmp_path, f"of-{name}", model=tmp_path / name) for name in ("base", "untrained", "trained")
    )
    assert np.array_equal(plain, untrained)
    assert not np.array_equal(plain, trained)
    recorded = json.loads(record_file(tmp_path / "of-trained").read_text())["weights"][engine]
    assert {TENSORS, "vae/config.json"} <= recorded.keys()
    adopt_tried_weights(named_model("lite"), tmp_path / "trained")  # the folder says which engine it is for
    assert np.array_equal(restored(engine, tmp_path, "installed"), trained)


@pytest.mark.parametrize("rank", [4, 0])
def test_an_adapter_restores_as_it_was_trained_and_can_be_trained_further(rank, good, tmp_path):
    base = MAKERS["dove"](tmp_path / "base")
    plan, lesson, footage = lesson_of("dove", base, good, rank=rank)
    judged = (plan.stages[0], [footage.pair(9, np.random.default_rng(0))], np.random.default_rng(0))
    lesson.loss(*judged).backward()
    descend(lesson.optimizers, 0.01)
    (adapter := tmp_path / "adapter").mkdir()
    lesson.save(adapter)
    assert any("lora_B" in name for name in load_file(adapter / TENSORS)) == bool(rank)
    learned, (_, further, _) = lesson.loss(*judged).item(), lesson_of("dove", adapter, good)
    assert further.loss(*judged).item() == pytest.approx(learned)
    _, merged, _ = lesson_of("dove", base, good, rank=0)
    weights = dict(merged.network.named_parameters())
    adapted = read_adapter(adapter, {name: each.shape for name, each in weights.items()})
    merged.network.load_state_dict({name: adapted(name, each.detach()) for name, each in weights.items()})
    assert merged.loss(*judged).item() == pytest.approx(learned, rel=1e-4)
    with pytest.raises(UserError, match="does not fit"):
        read_adapter(adapter, {})
    base.rename(tmp_path / "moved")
    with pytest.raises(UserError, match="which is gone"):
        restored("dove", tmp_path, "result", model=adapter)


def test_both_stages_run_with_dists_and_are_judged_by_it(good, tmp_path, with_dists):
    outcome = sparkui.train(
        "sparkvsr", good, tmp_path / "out", steps=4, **small("sparkvsr", MAKERS["sparkvsr"](tmp_path / "base"))
    )
    assert outcome.steps == {"latents": 3, "pixels": 1}
    assert outcome.is_worse == (outcome.after["dists"] > outcome.before["dists"])


def test_a_plan_says_what_it_leaves_out_and_refuses_what_cannot_run(good, tmp_path, caplog, monkeypatch):
    request = small("dove", MAKERS["dove"](tmp_path / "base"))
    with caplog.at_level(logging.INFO, "sparkui"):
        assert sparkui.train("dove", good, tmp_path / "out", plan=True, **request) is None
    for words in ("pixels is left out, because it needs DISTS", "GB on the CPU", "2,000 steps", "will take about"):
        assert words in caplog.text
    assert not list(tmp_path.glob("out*"))
    with pytest.raises(UserError, match="models get perceptual"):
        sparkui.train("dove", good, tmp_path / "out", stages="pixels", **request)
    with pytest.raises(UserError, match="will not fit"):
        planning.plan_training(COURSES["dove"], TrainingRequest(**request), replace(CPU, memory=2**16))
    monkeypatch.setattr(planning, "can_make_lora", lambda: False)
    with pytest.raises(UserError, match="pip install peft"):
        sparkui.train("dove", good, tmp_path / "out", **request)


@pytest.mark.parametrize("engine", MAKERS)
def test_the_usual_run_is_planned_to_fit_a_24_gb_card(engine, tmp_path, monkeypatch):
    course, base = COURSES[engine], MAKERS[engine](tmp_path / "base")
    monkeypatch.setattr(planning, "_count", lambda file: course.bulk.weights * (file.parent.name == "scheduler"))
    card = replace(CPU, device="cuda", dtype="bfloat16", memory=23 * GB)
    plan = planning.plan_training(course, TrainingRequest(model=str(base), options=OPTIONS.get(engine, {})), card)
    assert plan.crop == {"dcvsr": Size(512, 512), "stablevsr": Size(256, 256)}.get(engine, Size(640, 320))


def test_keyframes_are_spread_evenly_and_dropped_from_one_clip_in_ten():
    random = np.random.default_rng(0)
    picks = [pick_keyframes(33, random) for _ in range(1000)]
    assert 70 < picks.count([]) < 130
    assert {len(each) for each in picks} == set(range(10))
    assert [0] in picks
    assert [0, 10, 21, 32] in picks
    assert pick_keyframes(1, random) == []
