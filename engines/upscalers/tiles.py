"""What every upscaler with a network needs: a device, tiles, and any scale."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from engines.imaging.pixels import Picture, Size, resize
from engines.imaging.tiling import Tiling
from engines.runtime.devices import find_device
from engines.runtime.hardware import release_cached_memory

OVERLAP = 32  # source pixels


@contextmanager
def on_device(network: nn.Module) -> Iterator[str]:
    """Keep a network on the device for one picture only, because an engine has planned to use the memory."""
    device = find_device().kind
    try:
        network.to(device)
        with torch.no_grad():
            yield device
    finally:
        network.cpu()
        release_cached_memory(device)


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
