"""Our ways of running the networks, held against diffusers' own."""

import hashlib
import json
from dataclasses import replace

import diffusers
import numpy as np
import pytest
import torch
from checkpoints import CPU, make_checkpoint
from safetensors.torch import load_file, save_file

from engines.cogvideox import published, stages
from engines.cogvideox.networks import Networks, open_checkpoint
from engines.cogvideox.planner import plan_memory
from engines.cogvideox.transformer import load_transformer
from engines.cogvideox.variant import SPARKVSR, CogVideoXOptions
from engines.contract import EngineConfig, no_cache
from engines.errors import UserError
from engines.imaging.pixels import Size
from engines.imaging.tiling import Tiling
from engines.runtime.tensors import Tensors

# Of the published transformer's names and shapes, as JSON with sorted keys.
PUBLISHED_SHAPES = "bb539110aa8c23b4fb74c15f25c3be2ab1335c603c899474d37d28552b1c14f1"


@pytest.fixture
def folder(tmp_path):
    return make_checkpoint(tmp_path / "weights", "sparkvsr")


def load(folder, **changes):
    plan = plan_memory(SPARKVSR, EngineConfig(folder, CogVideoXOptions(), Size(512, 512), 1, "float32", hardware=CPU))
    return Networks(open_checkpoint(folder, no_cache), replace(plan, **changes))


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


@pytest.mark.parametrize("count", [1, 9, 25])
def test_the_vae_gives_what_the_stock_pass_gives(count, folder):
    networks, stock = load(folder), diffusers.AutoencoderKLCogVideoX.from_pretrained(folder / "vae")
    frames = noise(count, 32, 48, 3)
    latents = stages.encode(networks, list(frames), Size(3, 2))
    with torch.no_grad():
        encoded = stock.encode(torch.from_numpy(frames).permute(3, 0, 1, 2)[None] * 2 - 1).latent_dist.mode()
        decoded = (stock.decode(encoded).sample / 2 + 0.5).clamp(0, 1)
    assert np.abs(latents - 0.7 * encoded[0].permute(1, 2, 3, 0).numpy()).max() < 1e-3
    assert np.abs(stages.decode(networks, latents, Size(3, 2)) - decoded[0].permute(1, 2, 3, 0).numpy()).max() < 1e-3


def test_tiles_that_disagree_leave_no_step_in_brightness(folder, monkeypatch):
    levels = iter([0.4, 0.5, 0.6, 0.4])

    def decode(_, latents):
        yield torch.full((1, 8 * latents.shape[3], 8 * latents.shape[4], 3), 2 * next(levels) - 1)

    monkeypatch.setattr(stages.vae, "decode", decode)
    networks = load(folder, decoder=Tiling(Size(12, 12), 4))
    picture = stages.decode(networks, noise(1, 40, 40, 16), Size(20, 20))[0, ..., 0]
    assert [picture[0, 0], picture[0, -1], picture[-1, 0]] == pytest.approx([0.4, 0.5, 0.6])
    assert max(np.abs(np.diff(picture, axis=axis)).max() for axis in (0, 1)) < 1.5 / 255


def test_each_tile_lands_where_it_came_from(folder):
    """Tiles normalize by their own statistics, so they are near the whole, not equal to it."""
    tiling, cells, frames = Tiling(Size(12, 12), 4), Size(19, 14), list(noise(1, 224, 304, 3))
    whole, tiled = load(folder), load(folder, encoder=tiling, transformer=tiling, decoder=tiling)
    latents = stages.encode(whole, frames, cells)
    for stage, given in ((stages.encode, frames), (stages.step, latents.repeat(2, 3)), (stages.decode, latents)):
        expected, result = (stage(networks, given, cells) for networks in (whole, tiled))
        shifted = np.abs(np.roll(expected, 2, axis=2) - expected).mean()
        assert 0 < np.abs(result - expected).mean() < 0.3 * shifted


@pytest.mark.parametrize(
    ("changes", "tolerance"),
    [
        ({"offload": True}, 1e-6),
        ({"storage": "bfloat16"}, 0.01),
        ({"dtype": "bfloat16", "storage": "bfloat16"}, 0.03),
        ({"dtype": "float16", "storage": "float16"}, 0.01),
        ({"storage": "float8_e4m3fn", "offload": True}, 0.1),
    ],
)
def test_saving_memory_changes_the_result_little(changes, tolerance, folder):
    def run(networks):
        latents = stages.encode(networks, list(noise(9, 32, 32, 3)), Size(2, 2)).repeat(2, 3)
        return stages.decode(networks, stages.step(networks, latents, Size(2, 2)), Size(2, 2))

    networks = load(folder, **changes)
    first = run(networks)
    assert np.abs(first - run(load(folder))).mean() < tolerance
    assert np.array_equal(run(networks), first)
    assert networks.transformer.transformer_blocks[0].attn1.to_q.weight.dtype == getattr(torch, networks.plan.storage)


def test_the_full_size_model_takes_exactly_the_published_tensors(folder):
    with torch.device("meta"):
        empty = diffusers.CogVideoXTransformer3DModel.from_config(published.TRANSFORMER).state_dict()
    shapes = {name: list(tensor.shape) for name, tensor in empty.items()}
    assert hashlib.sha256(json.dumps(shapes, sort_keys=True).encode()).hexdigest() == PUBLISHED_SHAPES

    def accept(shapes):
        plan = replace(load(folder).plan, device="meta")
        return load_transformer(published.TRANSFORMER, Tensors("there", shapes, empty.get), plan, compiled=False)

    assert sum(weight.numel() for weight in accept(shapes).parameters()) == pytest.approx(4.78e9, rel=0.01)
    for wrong, words in [
        ({name: shape for name, shape in shapes.items() if name != "proj_out.bias"}, "lack proj_out.bias"),
        (shapes | {"lora.weight": [1]}, "stray tensor, lora.weight"),
        (shapes | {"patch_embed.proj.weight": [3072, 128]}, r"as \[3072, 128\] for \[3072, 256\]"),
    ]:
        with pytest.raises(UserError, match=words):
            accept(wrong)


def test_the_embedding_stands_in_for_the_text_encoder(folder):
    from_t5 = load(folder).prompt
    for shard in folder.glob("text_encoder/*.safetensors"):
        shard.unlink()
    save_file({"prompt_embedding": from_t5[0]}, folder / published.PROMPT.name)
    assert torch.equal(load(folder).prompt, from_t5)


def test_nan_is_an_error_that_names_a_remedy(folder):
    (file,) = folder.glob("vae/*.safetensors")
    save_file({name: tensor * torch.nan for name, tensor in load_file(file).items()}, file.with_name("new"))
    file.with_name("new").replace(file)
    with pytest.raises(UserError, match=r"NaN.*models check"):
        stages.encode(load(folder), list(noise(1, 16, 16, 3)), Size(1, 1))
