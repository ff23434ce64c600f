"""The small enlarging network behind Lite's blind result and, at a larger size, the bundled upscaler."""

from pathlib import Path

import cv2
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from engines.contract import SCALES
from engines.layers import as_picture, as_tensor, channels_last, conv
from engines.pixels import Picture, Size

STRIP_PIXELS = 2**19  # large pictures go through in strips, which bounds memory


class Network(nn.Module):
    """Residual blocks at the source's size, then one head per scale that predicts the difference from bicubic."""

    def __init__(self, channels: int, blocks: int) -> None:
        super().__init__()
        self.stem = conv(3, channels)
        self.blocks = nn.ModuleList(
            nn.Sequential(conv(channels, channels), nn.ReLU(inplace=True), conv(channels, channels))
            for _ in range(blocks)
        )
        self.heads = nn.ModuleDict({str(scale): conv(channels, 3 * scale**2) for scale in SCALES})
        channels_last(self)

    def forward(self, pictures: Tensor, scale: int) -> Tensor:
        """[batch, 3, height, width] in 0..1 to the same at `scale` times the size, not clamped."""
        return functional.interpolate(pictures, scale_factor=scale, mode="bicubic") + self._detail(pictures, scale)

    @torch.inference_mode()
    def enlarge(self, picture: Picture, scale: int) -> Picture:
        size = Size.of(picture)
        enlarged = cv2.resize(picture, size.times(scale), interpolation=cv2.INTER_CUBIC)  # far faster than PyTorch's
        reach = 2 * len(self.blocks) + 2  # with this many rows around it, a strip comes out as it would in the whole
        rows = max(STRIP_PIXELS // size.width, 4 * reach)
        for top in range(0, size.height, rows):
            above = min(top, reach)
            detail = as_picture(self._detail(as_tensor(picture[top - above : top + rows + reach]), scale))
            enlarged[top * scale : (top + rows) * scale] += detail[above * scale : (above + rows) * scale]
        return enlarged.clip(0, 1, out=enlarged)

    def _detail(self, pictures: Tensor, scale: int) -> Tensor:
        features = self.stem(pictures - 0.5)
        for block in self.blocks:
            features = block(features).add_(features)
        return functional.pixel_shuffle(self.heads[str(scale)](features), scale)


def load_network(file: Path) -> Network:
    """The tensors' shapes give the network's size, so retrained weights of any size load."""
    tensors = load_file(file)
    blocks = {name.split(".")[1] for name in tensors if name.startswith("blocks.")}
    network = Network(channels=len(tensors["stem.bias"]), blocks=len(blocks))
    network.load_state_dict(tensors)
    return network.eval()
