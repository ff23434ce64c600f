"""Restore one picture as PiSA-SR's authors do, with Pillow's resizing and their 8-bit steps."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from engines.imaging.pixels import Picture, Size, resize
from engines.runtime.layers import on_device
from engines.upscalers.pisasr.config import PisaOptions
from engines.upscalers.pisasr.networks import Networks

TIMESTEP = 1
VAE_TILE = 1088  # pixels


@dataclass(frozen=True)
class Sizes:
    process: int = 512  # the least that the shorter side is run at
    tile: int = 96  # these two are in latent cells
    overlap: int = 32


def upscale(networks: Networks, options: PisaOptions, picture: Picture, scale: int) -> Picture:
    given = Image.fromarray(np.rint(picture.clip(0, 1) * 255).astype(np.uint8))
    image = restore(networks, options, given, scale, Sizes())
    return resize(np.asarray(image, np.float32) / 255, Size.of(picture).times(scale))


def restore(networks: Networks, options: PisaOptions, image: Image.Image, scale: int, sizes: Sizes) -> Image.Image:
    """Return the restored image, which may be up to 7 pixels short on a side."""
    wanted, factor = Size(*image.size).times(scale), sizes.process // scale / min(image.size)
    if factor > 1:
        image = image.resize((int(image.width * factor), int(image.height * factor)), Image.Resampling.BICUBIC)
    image = image.resize(Size(*image.size).times(scale), Image.Resampling.BICUBIC)
    image = image.resize((image.width // 8 * 8, image.height // 8 * 8), Image.Resampling.LANCZOS)
    reference = torch.tensor(np.asarray(image)).permute(2, 0, 1)[None] / 255
    decoded = _truncated(_run(networks, options, reference, sizes))
    if fix := {"adain": _adain, "wavelet": _wavelet}.get(options.color_fix):
        decoded = _truncated(fix(decoded / 255, reference))
    image = Image.fromarray(decoded[0].permute(1, 2, 0).numpy())
    return image.resize(wanted, Image.Resampling.BICUBIC) if factor > 1 else image


def _run(networks: Networks, options: PisaOptions, picture: Tensor, sizes: Sizes) -> Tensor:
    vae = networks.vae
    vae.enable_tiling()
    vae.tile_sample_min_size, vae.tile_latent_min_size = VAE_TILE, VAE_TILE // 8
    with on_device(networks) as device:
        latent = vae.encode(picture.to(device, vae.dtype) * 2 - 1).latent_dist.mode() * vae.config.scaling_factor
        residual = _tiled_residual(networks, options, latent, sizes)
        decoded = vae.decode(((latent - residual) / vae.config.scaling_factor).to(vae.dtype)).sample.float().cpu()
    if not decoded.isfinite().all():  # which going to 8 bits would hide
        raise FloatingPointError
    return decoded / 2 + 0.5


def _tiled_residual(networks: Networks, options: PisaOptions, latent: Tensor, sizes: Sizes) -> Tensor:
    height, width = latent.shape[2:]
    if height * width <= sizes.tile**2:
        return _residual(networks, options, latent)
    side = min(sizes.tile, height, width)
    bell = torch.exp(-(((torch.arange(side, device=latent.device) - (side - 1) / 2) / (side / 10)) ** 2) / 2)
    weight, total, weights = torch.outer(bell, bell), torch.zeros_like(latent.float()), torch.zeros_like(latent.float())
    starts = ([*range(0, length - side, side - sizes.overlap), length - side] for length in (height, width))
    for top, left in product(*starts):
        tile = np.s_[..., top : top + side, left : left + side]
        total[tile] += weight * _residual(networks, options, latent[tile])
        weights[tile] += weight
    return total / weights


def _residual(networks: Networks, options: PisaOptions, latent: Tensor) -> Tensor:
    def predict() -> Tensor:
        return networks.unet(latent, TIMESTEP, encoder_hidden_states=networks.prompt).sample.float()

    with networks.with_semantic():
        both = predict()
    if options.pixel == options.semantic:
        return options.pixel * both
    return options.semantic * both + (options.pixel - options.semantic) * predict()


def _truncated(picture: Tensor) -> Tensor:
    return (picture.clamp(0, 1) * 255).to(torch.uint8)


def _adain(picture: Tensor, reference: Tensor) -> Tensor:
    (variance, mean), (wanted, level) = (torch.var_mean(each, (2, 3), keepdim=True) for each in (picture, reference))
    return (picture - mean) * ((wanted + 1e-5) / (variance + 1e-5)).sqrt() + level


def _wavelet(picture: Tensor, reference: Tensor) -> Tensor:
    taps, broad = torch.tensor([0.25, 0.5, 0.25]), (reference - picture).transpose(0, 1)
    for reach in (1, 2, 4, 8, 16):
        padded = functional.pad(broad, [reach] * 4, mode="replicate")
        broad = functional.conv2d(padded, torch.outer(taps, taps)[None, None], dilation=reach)
    return picture + broad.transpose(0, 1)
