"""StableVSR against what the authors' code gives on a tiny random checkpoint, and its flows."""

import diffusers
import numpy as np
import pytest
import torch
from checkpoints import PARITY, make_stablevsr
from films import pan
from skimage import data

from engines.runtime.pretrained import signed, unsigned
from engines.stablevsr import inference, published
from engines.stablevsr.config import FOOTPRINT
from engines.stablevsr.sampling import sample, warp

TOLERANCE = 0.0002


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    folder = make_stablevsr(tmp_path_factory.mktemp("stablevsr"))
    return inference.load_networks(folder, "cpu", "float32", "float32")


@pytest.mark.parametrize("name", ["four_frames", "three_frames", "odd_steps", "single_frame"])
def test_it_matches_the_authors_code(name, networks):
    case = dict(np.load(PARITY / f"stablevsr/{name}.npz"))
    frames, noises = signed(list(case["frames"] / np.float32(255)), 4), [case["initial_noise"], *case["step_noise"]]

    def flows(frame, neighbor):
        return torch.tensor(case["flow_to_previous"][neighbor] if neighbor < frame else case["flow_to_next"][frame])[
            None
        ]

    sampling = sample(networks, frames, flows, lambda step, at: torch.tensor(noises[step][at])[None], len(noises) - 1)
    steps = [torch.cat(latents) for latents in sampling][len(frames) - 1 :: len(frames)]
    output = unsigned(networks.decode(steps[-1]), "").transpose(0, 3, 1, 2)
    assert np.abs(networks.prompt[0].numpy() - case["prompt_embeds"]).max() < 0.0001
    assert networks.scheduler.timesteps.tolist() == case["timesteps"].tolist()
    assert np.abs(np.array(steps) - case["latents"]).max() < TOLERANCE
    assert np.abs(output - case["output"]).max() < TOLERANCE


@pytest.mark.parametrize("neighbor", [0, 2])
def test_the_flow_brings_a_neighbor_onto_its_frame(neighbor):
    small, large = (signed(list(pan(data.astronaut(), 3, scale, step=12) / np.float32(255)), 4) for scale in (1, 4))
    moved = warp(large[neighbor][None], inference._dis_flows(small)(1, neighbor))[0]
    assert (moved - large[1])[..., 16:-16].abs().mean() < (large[neighbor] - large[1]).abs().mean() / 5


def test_raft_is_given_the_enlarged_frame_and_then_its_neighbor():
    frames = torch.arange(2.0)[:, None, None, None].expand(2, 3, 8, 40)
    flow = inference._raft_flows(lambda first, second: [None, torch.stack([first[:, 0], second[:, 0]], 1)], frames)(
        1, 0
    )
    assert flow.shape == (1, 2, 32, 160)
    assert flow.mean(dim=(0, 2, 3)).tolist() == pytest.approx([1, 0])


def test_it_builds_at_the_published_size():
    with torch.device("meta"):
        unet = diffusers.UNet2DConditionModel.from_config(published.UNET)
        controlnet = diffusers.ControlNetModel.from_config(published.CONTROLNET)
        vae = diffusers.AutoencoderKL.from_config(published.VAE)
    sizes = [4 * network.num_parameters() for network in (unet, controlnet, vae)]
    assert sizes == pytest.approx([1.89e9, 831e6, 221e6], rel=0.003)  # of the published files
    assert sum(sizes) / 4 == pytest.approx(FOOTPRINT.weights, rel=0.003)
