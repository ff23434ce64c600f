"""Restore one window with DC-VSR: enlarge and encode it, sample, and decode."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import diffusers
import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn import functional
from transformers.utils.constants import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from engines.contract import EngineConfig, Request, Restore
from engines.dcvsr.attention import install
from engines.dcvsr.config import CELL, LATENT, TILE, DcVsrOptions, plan, unet_name
from engines.dcvsr.sampling import Place, Sampler
from engines.imaging.pixels import Picture, Size, resize
from engines.imaging.tiling import Tile
from engines.runtime.adapters import base_of
from engines.runtime.hardware import detect_out_of_memory
from engines.runtime.placement import Placement, cells_covering
from engines.runtime.pretrained import load_pretrained, seeded_noise, signed, unsigned

UNIT = CELL // LATENT  # latents to a cell


def load(config: EngineConfig[DcVsrOptions]) -> Restore:
    placement = plan(config)
    with detect_out_of_memory():
        unet, vae, clip = load_networks(config.weights, placement.device, placement.dtype, placement.vae_dtype)
    scheduler = diffusers.EulerDiscreteScheduler.from_pretrained(base_of(config.weights) / "scheduler")
    return _Restorer(Sampler(unet, install(unet), scheduler, config.options, TILE), vae, clip, placement).restore


def load_networks(weights: Path, device: str, dtype: str, vae_dtype: str) -> tuple[Any, Any, Any]:
    """Return the U-Net, the VAE and the image encoder of a published folder, or of an adapter over one."""
    folder = base_of(weights)
    return (
        load_pretrained(diffusers.UNetSpatioTemporalConditionModel, folder / unet_name(folder), device, dtype, weights),
        load_pretrained(diffusers.AutoencoderKLTemporalDecoder, folder / "vae", device, vae_dtype),
        load_pretrained(transformers.CLIPVisionModelWithProjection, folder / "image_encoder", device, dtype),
    )


def embed_picture(clip: Any, picture: Tensor) -> Tensor:
    side = clip.config.image_size
    small = functional.interpolate(picture / 2 + 0.5, (side, side), mode="bicubic", antialias=True)
    mean, deviation = (small.new_tensor(each)[:, None, None] for each in (OPENAI_CLIP_MEAN, OPENAI_CLIP_STD))
    return clip(((small - mean) / deviation).to(clip.dtype)).image_embeds[:, None]


@dataclass(frozen=True)
class _Restorer:
    sampler: Sampler
    vae: Any
    clip: Any
    placement: Placement

    @torch.inference_mode()
    def restore(self, request: Request) -> Iterator[Picture]:
        options, size = self.sampler.options, Size.of(request.frames[0]).times(request.scale)
        tiles, count = self.placement.tiling.cover(cells_covering(size, CELL)), len(request.frames)
        shown = [min(index, count - 1) for index in range(max(count, TILE[0]))]  # the last is repeated to fill a tile
        embeddings: dict[str, Tensor] = {}

        def enlarged(index: int) -> Tensor:
            return signed([resize(request.frames[index], size).clip(0, 1)], CELL).to(self.placement.device)

        def embed(place: Place) -> Tensor:
            if repr(place) not in embeddings:
                rows, columns = (slice(axis.start * LATENT, axis.stop * LATENT) for axis in place[1:])
                embeddings[repr(place)] = embed_picture(self.clip, enlarged(shown[place[0].start])[..., rows, columns])
            return embeddings[repr(place)] * (options.embedding == "frame")

        with detect_out_of_memory():
            source = torch.cat([self._encode(enlarged(index), tiles) for index in range(count)])[shown]
            noise = [seeded_noise(source.shape[1:], options.seed, request.first + index) for index in range(len(shown))]
            latents = self.sampler.sample(
                source * float(options.source_scale),
                torch.stack(noise).to(source.device),
                embed,
                lambda done: request.stepped(done, options.steps),
            )
            for run in latents[:count].tensor_split(-(-count // TILE[0])):
                for frame in self._decode(run, tiles):
                    yield np.ascontiguousarray(frame[: size.height, : size.width])

    def _encode(self, picture: Tensor, tiles: list[Tile]) -> Tensor:
        latent = picture.new_zeros(1, 4, *(side // LATENT for side in picture.shape[2:]))
        for tile in tiles:
            part = self.vae.encode(picture[..., *tile.slices(CELL)].to(self.vae.dtype)).latent_dist.mode()
            latent[..., *tile.slices(UNIT)] += part * latent.new_tensor(tile.weights(UNIT))
        return latent

    def _decode(self, latents: Tensor, tiles: list[Tile]) -> Picture:
        video = np.zeros((len(latents), *(side * LATENT for side in latents.shape[2:]), 3), np.float32)
        for tile in tiles:
            part = (latents[..., *tile.slices(UNIT)] / self.vae.config.scaling_factor).to(self.vae.dtype)
            pictures = unsigned(self.vae.decode(part, num_frames=len(part)).sample, "DC-VSR")
            video[:, *tile.slices(CELL)] += pictures * tile.weights(CELL)[..., None]
        return video
