"""The choice of device and precision on real cards' properties, and what the doctor says of them."""

import builtins
import shutil
from pathlib import Path
from types import SimpleNamespace

import cards
import numpy as np
import pytest
import torch
import torchvision  # noqa: F401 - it would refuse to load beside a pretended build of torch
from checkpoints import make_checkpoint
from films import copy, numbered_frames, save_folder, save_picture
from typer.testing import CliRunner

from engines.cogvideox import planner, stages
from engines.cogvideox.variant import SPARKVSR, CogVideoXOptions
from engines.contract import EngineConfig
from engines.imaging.motion import Motion
from engines.imaging.pixels import Size
from engines.lite.blind import Blind
from engines.propagation import fusion
from engines.propagation.carry import reference_across
from engines.propagation.evidence import gather
from engines.registry import ENGINES
from engines.runtime import hardware
from engines.runtime.devices import Device, find_device
from engines.runtime.hardware import GB
from engines.runtime.nvidia import find_card
from sparkui import UserError, restore
from sparkui.cli import cli
from sparkui.export.encoding import Encoding
from sparkui.media import card_encoders
from sparkui.models.engines import find_engine
from sparkui.models.weights import adopt_weights
from sparkui.project.delivery import Delivery
from sparkui.render.renderer import Local


@pytest.fixture(autouse=True)
def unmeasured(monkeypatch):
    monkeypatch.setattr(hardware, "_speed", lambda _device, dtype: 1e13 if dtype == "float32" else 5e13)
    yield
    find_device.cache_clear()


def doctor():
    result = CliRunner().invoke(cli, ["doctor"], catch_exceptions=False)
    return result.exit_code, result.stdout


def sparkvsr_plan(**options):
    setup = EngineConfig(Path("none"), CogVideoXOptions(**options), Size(360, 270), 4, hardware=hardware.measure())
    return planner.plan_memory(SPARKVSR, setup)


@pytest.mark.parametrize(
    ("card", "cuda", "device", "own_dtype", "sparkvsr_dtype", "engine"),
    [
        ("GeForce GTX 1080", "12.6", "cuda", "float32", "float32", "sparkvsr"),
        ("GeForce GTX 1660", "13.2", "cuda", "float16", "float32", "lite"),
        ("GeForce RTX 2060", "13.2", "cuda", "float16", "float32", "lite"),
        ("GeForce RTX 2080", "13.2", "cuda", "float16", "float32", "sparkvsr"),
        ("GeForce RTX 4090", "13.2", "cuda", "bfloat16", "bfloat16", "sparkvsr"),
        ("Apple", None, "mps", "bfloat16", "bfloat16", "sparkvsr"),
    ],
)
def test_each_card_gets_a_precision_that_works(
    card, cuda, device, own_dtype, sparkvsr_dtype, engine, monkeypatch, tmp_path
):
    cards.install(monkeypatch, card, cuda)
    monkeypatch.setattr(hardware.psutil, "virtual_memory", lambda: SimpleNamespace(available=24 * GB))
    adopt_weights(ENGINES["sparkvsr"], make_checkpoint(tmp_path / "weights", "sparkvsr"))
    plan = sparkvsr_plan()
    assert (find_device().dtype, find_engine("auto")[0].name) == (own_dtype, engine)
    assert (plan.device, plan.dtype, plan.storage) == (device, sparkvsr_dtype, "bfloat16")
    status, said = doctor()
    assert status == 0
    assert card in said
    assert f"Precision  {sparkvsr_dtype}" in said


def test_a_card_without_bfloat16_is_timed_in_the_float32_that_it_will_use(monkeypatch):
    cards.install(monkeypatch, "GeForce RTX 2080")
    seconds = sparkvsr_plan().seconds
    monkeypatch.setattr(hardware, "_speed", lambda _device, dtype: 1e13 if dtype == "float32" else 5e15)
    assert sparkvsr_plan().seconds == seconds


@pytest.mark.parametrize(
    ("card", "cuda", "driver", "cause", "build"),
    [
        ("GeForce GTX 1080", "13.2", 580, "no code for its compute capability of 6.1", "cu126"),
        ("GeForce RTX 5090", "12.6", 590, "no code for its compute capability of 12.0", "auto"),
        ("GeForce RTX 4090", None, 590, "for the CPU only", "auto"),
        ("GeForce RTX 2060", "13.2", 560, "does not start on driver 560", "cu126"),
        ("GeForce RTX 5090", "13.2", 572, "Install 580 or later", "auto"),
    ],
)
def test_a_card_that_torch_cannot_use_is_left_alone_and_the_build_is_named(
    card, cuda, driver, cause, build, monkeypatch, video, tmp_path, caplog
):
    cards.install(monkeypatch, card, cuda, driver)
    status, said = doctor()
    assert (find_device().kind, status) == ("cpu", 1)
    assert cause in said
    assert f"-m uv pip install --torch-backend={build} " in said
    restore(video, tmp_path / "out.mp4", scale=1, keyframes=[0])
    assert f"not the NVIDIA {card}" in caplog.text


def test_a_card_that_nothing_can_mend_is_explained_and_is_no_fault(monkeypatch):
    cards.install(monkeypatch, "GeForce GTX 780", driver=470)
    status, said = doctor()
    assert (status, "so old a card" in said, "torch-backend" in said) == (0, True, False)


