"""Upscalers other than the bundled one, through real files of their architectures with random weights."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest
import spandrel
import torch
import transformers
from checkpoints import PARITY, make_pisasr
from films import colorfulness, gray, pan, psnr, read_folder, save_folder
from hub import serving
from PIL import Image
from safetensors.torch import save_file
from skimage import data
from spandrel.architectures import DAT, ESRGAN, HAT, SPAN, Compact
from typer.testing import CliRunner

from engines.contract import Download, RemoteFile
from engines.imaging.pixels import Size, resize
from engines.registry import UPSCALERS
from engines.upscalers.pisasr import inference
from engines.upscalers.pisasr.config import PisaOptions
from engines.upscalers.pisasr.networks import load_networks
from sparkui import UserError, restore
from sparkui.cli import cli
from sparkui.models.upscalers import find_upscaler, list_upscalers, resolve_upscaler
from sparkui.models.user_models import add_upscaler_file
from sparkui.models.weights import adopt_weights

FRAME = pan(data.coffee(), 1)[0, :37, :51]
PICTURE = FRAME.astype(np.float32) / 255
ARCHITECTURES = {
    "compact.pth": lambda: Compact.Compact(num_feat=8, num_conv=2, upscale=4),
    "esrgan.pt": lambda: ESRGAN.ESRGAN(num_filters=8, num_blocks=1, scale=4),
    "span.safetensors": lambda: SPAN.SPAN(num_in_ch=3, num_out_ch=3, feature_channels=8, upscale=4),
    "hat.PTH": lambda: HAT.HAT(
        embed_dim=30, depths=[1], num_heads=[2], window_size=8, upscale=4, upsampler="pixelshuffle"
    ),
    "dat.ckpt": lambda: DAT.DAT(embed_dim=32, depth=[2], num_heads=[2], split_size=[4, 8], upscale=4),
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def save_model(file, model):
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix == ".safetensors":
        save_file(model.state_dict(), file)
    else:
        torch.save({"params_ema": model.state_dict()}, file)
    return file


def compact(**settings):
    return Compact.Compact(**{"num_feat": 8, "num_conv": 2, "upscale": 4} | settings)


def directly(model, picture):
    with torch.no_grad():
        return model(torch.tensor(picture).permute(2, 0, 1)[None])[0].permute(1, 2, 0).clamp(0, 1).numpy()


@pytest.fixture
def run(tmp_path):
    def run(frame=FRAME, **options):
        source = tmp_path / "in" if (tmp_path / "in").exists() else save_folder(tmp_path / "in", [frame])
        return read_folder(restore(source, tmp_path / "out", overwrite=True, **options))[0]

    return run


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_model_file_gives_what_spandrel_gives(name, tmp_path):
    file = save_model(tmp_path / name, network := ARCHITECTURES[name]())
    model = spandrel.ModelLoader().load_from_state_dict(network.state_dict())
    assert model.architecture.id.lower() == file.stem
    assert resolve_upscaler(str(file), {}).upscale(PICTURE, 4) == pytest.approx(directly(model, PICTURE), abs=1e-4)


@pytest.mark.parametrize(("native", "channels"), [(4, 3), (2, 3), (1, 3), (2, 1)])
@pytest.mark.parametrize("scale", [1, 3, 4])
def test_any_model_gives_any_scale(native, channels, scale, tmp_path):
    model = compact(upscale=native, num_in_ch=channels, num_out_ch=channels)
    for weight in model.body[-1].parameters():
        torch.nn.init.zeros_(weight)  # which leaves the enlarged picture that the network adds to
    result = resolve_upscaler(str(save_model(tmp_path / "model.pth", model)), {}).upscale(PICTURE, scale)
    assert psnr(255 * result, 255 * resize(PICTURE, Size(51, 37).times(scale))) > 26


def test_tiles_leave_no_seam(tmp_path):
    large, model = data.coffee()[:300, :530].astype(np.float32) / 255, compact(upscale=2)
    result = resolve_upscaler(str(save_model(tmp_path / "model.pth", model)), {}).upscale(large, 2)
    assert np.abs(result - directly(model, large)).max() < 1 / 255


def test_a_dropped_file_is_listed_and_keeps_gray_film_gray(home, run, tmp_path):
    add_upscaler_file(save_model(tmp_path / "4x Old Film.pth", compact()))
    assert "4x Old Film.pth" in list_upscalers()
    assert "4x Old Film.pth: An upscaler" in CliRunner().invoke(cli, ["models"]).stdout
    by_name = run(gray(FRAME), upscaler="4x Old Film.pth")
    assert colorfulness(by_name) == 0
    assert np.array_equal(run(upscaler=tmp_path / "4x Old Film.pth"), by_name)
    assert not np.array_equal(run(), by_name)


class Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return self.file.touch, ()


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda file: torch.save({"params": Trap(file.with_name("sprung"))}, file), "not safe to load"),
        (lambda file: file.write_text("<html>Quota exceeded</html>"), "damaged"),
        (lambda file: file.write_bytes(save_model(file, compact()).read_bytes()[:900]), "damaged"),
        (lambda file: torch.save({"weight": torch.ones(3)}, file), "not a kind of upscaler"),
        (lambda file: save_model(file, compact(num_in_ch=4, num_out_ch=4)), "gray or RGB"),
        (lambda file: torch.save({name: t * torch.nan for name, t in compact().state_dict().items()}, file), "NaN"),
        (lambda file: None, "there is no file"),
    ],
)
def test_a_failed_upscaler_is_an_error(write, words, run, tmp_path):
    write(tmp_path / "model.pth")
    with pytest.raises(UserError, match=words):
        run(upscaler=tmp_path / "model.pth")
    assert not (tmp_path / "out").exists()
    assert not (tmp_path / "sprung").exists()


def test_a_downloaded_model_becomes_the_default(run, tmp_path, monkeypatch, caplog):
    content, name = save_model(tmp_path / "published.pth", compact()).read_bytes(), "realesrgan-compact"
    with caplog.at_level("INFO"):
        bundled = run()
    assert "adds no detail" in caplog.text
    with pytest.raises(UserError, match=f"models get {name}"):
        run(upscaler=name)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serving({"/release": content}) as hub:
        file = RemoteFile("realesr-general-x4v3.pth", hashlib.sha256(content).hexdigest(), f"{hub.address}/release")
        weights = replace(UPSCALERS[name].weights, download=Download("", "", (file,)))
        monkeypatch.setitem(UPSCALERS, name, replace(UPSCALERS[name], weights=weights))
        assert "Size: 5 MB. Licence: BSD" in CliRunner().invoke(cli, ["models", "get", name]).stdout
    assert find_upscaler("auto").name == name
    assert np.array_equal(run(), run(upscaler=tmp_path / "published.pth"))
    assert np.array_equal(run(upscaler="bundled"), bundled)


@pytest.mark.parametrize("pickled", [False, True])
def test_swin2sr_gives_what_transformers_gives(pickled, tmp_path):
    config = transformers.Swin2SRConfig(embed_dim=8, depths=[2], num_heads=[2], upscale=4, upsampler="nearest+conv")
    model = transformers.Swin2SRForImageSuperResolution(config).eval()
    model.save_pretrained(tmp_path / "swin")
    if pickled:
        (tmp_path / "swin/model.safetensors").unlink()
        torch.save(model.state_dict(), tmp_path / "swin/pytorch_model.bin")
    adopt_weights(UPSCALERS["swin2sr"], tmp_path / "swin")
    upscale, whole = resolve_upscaler("swin2sr", {}).upscale, PICTURE[:32, :48]
    assert upscale(whole, 4) == pytest.approx(directly(lambda given: model(given).reconstruction, whole), abs=1e-5)
    assert upscale(PICTURE[:3], 3).shape == (9, 153, 3)


@pytest.mark.parametrize(
    ("case", "options", "tiles"),
    [
        ("default", {}, ()),
        ("adjustable", {"pixel": 0.7, "semantic": 1.4, "color_fix": "wavelet"}, ()),
        ("odd_size", {}, ()),
        ("small_input", {"color_fix": "none"}, ()),
        ("tiled", {}, (8, 3)),
    ],
)
def test_pisasr_gives_its_authors_results(case, options, tiles, tmp_path):
    networks, arrays = load_networks(make_pisasr(tmp_path)), np.load(PARITY / f"pisasr/{case}.npz")
    stages, vae = {}, networks.vae
    vae.encoder.register_forward_pre_hook(lambda _, given: stages.update(resized=given[0]))
    vae.post_quant_conv.register_forward_pre_hook(lambda _, given: stages.update(restored=given[0]))
    vae.decoder.register_forward_hook(lambda *call: stages.update(decoded=call[2]))
    given = Image.fromarray(arrays["input"])
    result = inference.restore(networks, PisaOptions(**options), given, 4, inference.Sizes(64, *tiles))
    resized, restored, decoded = (stage[0].numpy() for stage in stages.values())
    assert networks.prompt[0].numpy() == pytest.approx(arrays["prompt_embeds"], abs=1e-4)
    assert np.array_equal(np.rint((resized.transpose(1, 2, 0) + 1) * 127.5), arrays["resized"])
    assert restored * 0.18215 == pytest.approx(arrays["latent"] - arrays["residual"], abs=2e-4)
    assert decoded.clip(-1, 1) == pytest.approx(arrays["decoded"], abs=5e-4)
    error = np.abs(np.asarray(result).astype(int) - arrays["output"])
    assert (error.max() <= 2, error.mean() <= 0.05) == (True, True)


def test_pisasr_runs_from_the_command_with_its_scales(run, tmp_path):
    adopt_weights(UPSCALERS["pisasr"], folder := make_pisasr(tmp_path / "pisa"))
    plain, smooth = (run(scale=2, upscaler_options={"semantic": each}) for each in ("1", "0"))
    assert plain.shape == smooth.shape == (74, 102, 3)
    assert not np.array_equal(plain, smooth)

    saved = torch.load(folder / "pisa_sr.pkl")
    saved["state_dict_unet"]["conv_in.lora_A.default_third.weight"] = torch.ones(1)
    (folder / "pisa_sr.pkl").unlink()
    torch.save(saved, folder / "pisa_sr.pkl")
    with pytest.raises(UserError, match="default_third"):
        run()
