"""Load diffusers' CogVideoX transformer for its one timestep, and take the step."""

import math
from typing import Any

import diffusers
import torch
from diffusers.hooks.layerwise_casting import apply_layerwise_casting
from diffusers.models.embeddings import get_3d_rotary_pos_embed
from torch import Tensor

from engines.cogvideox.blocks import streamline, turns_for
from engines.cogvideox.planner import MemoryPlan
from engines.cogvideox.variant import LATENT_CHANNELS, PATCH
from engines.runtime.tensors import Tensors, fill

TIMESTEP = 399  # the models were trained to see the enlarged source as a picture with this much noise
MOTION_OFFSET = 2.0  # the `ofs` input, which the image-to-video model expects at this value


@torch.no_grad()
def load_transformer(config: dict[str, Any], tensors: Tensors, plan: MemoryPlan, compiled: bool) -> Any:
    """Load the transformer a block at a time, so that loading takes little extra memory.

    Even blocks that are offloaded are prepared on the device, so that where they are kept changes no pixel.
    """
    with torch.device("meta"):
        model = diffusers.CogVideoXTransformer3DModel.from_config(config).eval()
    tensors.check(model)
    dtype, storage = getattr(torch, plan.dtype), getattr(torch, plan.storage)
    home = "cpu" if plan.offload else plan.device
    for name, part in model.named_children():
        if part is not model.transformer_blocks:
            fill(part, tensors, name, plan.device, torch.float32)
    moment = _embed_timestep(model, plan.device)
    for number, block in enumerate(model.transformer_blocks):
        fill(block, tensors, f"transformer_blocks.{number}", plan.device, torch.float32)
        streamline(block, moment)
        block.to(dtype)
        if storage != dtype:
            apply_layerwise_casting(block, storage, dtype, skip_modules_pattern=("norm",))
        block.to(home)
        if compiled:
            block.compile()
    for part in model.children():
        if part is not model.transformer_blocks:
            part.to(home, dtype)
    if plan.offload:
        model.enable_group_offload(torch.device(plan.device), num_blocks_per_group=1, low_cpu_mem_usage=True)
    return model


def _embed_timestep(model: Any, device: str) -> Tensor:
    moment = model.time_embedding(model.time_proj(torch.tensor([TIMESTEP], device=device)))
    if model.ofs_embedding:
        moment = moment + model.ofs_embedding(model.ofs_proj(torch.tensor([MOTION_OFFSET], device=device)))
    return moment


def signal_at_timestep(scheduler: dict[str, Any]) -> float:
    """Return the schedule's cumulative alpha."""
    return float(diffusers.CogVideoXDDIMScheduler.from_config(scheduler).alphas_cumprod[TIMESTEP])


def rotary_positions(model: Any, *shape: int, device: torch.device) -> Any:
    """Return rotary tables for latents of `shape`, counted from 0. diffusers' own helper fails on large frames."""
    times, rows, columns = (length // PATCH for length in shape)
    grid, channels = (rows, columns), model.config.attention_head_dim
    return get_3d_rotary_pos_embed(channels, None, grid, times, grid_type="slice", max_size=grid, device=device)


def step(model: Any, prompt: Tensor, signal: float, latents: Tensor) -> Tensor:
    """Predict the velocity and follow it all the way, in float32 since bfloat16 would round the coefficients.

    `latents` is [time, row, column, channel]: the source's channels, and then any keyframes'.
    """
    # The transformer takes latents in pairs, so the first of an odd number is doubled.
    paired, device = torch.cat([latents[: len(latents) % 2], latents]), latents.device
    cosines, sines = rotary_positions(model, *paired.shape[:3], device=device)
    velocity = model(
        hidden_states=paired.permute(0, 3, 1, 2)[None].to(prompt.dtype),
        encoder_hidden_states=prompt,
        timestep=torch.tensor([TIMESTEP], device=device),
        ofs=torch.tensor([MOTION_OFFSET], device=device),
        image_rotary_emb=turns_for(cosines, sines, prompt.shape[1]),
    ).sample
    velocity = velocity[0, -len(latents) :].permute(0, 2, 3, 1).float()
    return math.sqrt(signal) * latents[..., :LATENT_CHANNELS] - math.sqrt(1 - signal) * velocity
