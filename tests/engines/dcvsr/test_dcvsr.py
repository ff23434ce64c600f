"""DC-VSR's attention and sampler, on a tiny random Stable Video Diffusion."""

import diffusers
import pytest
import torch
from checkpoints import make_dcvsr

from engines.dcvsr import published
from engines.dcvsr.attention import Tokens, attend, install, most_varied
from engines.dcvsr.config import DcVsrOptions
from engines.dcvsr.sampling import Sampler, gammas
from engines.runtime.pretrained import load_pretrained, seeded_noise

TILE = (4, 4, 4)
EMBEDDING = seeded_noise((1, 1, 16), 0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return make_dcvsr(tmp_path_factory.mktemp("dcvsr"))


@pytest.fixture
def unet(folder):
    return load_pretrained(diffusers.UNetSpatioTemporalConditionModel, folder / "unet_ema")


def euler():
    return diffusers.EulerDiscreteScheduler(**published.SCHEDULER)


def run(unet, source, **options):
    sampler = Sampler(unet, install(unet), euler(), DcVsrOptions(time_ids="6,127,0.02", **options), TILE)
    return sampler.sample(source, seeded_noise(source.shape, 1), lambda _: EMBEDDING, lambda _: None)


def tokens(frames, count, seed):
    return Tokens(*seeded_noise((2, frames, count, 8), seed))


def naive(queries, keys, values, temperature=1):
    heads = zip(*(each.chunk(2, dim=2) for each in (queries, keys, values)), strict=True)
    return torch.cat([(q @ k.mT / (temperature * 4**0.5)).softmax(-1) @ v for q, k, v in heads], dim=2)


def test_gamma_runs_from_plain_attention_to_the_mean_of_the_values():
    queries, own = tokens(3, 5, 0).keys, tokens(3, 5, 1)
    assert torch.allclose(attend(queries, own, None, 2, 0), naive(queries, *own), atol=1e-5)
    assert torch.allclose(attend(queries, own, None, 2, 100), own.values.mean(1, keepdim=True), atol=1e-3)


@pytest.mark.parametrize("frames", [1, 3])
def test_extended_attention_is_attention_over_both_sets(frames):
    queries, own, borrowed = tokens(3, 5, 0).keys, tokens(3, 5, 1), tokens(frames, 7, 2)
    borrowed.keys[0, 0, 0] = 9
    keys, values = (torch.cat([a, b.repeat(3 // frames, 1, 1)], 1) for a, b in zip(own, borrowed, strict=True))
    temperature = 0.5**2 * queries.abs().max() * 9
    assert torch.allclose(attend(queries, own, borrowed, 2, 0.5), naive(queries, keys, values, temperature), atol=1e-5)


def test_tap_lends_the_frames_whose_keys_vary_most():
    own = tokens(7, 50, 0)
    own.keys.mul_(torch.tensor([1, 9, 1, 5, 7, 1, 3])[:, None, None]).add_(50 * (torch.arange(7) == 2)[:, None, None])
    assert torch.equal(most_varied(own).values, own.values[[1, 4, 3, 6]].flatten(0, 1)[None])


def test_gamma_falls_from_one_to_zero():
    (scheduler := euler()).set_timesteps(25)
    assert [gammas(scheduler, 0.5)[step] for step in (0, 12, 23, 24)] == pytest.approx([1, 0.838, 0.328, 0], abs=0.001)


def test_one_tile_without_guidance_is_plain_euler_sampling(unet):
    source, scheduler = seeded_noise((4, 4, 4, 4), 2), euler()
    scheduler.set_timesteps(3)
    latents = seeded_noise(source.shape, 1) * (700**2 + 1) ** 0.5
    for sigma, following in zip(scheduler.sigmas, scheduler.sigmas[1:], strict=False):
        given = torch.cat([latents / (sigma**2 + 1).sqrt(), source], dim=1)[None]
        velocity = unet(given, sigma.log() / 4, EMBEDDING, torch.tensor([[6, 127, 0.02]])).sample[0]
        clean = latents / (sigma**2 + 1) - velocity * sigma / (sigma**2 + 1).sqrt()
        latents = latents + (following - sigma) * (latents - clean) / sigma
    assert torch.allclose(run(unet, source, steps=3, strength=0), latents, atol=1e-3)


def test_guidance_is_linear_and_dssag_changes_only_its_unconditional_branch(unet):
    source = seeded_noise((4, 4, 4, 4), 2)
    none, some, more = (run(unet, source, steps=1, strength=strength) for strength in (0, 1, 2))
    assert torch.allclose(more - some, some - none, atol=1e-3)
    for strength, same in ((0, True), (1, False)):
        pair = (run(unet, source, steps=2, strength=strength, dssag=dssag) for dssag in (False, True))
        assert torch.equal(*pair) == same


@pytest.mark.parametrize("sap", [False, True])
def test_a_distant_tile_reaches_this_one_only_with_sap(sap, unet):
    changed = (source := seeded_noise((4, 4, 4, 12), 2)).clone()
    changed[..., 10:] += 3
    before, after = (run(unet, each, steps=1, sap=sap)[..., :4] for each in (source, changed))
    assert torch.equal(before, after) != sap


@pytest.mark.parametrize("tap", [False, True])
def test_an_earlier_window_reaches_this_one_in_one_step_only_with_tap(tap, unet):
    """Without it, the change creeps on by half a tile in each of the two steps. The second sweeps forward."""
    changed = (source := seeded_noise((12, 4, 4, 4), 2)).clone()
    changed[:2] += 3
    before, after = (run(unet, each, steps=2, tap=tap) for each in (source, changed))
    assert torch.equal(before[6:8], after[6:8]) != tap
    assert torch.equal(
        run(unet, source.flip(0), steps=2, tap=tap)[:4], run(unet, changed.flip(0), steps=2, tap=tap)[:4]
    )


def test_there_are_two_evaluations_for_each_tile_and_pass(unet):
    calls, source = [], seeded_noise((6, 4, 4, 6), 2)
    unet.register_forward_hook(lambda _, given, __: calls.append(len(given[0])))
    for sap, passes in ((False, 2), (True, 3)):  # SAP's step goes through the tiles twice
        calls.clear()
        run(unet, source, steps=2, sap=sap)
        assert sum(calls) == 2 * 4 * passes


def test_it_builds_at_the_published_size_with_its_attention_in_four_layers():
    with torch.device("meta"):
        unet = diffusers.UNetSpatioTemporalConditionModel.from_config(published.UNET)
        vae = diffusers.AutoencoderKLTemporalDecoder.from_config(published.VAE)
    assert [unet.num_parameters(), vae.num_parameters()] == pytest.approx([1.525e9, 97.7e6], rel=0.001)
    layers = install(unet)
    names = [name for name, each in unet.attn_processors.items() if any(each is layer for layer in layers)]
    blocks = [
        "down_blocks.0.attentions.0",
        "down_blocks.0.attentions.1",
        "up_blocks.3.attentions.1",
        "up_blocks.3.attentions.2",
    ]
    assert names == [f"{block}.transformer_blocks.0.attn1.processor" for block in blocks]
