"""The three stages of a window, each over the tiles that the plan gives it.

Between stages, videos and latents are float32 arrays on the host, [time, row, column, channel].
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engines.cogvideox import transformer, vae
from engines.cogvideox.networks import Networks
from engines.cogvideox.variant import CELL, FRAME_GROUP, FRAMES_PER_LATENT, LATENT_CHANNELS, PATCH
from engines.contract import Array
from engines.errors import UserError
from engines.imaging.pixels import Picture, Size
from engines.imaging.tiling import Tile, Tiling
from engines.runtime.hardware import release_cached_memory
from engines.runtime.tensors import to_host


@torch.no_grad()
def encode(networks: Networks, frames: Sequence[Picture], cells: Size, multiple: int = 1, scale: int = 1) -> Array:
    """Encode frames as in training: 8n+1 of them, padded with black to `multiple`, and enlarged bilinearly."""
    frames = [*frames, *[frames[-1]] * (-(len(frames) - 1) % FRAME_GROUP)]

    def prepare(picture: Picture, tile: Tile) -> Tensor:
        frame = torch.from_numpy(picture).to(networks.plan.device)[None].permute(0, 3, 1, 2)
        frame = _pad(frame, Size(*(side + -side % multiple for side in Size.of(picture))))
        frame = _pad(functional.interpolate(frame, scale_factor=scale, mode="bilinear"), cells.times(CELL))
        return (frame[:, :, *tile.slices(CELL)] * 2 - 1).to(networks.dtype)

    def work(tile: Tile) -> Iterable[Tensor]:
        return vae.encode(networks.vae, (prepare(frame, tile) for frame in frames))

    shape = (len(frames) // FRAMES_PER_LATENT + 1, *cells.times(PATCH)[::-1], LATENT_CHANNELS)
    return _tiled(shape, cells, networks.plan.encoder, networks.plan.device, work) * networks.vae.config.scaling_factor


@torch.no_grad()
def step(networks: Networks, latents: Array, cells: Size) -> Array:
    prompt = networks.prompt  # before the transformer loads, so that it and T5 are never in memory together

    def work(tile: Tile) -> Iterable[Tensor]:
        part = torch.from_numpy(latents[:, *tile.slices(PATCH)]).to(networks.plan.device)
        yield transformer.step(networks.transformer, prompt, networks.signal, part)

    return _tiled((*latents.shape[:3], LATENT_CHANNELS), cells, networks.plan.transformer, networks.plan.device, work)


@torch.no_grad()
def decode(networks: Networks, latents: Array, cells: Size) -> Array:
    def work(tile: Tile) -> Iterable[Tensor]:
        part = torch.from_numpy(latents[:, *tile.slices(PATCH)] / networks.vae.config.scaling_factor)
        frames = part.to(networks.plan.device, networks.dtype).permute(0, 3, 1, 2)[:, None]
        return (group.mul_(0.5).add_(0.5) for group in vae.decode(networks.vae, frames))

    shape = ((len(latents) - 1) * FRAMES_PER_LATENT + 1, *cells.times(CELL)[::-1], 3)
    video = _tiled(shape, cells, networks.plan.decoder, networks.plan.device, work)
    return torch.from_numpy(video).clamp_(0, 1).numpy()  # on all cores, unlike numpy


# Left alone, cuDNN rounds float32 to ten bits, and a program that embeds us may have it pick kernels by timing them.
@torch.backends.cudnn.flags(enabled=True, benchmark=False, allow_tf32=False)
def _tiled(
    shape: tuple[int, ...], cells: Size, tiling: Tiling, device: str, work: Callable[[Tile], Iterable[Tensor]]
) -> Array:
    """Feather tiles into one array. `work` gives a tile's result a few frames at a time."""
    # numpy's zeros are not written until they are used, and by then the device is busy.
    whole, unit = torch.from_numpy(np.zeros(shape, np.float32)), shape[1] // cells.height
    for tile in tiling.cover(cells):
        weights, start = torch.from_numpy(tile.weights(unit))[..., None], 0
        for part in to_host(work(tile)):
            if not np.isfinite(part.sum().item()):  # checked here, so that nothing spoiled is ever cached
                raise UserError(
                    "The engine gave invalid numbers (NaN) in place of a picture. Run it with "
                    "--dtype bfloat16 or float32; if that fails too, test its weights with “sparkui models check”."
                )
            whole[start : start + len(part), *tile.slices(unit)].addcmul_(part, weights)
            start += len(part)
        release_cached_memory(device)
    return whole.numpy()


def _pad(frame: Tensor, size: Size) -> Tensor:
    return functional.pad(frame, (0, size.width - frame.shape[3], 0, size.height - frame.shape[2]))
