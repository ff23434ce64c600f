"""Restore one window: encode, take one step, decode.

Videos and latents are [batch, channel, time, row, column], as the VAE has them.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from diffusers.models.embeddings import get_3d_rotary_pos_embed
from torch import Tensor
from torch.nn import functional

from engines.cogvideox.networks import TIMESTEP, Networks
from engines.cogvideox.variant import Variant
from engines.contract import Request
from engines.errors import UserError
from engines.pixels import Picture, Size

FRAMES_PER_LATENT = 4
FRAME_GROUP = 8  # the VAE takes one frame and then groups of this many
LATENT_PIXELS = 8
PATCH = 2  # the transformer takes this many latents along each axis as one token
MOTION_OFFSET = 2.0  # the `ofs` input, which the image-to-video model expects at this value


def restore(networks: Networks, variant: Variant, request: Request) -> Iterator[Picture]:
    size = Size.of(request.frames[0]).times(request.scale)
    try:
        video = _restore_window(networks, variant, request)
    except torch.OutOfMemoryError as error:
        raise UserError(f"{variant.title} ran out of GPU memory at {size}. Lower the scale, or use Lite.") from error
    if not video.isfinite().all():
        raise UserError(f"{variant.title} overflowed and gave no picture. Run it with --dtype bfloat16 or float32.")
    for frame in video[0, :, : len(request.frames), : size.height, : size.width].unbind(1):
        yield (frame.float().cpu() / 2 + 0.5).clamp(0, 1).permute(1, 2, 0).contiguous().numpy()


@torch.inference_mode()
def _restore_window(networks: Networks, variant: Variant, request: Request) -> Tensor:
    source = _encode(networks, _enlarge(request.frames, variant, request.scale))
    if not variant.guided:
        return _decode(networks, _step(networks, source))

    def step_with(keyframes: Mapping[int, Picture]) -> Tensor:
        return _step(networks, source, _keyframe_latents(networks, keyframes, like=source))

    if not request.keyframes or request.guidance == 0:
        restored = step_with({})
    elif math.isclose(request.guidance, 1, abs_tol=1e-3):
        restored = step_with(request.keyframes)
    else:
        restored = step_with({}).lerp(step_with(request.keyframes), request.guidance)
    return _decode(networks, restored)


def _enlarge(frames: Sequence[Picture], variant: Variant, scale: int) -> Tensor:
    """Frames as the models were given them in training: 8n+1 of them, padded with black, enlarged bilinearly."""
    repeats = [frames[-1]] * (-(len(frames) - 1) % FRAME_GROUP)
    padded = _pad(_as_video([*frames, *repeats]), variant.source_multiple)
    return functional.interpolate(padded[0], scale_factor=scale, mode="bilinear")[None]


def _keyframe_latents(networks: Networks, keyframes: Mapping[int, Picture], like: Tensor) -> Tensor:
    """Zeros, except in the slot of each keyframe."""
    latents = torch.zeros_like(like)
    height, width = (side * LATENT_PIXELS for side in like.shape[-2:])
    for index, picture in keyframes.items():
        # Padded like its frame. Stretching it over the padding would misalign the two.
        still = functional.pad(_as_video([picture]), (0, width - picture.shape[1], 0, height - picture.shape[0]))
        latents[:, :, index // FRAMES_PER_LATENT] = _encode(networks, still)[:, :, 0]
    return latents


def _step(networks: Networks, source: Tensor, *conditions: Tensor) -> Tensor:
    """The restored latent: predict the velocity at TIMESTEP, and follow it all the way."""
    latents = torch.cat([source, *conditions], dim=1)
    # The transformer takes latents in pairs and there is an odd number, so the first is doubled.
    latents = torch.cat([latents[:, :, :1], latents], dim=2)
    config, device = networks.transformer.config, source.device
    times, rows, columns = (length // PATCH for length in latents.shape[2:])
    positions = get_3d_rotary_pos_embed(
        config.attention_head_dim,
        None,
        (rows, columns),
        times,
        grid_type="slice",
        max_size=(rows, columns),
        device=device,
    )
    velocity: Tensor = networks.transformer(
        hidden_states=latents.transpose(1, 2).to(networks.prompt.dtype),
        encoder_hidden_states=networks.prompt,
        timestep=torch.tensor([TIMESTEP], device=device),
        ofs=torch.tensor([MOTION_OFFSET], device=device) if config.ofs_embed_dim else None,
        image_rotary_emb=positions,
    ).sample
    velocity = velocity.transpose(1, 2)[:, :, 1:].float()
    return math.sqrt(networks.signal) * source - math.sqrt(1 - networks.signal) * velocity


def _encode(networks: Networks, video: Tensor) -> Tensor:
    """Latents are kept in float32 between the networks, since bfloat16 would round the step's coefficients."""
    signed = (_pad(video, PATCH * LATENT_PIXELS) * 2 - 1).to(networks.prompt)
    return networks.vae.encode(signed).latent_dist.mode().float() * networks.vae.config.scaling_factor


def _decode(networks: Networks, latents: Tensor) -> Tensor:
    return networks.vae.decode((latents / networks.vae.config.scaling_factor).to(networks.prompt)).sample


def _pad(video: Tensor, multiple: int) -> Tensor:
    return functional.pad(video, (0, -video.shape[-1] % multiple, 0, -video.shape[-2] % multiple))


def _as_video(pictures: Sequence[Picture]) -> Tensor:
    return torch.from_numpy(np.stack(pictures)).permute(3, 0, 1, 2)[None]
