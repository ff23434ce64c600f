"""How SparkVSR and DOVE learn: first to give the truth's latents, and then its pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import diffusers
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torchvision.transforms.v2 import ColorJitter, GaussianBlur

from engines.cogvideox import DOVE, SPARKVSR
from engines.cogvideox.blocks import Attention
from engines.cogvideox.networks import Checkpoint, load_as_published, open_checkpoint
from engines.cogvideox.transformer import signal_at_timestep, step
from engines.cogvideox.variant import FRAME_GROUP, FRAMES_PER_LATENT
from engines.contract import AnyEngine
from engines.imaging.pixels import Size
from engines.runtime.adapters import base_of
from engines.training.adapting import as_signed, make_adaptable, make_pair
from engines.training.course import Bulk, Course, Lesson, Pair, Setup, Stage

DROPPED = 0.1  # the share of clips with no keyframes, which is what guidance 0 relies on


@dataclass(frozen=True)
class _Networks:
    transformer: Any
    vae: Any
    prompt: Tensor
    signal: float

    @torch.no_grad()
    def encode(self, frames: Tensor, singly: bool) -> Tensor:
        """Return the latents of [time, 3, row, column] as [time, row, column, channel]."""
        videos = frames[:, :, None] if singly else frames.transpose(0, 1)[None]
        latents = self.vae.encode(videos.to(self.vae.dtype)).latent_dist.mode().float()
        return latents.permute(0, 2, 3, 4, 1).flatten(0, 1) * self.vae.config.scaling_factor

    def decode_singly(self, latents: Tensor) -> Tensor:
        videos = latents.permute(0, 3, 1, 2)[:, :, None] / self.vae.config.scaling_factor
        return self.vae.decode(videos.to(self.vae.dtype)).sample[:, :, 0].float()


def load_lesson(guided: bool, checkpoint: Checkpoint, setup: Setup) -> Lesson[Pair]:
    where = (setup.device, getattr(torch, setup.dtype))
    prompt = torch.from_numpy(checkpoint.prompt())[None].to(*where)
    transformer = load_as_published(diffusers.CogVideoXTransformer3DModel, checkpoint, "transformer", *where)
    transformer.set_attn_processor(Attention())
    vae = load_as_published(diffusers.AutoencoderKLCogVideoX, checkpoint, "vae", *where)
    vae.enable_slicing()
    vae.enable_gradient_checkpointing()
    learning, save = make_adaptable(transformer, setup)
    networks = _Networks(transformer, vae, prompt, signal_at_timestep(checkpoint.configs["scheduler"]))
    optimizer = torch.optim.AdamW(learning, betas=(0.9, 0.95), weight_decay=1e-4)
    return Lesson(transformer, [optimizer], make_pair, partial(_loss, networks, guided, setup), save)


def _loss(
    networks: _Networks, guided: bool, setup: Setup, stage: Stage, pairs: Sequence[Pair], random: Generator
) -> Tensor:
    (pair,), singly = pairs, stage.perceptual
    count = len(pair.truth) if singly else len(pair.truth) - (len(pair.truth) - 1) % FRAME_GROUP
    source, truth = (as_signed(levels[:count], setup.device) for levels in (pair.source, pair.truth))
    given = networks.encode(functional.interpolate(source, truth.shape[2:], mode="bilinear"), singly)
    if guided:
        slots = torch.zeros_like(given)
        for frame in pick_keyframes(count, random):
            slots[frame // FRAMES_PER_LATENT] = networks.encode(_jittered(truth[frame : frame + 1], random), True)[0]
        given = torch.cat([given, slots], dim=3)
    restored = step(networks.transformer, networks.prompt, networks.signal, given)
    if not (setup.dists and stage.perceptual):
        return functional.mse_loss(restored, networks.encode(truth, singly))
    result, truth = networks.decode_singly(restored) / 2 + 0.5, truth / 2 + 0.5
    unsteadiness = (result - truth).diff(dim=0).abs().mean() if count > 1 else 0
    return functional.mse_loss(result, truth) + setup.dists(result, truth) + unsteadiness


def pick_keyframes(count: int, random: Generator) -> list[int]:
    """Return evenly spaced frames, any number up to one for each latent. A picture has none, and nor do some clips."""
    if count == 1 or random.random() < DROPPED:
        return []
    return np.linspace(0, count - 1, random.integers(1, (count - 1) // FRAMES_PER_LATENT + 2), dtype=int).tolist()


def _jittered(keyframe: Tensor, random: Generator) -> Tensor:
    """Return a true frame made a little wrong, as an upscaler's picture would be."""
    picture = keyframe / 2 + 0.5
    for change, odds in ((ColorJitter(0.1, 0.1, 0.1), 0.5), (GaussianBlur(3, (0.1, 1)), 0.3)):
        picture = change(picture) if random.random() < odds else picture
    return 2 * picture - 1 + 0.05 * torch.randn_like(picture)


def _course(engine: AnyEngine, frames: int, pictures: float) -> Course:
    def load(setup: Setup) -> Lesson[Pair]:
        assert setup.weights, "a large network never starts from nothing"
        return load_lesson(engine.guided, open_checkpoint(base_of(setup.weights), setup.cached), setup)

    stages = (Stage("latents", 2000, 1e-4, frames), Stage("pixels", 100, 2.5e-5, 2, pictures, perceptual=True))
    bulk = Bulk(weights=5.79e9, learning=5.57e9, per_rank=1.03e6, working=2.7e9)
    return Course(
        engine.name, engine.title, engine, stages, Size(640, 320), "two-rounds", load, engine.guided, 64, bulk
    )


SPARKVSR_COURSE, DOVE_COURSE = _course(SPARKVSR, 33, pictures=0.5), _course(DOVE, 25, pictures=0.8)
