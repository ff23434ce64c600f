"""DC-VSR and StableVSR on whole films, with tiny random checkpoints."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from checkpoints import CPU, make_dcvsr, make_stablevsr
from films import numbered_frames, psnr, read_folder, save_folder
from torchvision.models.optical_flow import raft_large

from engines import stablevsr
from engines.contract import EngineConfig, Hardware
from engines.imaging.pixels import Size, resize
from engines.registry import ENGINES
from engines.runtime import hardware
from engines.runtime.hardware import GB
from sparkui import UserError, restore
from sparkui.common.progress import quiet
from sparkui.diagnostics.weights_check import check_weights
from sparkui.models.engines import list_models, resolve_engine
from sparkui.models.weights import adopt_weights, models_folder
from sparkui.project.settings import Settings

OPTIONS = {"dcvsr": {"steps": 2}, "stablevsr": {"steps": 2, "flow": "dis"}}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weights")
    return {"dcvsr": make_dcvsr(folder / "dcvsr"), "stablevsr": make_stablevsr(folder / "stablevsr")}


@pytest.fixture
def run(folders, tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "measure", lambda _: CPU)

    def run(engine, count=3, size=(21, 14), options=None, **settings):
        film = tmp_path / f"{count} of {size}"
        if not film.exists():
            save_folder(film, numbered_frames(count)[:, 10 : 10 + size[1], : size[0]])
        chosen = {"model": folders[engine], "options": OPTIONS[engine] | (options or {}), "overwrite": True, "scale": 2}
        return read_folder(restore(film, tmp_path / "out", engine=engine, **chosen | settings))

    return run


@pytest.mark.parametrize("engine", OPTIONS)
def test_the_same_seed_gives_the_same_frames_and_progress_counts_steps(engine, run, home):
    reports = []
    first = run(engine, seed=5, progress=reports.append)
    assert first.shape == (3, 28, 42, 3)
    rendering = [each for each in reports if each.stage == "Rendering"]
    assert "3 frames to render: about" in rendering[0].estimate
    assert {"shot 1 of 1, step 1 of 2", "shot 1 of 1, step 2 of 2"} <= {each.detail for each in rendering}
    assert rendering[-1].done == rendering[-1].total
    shutil.rmtree(home)
    assert np.array_equal(run(engine, seed=5), first)
    assert not np.array_equal(run(engine, seed=123456), first)


@pytest.mark.parametrize("engine", OPTIONS)
def test_a_render_can_be_stopped_between_steps(engine, run, home):
    def stopping(progress):
        assert "step 2" not in progress.detail
        if "step 1" in progress.detail:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(engine, progress=stopping)
    assert not list(home.glob("cache/*/segments/*"))


@pytest.mark.parametrize(("engine", "count"), [("dcvsr", 44), ("stablevsr", 26)])
def test_a_long_shot_goes_in_windows(engine, count, run, home):
    assert run(engine, count, (8, 8), {"steps": 1}, scale=1, dtype="bfloat16").shape == (count, 8, 8, 3)
    assert len(list(home.glob("cache/*/segments/*"))) == 2


def test_stablevsr_at_another_scale_and_in_tiles_is_nearly_its_own_result(run, monkeypatch, home):
    whole = run("stablevsr", 2, (96, 16), scale=4)
    assert psnr(run("stablevsr", 2, (96, 16), scale=3)[0], resize(whole[0], Size(288, 48))) > 30
    shutil.rmtree(home)
    monkeypatch.setattr(stablevsr.config, "FOOTPRINT", replace(stablevsr.config.FOOTPRINT, most_cells=20 * 4))
    assert psnr(whole[::-1], whole) + 6 < psnr(run("stablevsr", 2, (96, 16), scale=4), whole) < 60


def test_raft_is_listed_asked_for_and_used(run):
    assert "raft" in list_models()
    with pytest.raises(UserError, match=r"models get raft.*flow=dis"):
        run("stablevsr", options={"flow": "raft"})
    (models_folder() / "raft").mkdir(parents=True)
    torch.save(raft_large().state_dict(), models_folder() / "raft/raft_large.pth")
    assert not np.array_equal(run("stablevsr", 2, options={"flow": "raft"}), run("stablevsr", 2))


def test_another_engines_weights_are_refused(run, folders):
    with pytest.raises(UserError, match=r"DC-VSR has no weights.*image_encoder"):
        run("dcvsr", model=folders["stablevsr"])


@pytest.mark.parametrize("name", OPTIONS)
def test_less_memory_gives_smaller_tiles_and_then_a_refusal(name):
    def fit(memory):
        engine, card = ENGINES[name], Hardware("cuda", memory * GB, 32 * GB, "bfloat16", 1e14, 2e13)
        return engine.plan_hardware(EngineConfig(Path("absent"), engine.options(), Size(360, 270), 4, hardware=card))

    assert (fit(80).summary != fit(11 if name == "dcvsr" else 2.5).summary, fit(80).key) == (True, "bfloat16")
    with pytest.raises(UserError, match="does not fit"):
        fit(1)


def test_checking_dcvsr_finds_the_conventions_that_work_and_remembers_them(folders, monkeypatch):
    def load(setup):
        options = setup.options
        wrong = (options.source_scale != "0.18215") + (options.time_ids != "6,127,0") + (options.embedding != "frame")
        return lambda request: (resize(frame, setup.size.times(4)) - 0.05 * wrong for frame in request.frames)

    def chosen(**options):
        return resolve_engine(Settings(engine="dcvsr", options={"dcvsr": options}), Size(8, 8))

    monkeypatch.setitem(ENGINES, "dcvsr", replace(ENGINES["dcvsr"], load=load))
    monkeypatch.setattr(hardware, "measure", lambda _: CPU)
    adopt_weights(ENGINES["dcvsr"], folders["dcvsr"])
    before = chosen()
    assert "uncalibrated" in before.summary
    assert "source_scale=0.18215, embedding=frame, time_ids=6,127,0." in check_weights(ENGINES["dcvsr"], quiet)
    assert ("uncalibrated" in chosen().summary, chosen().key != before.key) == (False, True)
    assert [chosen(source_scale=each).engine_config.options.source_scale for each in ("auto", "1")] == ["0.18215", "1"]
