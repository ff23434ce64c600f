"""How StableVSR's ControlNet learns: to help denoise a frame, given the U-Net's estimate of its neighbor."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from engines.imaging.pixels import Size
from engines.runtime.adapters import base_of
from engines.stablevsr import STABLEVSR
from engines.stablevsr.config import SCALE
from engines.stablevsr.inference import load_flows, load_networks
from engines.stablevsr.sampling import Flows, Networks, warp
from engines.training.adapting import as_signed, make_adaptable, make_pair
from engines.training.course import Bulk, Course, Lesson, Pair, Setup, Stage


def _load(setup: Setup) -> Lesson[Pair]:
    assert setup.weights, "a large network never starts from nothing"
    networks = load_networks(base_of(setup.weights), setup.device, setup.dtype, setup.dtype)
    return make_lesson(networks, load_flows(setup.accessories, setup.device), setup)


def make_lesson(networks: Networks, estimate: Callable[[Tensor], Flows], setup: Setup) -> Lesson[Pair]:
    learning, save = make_adaptable(networks.controlnet, setup)
    vae: Any = networks.vae

    def loss(_stage: Stage, pairs: Sequence[Pair], random: Generator) -> Tensor:
        source, truth = (as_signed(levels, setup.device) for levels in (pairs[0].source, pairs[0].truth))
        source = functional.avg_pool2d(source, SCALE // pairs[0].scale)
        timestep = int(random.integers(len(networks.scheduler.alphas_cumprod)))
        signal, (own, other) = float(networks.scheduler.alphas_cumprod[timestep]), random.permutation(2).tolist()
        with torch.no_grad():
            clean = vae.encode(truth.to(vae.dtype)).latent_dist.mode().float() * vae.config.scaling_factor
            noise = torch.randn_like(clean)
            latents, frames = (signal**0.5 * clean + (1 - signal) ** 0.5 * noise)[:, None], source[:, None]
            alone = networks.velocity(latents[other], frames[other], timestep, None)
            estimated = networks.decode(signal**0.5 * latents[other] - (1 - signal) ** 0.5 * alone)
            neighbor = warp(estimated, estimate(source)(own, other))
        velocity = networks.velocity(latents[own], frames[own], timestep, neighbor)
        return functional.mse_loss(velocity[0], signal**0.5 * noise[own] - (1 - signal) ** 0.5 * clean[own])

    return Lesson(networks.controlnet, [torch.optim.AdamW(learning)], make_pair, loss, save, largest_gradient=1)


_STAGES = (Stage("denoising", 5000, 1e-5, frames=2),)
_BULK = Bulk(weights=736e6, learning=208e6, per_rank=0.1e6, working=0.25e9)
STABLEVSR_COURSE = Course(
    STABLEVSR.name, STABLEVSR.title, STABLEVSR, _STAGES, Size(256, 256), "bicubic", _load, bulk=_BULK
)
