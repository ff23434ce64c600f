"""The authors' results on this machine's best device, in each way that a plan can hold the networks."""

from dataclasses import replace

import numpy as np
import pytest
from checkpoints import PARITY, make_checkpoint

from engines.cogvideox.inference import restore
from engines.cogvideox.networks import Networks, open_checkpoint
from engines.cogvideox.planner import plan_memory
from engines.cogvideox.variant import SPARKVSR, CogVideoXOptions
from engines.contract import EngineConfig, Request, no_cache
from engines.imaging.pixels import Size
from engines.runtime.hardware import measure


@pytest.fixture(scope="module")
def hardware():
    return measure()


@pytest.fixture
def run(hardware, tmp_path):
    folder, case = make_checkpoint(tmp_path, "sparkvsr"), np.load(PARITY / "sparkvsr/two_keyframes_g1.5.npz")
    frames, keyframes = (list(case[name] / np.float32(255)) for name in ("frames", "keyframes"))
    request = Request(frames, dict(zip(case["keyframe_indices"].tolist(), keyframes, strict=True)), 4, 1.5)

    def errors(dtype, **changes):
        setup = EngineConfig(folder, CogVideoXOptions(), Size.of(frames[0]), 4, dtype, raw=True, hardware=hardware)
        networks = Networks(open_checkpoint(folder, no_cache), replace(plan_memory(SPARKVSR, setup), **changes))
        return np.stack(list(restore(networks, SPARKVSR, request))) - case["expected"] / 65535

    return errors


def test_float32_gives_what_the_authors_code_gives(run):
    assert np.abs(run("float32")).max() <= 0.001


@pytest.mark.parametrize(("storage", "tolerance"), [("bfloat16", 0.01), ("float8_e4m3fn", 0.02)])
def test_narrow_weights_come_close(storage, tolerance, run, hardware):
    if hardware.device == "mps" and storage == "float8_e4m3fn":
        pytest.skip("MPS has no 8-bit floats")
    assert np.abs(run("bfloat16", storage=storage)).mean() < tolerance


@pytest.mark.parametrize("storage", ["bfloat16", "float8_e4m3fn"])
def test_offloading_changes_no_pixel(storage, run, hardware):
    if hardware.device != "cuda":
        pytest.skip("offloading needs a GPU with memory of its own")
    assert np.array_equal(run("bfloat16", storage=storage, offload=True), run("bfloat16", storage=storage))


def test_the_offloading_hooks_run_on_any_device(run):
    assert np.abs(run("float32", offload=True)).max() <= 0.001