@pytest.mark.parametrize(
    ("listing", "name"),
    [
        ("Quadro P400, 6.1, 580.95.05\r\nNVIDIA RTX A4000, 8.6, 580.95.05\r\n", "NVIDIA RTX A4000"),
        ("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n", None),
    ],
)
def test_the_newest_card_in_the_drivers_list_counts(listing, name, monkeypatch):
    cards.answer_as_nvidia_smi(monkeypatch, listing)
    assert getattr(find_card(), "name", None) == name


def test_the_doctor_names_a_command_for_each_problem(monkeypatch, home):
    cards.install(monkeypatch, "none")
    status, said = doctor()
    assert (status, "Problem" in said, len(said.splitlines())) == (0, False, 8)
    (home / "models/sparkvsr").mkdir(parents=True)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    status, said = doctor()
    assert (status, said.count("Problem")) == (1, 2)
    assert all(words in said for words in ("models get sparkvsr", "1.0 GB is free", "cache --clear"))


def test_the_doctor_works_when_torch_does_not(monkeypatch):
    importing = builtins.__import__

    def broken(name, *rest, **named):
        if name == "torchvision":
            raise RuntimeError("operator torchvision::nms does not exist")
        return importing(name, *rest, **named)

    monkeypatch.setattr(builtins, "__import__", broken)
    status, said = doctor()
    assert (status, "nms does not exist" in said, "--reinstall-package=torchvision" in said) == (1, True, True)


def test_compiling_for_a_card_without_triton_is_refused(monkeypatch):
    cards.install(monkeypatch, "GeForce RTX 4090")
    monkeypatch.setattr(planner, "find_spec", lambda _: None)
    with pytest.raises(UserError, match="needs Triton"):
        sparkvsr_plan(compile=True)


def test_a_large_engine_may_take_what_is_free_on_the_card_and_no_more(monkeypatch):
    cards.install(monkeypatch, "GeForce RTX 2080")
    shares, renderer = [], Local()
    monkeypatch.setattr(torch.cuda, "set_per_process_memory_fraction", shares.append)
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda: 0)
    planned = SimpleNamespace(hardware=hardware.measure())
    resolved = SimpleNamespace(engine=SimpleNamespace(load=id), engine_config=planned)
    renderer.load(SimpleNamespace(is_large=True, load_key="any", resolved=resolved))
    renderer.release()
    assert hardware.USABLE * 7 / 8 < shares[0] < 7 / 8
    assert shares[1:] == [1]


def test_torchs_cache_is_emptied_after_every_tile(monkeypatch, tmp_path):
    emptied = []
    monkeypatch.setattr(stages, "release_cached_memory", emptied.append)
    film, model = save_folder(tmp_path / "in", numbered_frames(1)), make_checkpoint(tmp_path / "weights", "dove")
    restore(film, tmp_path / "out", engine="dove", model=model, scale=1)
    assert len(emptied) == 3


def test_lites_blind_network_keeps_all_its_work_on_its_own_device(monkeypatch):
    """The meta device refuses to mix with the CPU, as a card does."""
    frames, network = list(numbered_frames(3) / np.float32(255)), Blind().to("meta")
    monkeypatch.setattr(network.heads, "enlarge", lambda _picture, features, scale: features.device.type)
    assert list(network.enlarge(frames, Motion(frames), 2, 0.0)) == ["meta"] * 3


@pytest.mark.parametrize(
    ("found", "option", "used"), [("cuda", True, "cuda"), ("cuda", False, "cpu"), ("mps", True, "cpu")]
)
def test_lites_networks_go_to_an_nvidia_card(monkeypatch, video, tmp_path, found, option, used):
    asked = []
    monkeypatch.setattr("engines.lite.find_device", lambda: Device(found, "A card", 2**33, "bfloat16"))
    for module in ("engines.runtime.layers", "engines.propagation.fusion"):
        monkeypatch.setattr(f"{module}.ready_on", lambda device, network: asked.append(device) or network)
    keyframes = {"keyframes": "none", "references": {0: save_picture(tmp_path / "own.png", numbered_frames(1)[0])}}
    restore(video, tmp_path / "out.mp4", engine="lite", scale=1, options={"gpu": option}, **keyframes)
    assert asked == [used, used]


def test_fusion_keeps_all_its_work_on_its_own_device():
    frame = numbered_frames(1)[0] / np.float32(255)
    evidence = gather(frame, frame, [reference_across(frame, [frame, frame])])[1]
    outputs = fusion.Fusion().to("meta")([torch.from_numpy(part)[None].to("meta") for part in evidence], bold=True)
    assert [each.device.type for each in outputs] == ["meta"] * 2


def test_a_cards_encoder_is_used_if_one_opens_and_is_never_replaced_silently(monkeypatch, video):
    monkeypatch.setattr(card_encoders, "AT_QUALITY", {"missing": card_encoders.AT_QUALITY["nvenc"]})
    with pytest.raises(UserError, match="No graphics card"):
        copy(video, "none.mp4", gpu_encoder=True)
    monkeypatch.setattr(card_encoders, "_opens", lambda name: name == "hevc_missing")
    chosen = Encoding.of(".mp4 h265", Delivery(gpu_encoder=True, quality="medium")).codec
    assert (chosen.encoder, chosen.options["cq"], chosen.deep_pixel_format) == ("hevc_missing", "23", "p010le")
    assert Encoding.of(".mp4 h265", Delivery(gpu_encoder=True, bitrate=8)).codec.options["b"] == "8000000"
    with pytest.raises(UserError, match="cannot encode prores"):
        copy(video, "out.mov", gpu_encoder=True)
