"""How DC-VSR's U-Net learns: to take noise out of the truth's latents, as Stable Video Diffusion's did."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from engines.dcvsr import DCVSR
from engines.dcvsr.config import LATENT, TILE
from engines.dcvsr.inference import embed_picture, load_networks
from engines.imaging.pixels import Size
from engines.runtime.adapters import base_of
from engines.training.adapting import as_signed, make_adaptable, make_pair
from engines.training.course import Bulk, Course, Lesson, Pair, Setup, Stage

LOG_SIGMA = (0.7, 1.6)  # its mean and deviation
DROPPED = 0.1  # the share of examples that teach the unconditional branch


def _load(setup: Setup) -> Lesson[Pair]:
    assert setup.weights, "a large network never starts from nothing"
    return make_lesson(*load_networks(base_of(setup.weights), setup.device, setup.dtype, setup.dtype), setup)


def make_lesson(unet: Any, vae: Any, clip: Any, setup: Setup) -> Lesson[Pair]:
    (learning, save), options = make_adaptable(unet, setup), setup.options

    def encode(frames: Tensor) -> Tensor:
        return torch.cat([vae.encode(frame[None].to(vae.dtype)).latent_dist.mode() for frame in frames]).float()

    def loss(_stage: Stage, pairs: Sequence[Pair], random: Generator) -> Tensor:
        source, truth = (as_signed(levels, setup.device) for levels in (pairs[0].source, pairs[0].truth))
        enlarged = functional.interpolate(source, truth.shape[2:], mode="bicubic").clamp(-1, 1)
        is_dropped, sigma = random.random() < DROPPED, math.exp(random.normal(*LOG_SIGMA))
        with torch.no_grad():
            clean, guide = encode(truth) * vae.config.scaling_factor, encode(enlarged) * float(options.source_scale)
            embedding = embed_picture(clip, enlarged[:1]) * (options.embedding == "frame" and not is_dropped)
        noise, spread = torch.randn_like(clean), math.hypot(sigma, 1)
        guide *= not (is_dropped and options.unconditional == "zeros")
        given = torch.cat([(clean + sigma * noise) / spread, guide], dim=1)[None].to(embedding.dtype)
        time_ids = given.new_tensor([[float(each) for each in options.time_ids.split(",")]])
        velocity = unet(given, math.log(sigma) / 4, embedding, time_ids).sample[0].float()
        return functional.mse_loss(velocity, (noise - sigma * clean) / spread)

    return Lesson(unet, [torch.optim.AdamW(learning)], make_pair, loss, save, largest_gradient=1)


_STAGES = (Stage("denoising", 2000, 1e-4, frames=TILE[0]),)
_BULK = Bulk(weights=2.254e9, learning=1.52e9, per_rank=0.42e6, working=7e9)
_CROP = Size(*TILE[1:]).times(LATENT)
DCVSR_COURSE = Course(DCVSR.name, DCVSR.title, DCVSR, _STAGES, _CROP, "two-rounds", _load, rank=64, bulk=_BULK)
