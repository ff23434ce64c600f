import hashlib
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from checkpoints import make_checkpoint
from hub import serving
from huggingface_hub import constants
from safetensors.torch import save_file
from typer.testing import CliRunner

from engines.cogvideox.published import PROMPT, SPARKVSR_DOWNLOAD
from engines.contract import Download, RemoteFile
from engines.registry import ENGINES
from engines.runtime.tensors import open_tensors
from sparkui import UserError, restore
from sparkui.cli import cli
from sparkui.common.progress import quiet
from sparkui.models.download import download
from sparkui.models.engines import named_model
from sparkui.models.weights import adopt_weights, get_weights, is_installed

VAE = "vae/diffusion_pytorch_model.safetensors"
AT_REVISION = "/authors/model/resolve/pinned/"


def models(*arguments):
    return CliRunner().invoke(cli, ["models", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Publishes a tiny SparkVSR, with its embedding at an address of its own, and points the engine at it."""
    folder = make_checkpoint(tmp_path / "published", "sparkvsr")
    shutil.rmtree(folder / "text_encoder")
    save_file({"prompt_embedding": torch.zeros(226, 32, dtype=torch.bfloat16)}, folder / PROMPT.name)
    files = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*.*")}
    paths = {name: "/elsewhere" if name == PROMPT.name else AT_REVISION + name for name in files}
    with serving({paths[name]: content for name, content in files.items()}) as hub:
        remote = tuple(
            RemoteFile(
                name, hashlib.sha256(content).hexdigest(), f"{hub.address}/elsewhere" * (name == PROMPT.name) or None
            )
            for name, content in files.items()
        )
        engine = ENGINES["sparkvsr"]
        weights = replace(engine.weights, download=Download("authors/model", "pinned", remote))
        monkeypatch.setitem(ENGINES, "sparkvsr", replace(engine, weights=weights))
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 100_000)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield hub


def test_the_real_download_leaves_out_the_text_encoder():
    assert {file.name.split("/")[0] for file in SPARKVSR_DOWNLOAD.files} == {
        PROMPT.name,
        "scheduler",
        "transformer",
        "vae",
    }


def test_downloaded_weights_are_listed_and_run(hub, video, tmp_path):
    assert "sparkvsr: Not installed" in models()
    assert "Size: 23 GB. Licence:" in models("get", "sparkvsr")
    assert "sparkvsr: Installed" in models("list")
    hub.fetched.clear()
    models("get", "sparkvsr")
    assert restore(video, tmp_path / "out.mp4", engine="sparkvsr", model="authors/model", scale=1).exists()
    assert hub.fetched == []


def test_an_interrupted_download_goes_on_from_where_it_was(hub, home):
    def interrupt(_):
        partial = home / f"models/sparkvsr/{VAE}.partial"
        if partial.exists() and partial.stat().st_size >= 500_000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        get_weights(ENGINES["sparkvsr"], interrupt)
    assert "sparkvsr: Not ready" in models()
    reports = []
    get_weights(ENGINES["sparkvsr"], reports.append)
    assert [start for path, start in hub.fetched if path.endswith(VAE)] == [0, 500_000]
    assert len(hub.fetched) == len(hub.files) + 1
    assert reports[-1].done == reports[-1].total > 0
    assert is_installed(ENGINES["sparkvsr"])


def test_a_wrong_file_is_never_installed(hub, home):
    hub.files[AT_REVISION + VAE] = hub.files[AT_REVISION + VAE][::-1]
    with pytest.raises(UserError, match="wrong checksum"):
        models("get", "sparkvsr")
    assert not list(home.glob("models/sparkvsr/vae/*.safetensors*"))


def test_a_file_that_was_damaged_later_is_fetched_again(hub, home):
    models("get", "sparkvsr")
    (home / "models/sparkvsr" / VAE).write_bytes(b"rot")
    hub.fetched.clear()
    models("get", "sparkvsr")
    assert hub.fetched == [(AT_REVISION + VAE, 0)]


def test_a_full_disk_is_found_before_downloading(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    with pytest.raises(UserError, match=r"1\.0 MB is free"):
        models("get", "sparkvsr")
    assert hub.fetched == []


@pytest.mark.parametrize(
    ("path", "status", "remedy"),
    [
        (AT_REVISION + VAE, 401, "Set HF_TOKEN"),
        (AT_REVISION + VAE, 403, "Accept the terms on the page of authors/model"),
        (AT_REVISION + VAE, 404, "no longer in authors/model"),
        (AT_REVISION + VAE, 429, "Wait some minutes"),
        ("/elsewhere", 403, "refuses the download. Or fetch http"),
        ("/elsewhere", 404, "moved it.* Or fetch http"),
    ],
)
def test_each_refusal_has_its_remedy(path, status, remedy, hub):
    hub.refusals[path] = status
    with pytest.raises(UserError, match=f"answered {status}.*{remedy}"):
        models("get", "sparkvsr")


def test_a_file_from_elsewhere_blocks_no_other_and_can_be_put_in_by_hand(hub):
    content = hub.files.pop("/elsewhere")
    with pytest.raises(UserError) as refusal:
        models("get", "sparkvsr")
    assert len(hub.fetched) == len(hub.files)
    Path(str(refusal.value).partition("save it as ")[2].removesuffix(".")).write_bytes(content)
    assert is_installed(ENGINES["sparkvsr"])


def test_a_file_from_elsewhere_shows_its_progress_and_goes_on_from_where_it_was(hub, home):
    (partial := home / f"models/sparkvsr/{PROMPT.name}.partial").parent.mkdir(parents=True)
    partial.write_bytes(hub.files["/elsewhere"][:1000])
    reports = []
    get_weights(ENGINES["sparkvsr"], reports.append)
    assert hub.fetched[-1] == ("/elsewhere", 1000)
    assert reports[-1].done == reports[-1].total == len(hub.files["/elsewhere"]) - 1000


def test_the_users_token_goes_to_the_hub_alone(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    models("get", "sparkvsr")
    assert hub.tokens.pop("/elsewhere") is None
    assert set(hub.tokens.values()) == {"Bearer hf_secret"}


def test_a_file_that_we_have_no_checksum_for_is_held_to_the_hubs(hub, tmp_path):
    hub.files[AT_REVISION + VAE] = hub.files[AT_REVISION + VAE][::-1]
    with pytest.raises(UserError, match="wrong checksum"):
        download(Download("authors/model", "pinned", (RemoteFile(VAE, None),)), tmp_path / "weights", quiet)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_reading_tensors_leaves_no_shard_mapped(tmp_path):
    save_file({str(number): torch.zeros(1000) for number in range(20)}, file := tmp_path / "shard.safetensors")
    tensors = open_tensors([file])
    held = [tensors.read(name) for name in tensors.shapes]
    assert (len(held), Path("/proc/self/maps").read_text().count(file.name)) == (20, 0)


def test_dove_is_pointed_to_and_its_folder_accepted(tmp_path):
    with pytest.raises(UserError, match=r"drive\.google\.com.*--from FOLDER"):
        models("get", "dove")
    with pytest.raises(UserError, match="holds SparkVSR, not DOVE"):
        models("get", "dove", "--from", make_checkpoint(tmp_path / "other", "sparkvsr"))
    models("get", "dove", "--from", make_checkpoint(tmp_path / "Mes modèles", "dove"))
    assert f"dove: Installed at {tmp_path / 'Mes modèles'}" in models()


def test_checking_passes_an_engine_that_restores():
    assert "Lite works: PSNR" in models("check", "lite")


def test_bundled_weights_cannot_be_displaced_by_a_folder(tmp_path):
    with pytest.raises(UserError, match="bundled"):
        adopt_weights(named_model("bundled"), tmp_path)


def test_checking_fails_random_weights_and_names_altered_files(hub, home):
    models("get", "sparkvsr")
    with (home / "models/sparkvsr/vae/config.json").open("a") as config:
        config.write("\n")
    with pytest.raises(UserError, match=r"wrong pictures: PSNR .* bicubic; level shift .* published ones: vae/config"):
        models("check", "sparkvsr")
