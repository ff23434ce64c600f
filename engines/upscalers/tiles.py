"""What every upscaler with a network needs: a device, tiles, and any scale."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from engines.imaging.pixels import Picture, Size, resize
from engines.imaging.tiling import Tiling
from engines.runtime.layers import on_device

OVERLAP = 32  # source pixels


def enlarge_in_tiles(
    network: nn.Module, run: Callable[[Tensor], Tensor], picture: Picture, scale: int, side: int
) -> Picture:
    """Enlarge a picture in tiles. `run` enlarges by its own factor, and is repeated or resized to give `scale`."""
    size = Size.of(picture)
    result = np.zeros((*size.times(scale)[::-1], 3), np.float32)
    with on_device(network) as device:
        for tile in Tiling(Size(side, side), OVERLAP).cover(size):
            part = picture[tile.slices(1)]
            enlarged = run(given := torch.tensor(part, device=device).permute(2, 0, 1)[None])
            if given.shape[3] < enlarged.shape[3] < given.shape[3] * scale:
                enlarged = run(enlarged)
            sized = resize(enlarged[0].permute(1, 2, 0).contiguous().cpu().numpy(), Size.of(part).times(scale))
            result[tile.slices(scale)] += sized * tile.weights(scale)[..., None]
    return result
