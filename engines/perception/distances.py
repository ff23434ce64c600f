"""Compute LPIPS (Zhang and others, 2018; VGG, version 0.1) and DISTS (Ding and others, 2020)."""

from itertools import chain
from math import ceil
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from engines.errors import UserError
from engines.imaging.pixels import Picture, Size
from engines.perception import DISTS, LPIPS, VGG
from engines.perception.vgg import STAGES, Vgg, directions
from engines.runtime.checkpoint_files import read_weights
from engines.runtime.devices import find_device

SHORTEST_SIDE = 16  # VGG halves a picture four times
LONGEST_SIDE = 1024  # a larger picture is measured in equal tiles, which bounds the memory
STABILIZER = 1e-6


class Distances:
    def __init__(self, folder: Path, device: str | None = None) -> None:
        self._device = device or find_device().kind
        self._vgg = Vgg(folder / VGG.name).to(self._device)
        lpips, dists = read_weights(folder / LPIPS.name), read_weights(folder / DISTS.name)
        self._importance = [lpips[f"lin{n}.model.1.weight"].flatten().to(self._device) for n in range(len(STAGES))]
        shares = torch.stack([dists["alpha"].flatten(), dists["beta"].flatten()]).to(self._device)
        self._shares = shares / shares.sum()

    @torch.inference_mode()
    def __call__(self, picture: Picture, truth: Picture) -> tuple[float, float]:
        """Return LPIPS and DISTS. Both are 0 for pictures that are the same."""
        if min(size := Size.of(truth)) < SHORTEST_SIDE:
            raise UserError(f"Pictures of {size} are too small for LPIPS and DISTS. Score them without those.")
        pair = torch.from_numpy(np.stack([picture, truth])).permute(0, 3, 1, 2).to(self._device)
        across, down = (ceil(side / LONGEST_SIDE) for side in size)
        tiles = [tile for row in pair.tensor_split(down, 2) for tile in row.tensor_split(across, 3)]
        lpips, dists = np.mean([(self._lpips(tile), float(self._dists(tile))) for tile in tiles], axis=0).tolist()
        return lpips, max(dists, 0)

    def _lpips(self, pair: Tensor) -> float:
        errors = (directions(features).diff(dim=0).square().mean((0, 2, 3)) for features in self._vgg(pair))
        return sum(float(error @ weights) for error, weights in zip(errors, self._importance, strict=True))

    def dists_loss(self, given: Tensor, wanted: Tensor) -> Tensor:
        """Return the mean DISTS of two batches in 0..1, with its gradient. It holds one pair's features at a time."""
        pairs = torch.stack([given, wanted], dim=1)
        return torch.stack([checkpoint(self._dists, pair, use_reentrant=False) for pair in pairs]).mean()

    def _dists(self, pair: Tensor) -> Tensor:
        likeness = torch.cat([_likeness(each.float()) for each in chain([pair], self._vgg(pair, _l2_pool))], dim=1)
        return 1 - (self._shares * likeness).sum()


def _likeness(pair: Tensor) -> Tensor:
    """Return, for each channel, how alike the two are in texture, which is its mean, and in structure."""
    means = pair.mean((2, 3), keepdim=True)
    centered = pair - means
    ratios = [
        (2 * each.prod(0).mean((1, 2)) + STABILIZER, each.square().mean((2, 3)).sum(0)) for each in (means, centered)
    ]
    return torch.stack([shared / (total + STABILIZER) for shared, total in ratios])


def _l2_pool(features: Tensor) -> Tensor:
    """Halve by the root of a weighted mean of squares, which DISTS has in place of the maximum."""
    window, channels = features.new_tensor([0.25, 0.5, 0.25]), features.shape[1]
    kernels = window.outer(window).expand(channels, 1, 3, 3)
    return (functional.conv2d(features.square(), kernels, stride=2, padding=1, groups=channels) + 1e-12).sqrt()
