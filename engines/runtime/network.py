"""The bundled upscaler's network, and the parts of it that Lite's blind network shares."""

from collections.abc import Callable
from typing import Any

import cv2
import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional

from engines.imaging.pixels import Picture, Size, resize
from engines.runtime.layers import Level, as_tensor, conv

HEADS = (1, 2, 4)  # the scales that are trained; 3 is reduced from 4
LEVELS = ((32, 2, 2), (64, 2, 2), (128, 2, 0))
GAIN = 4  # pixels go in this much stronger, and detail comes out this much weaker, so that features are near 1
STRIP_PIXELS = 2**19
HEAD_PIXELS, HEAD_REACH = 2**15, 3
REACH = 48  # rows: no network here sees farther, so a strip with as many around it comes out as it would in the whole


class Heads(nn.ModuleDict):
    """An output layer for each scale, predicting the difference from bicubic as a square of pixels in channels."""

    def __init__(self, channels: int) -> None:
        super().__init__({str(scale): conv(channels, 3 * scale**2, gain=0.01) for scale in HEADS})

    def forward(self, features: Tensor, scale: int) -> Tensor:
        head: Any = self[str(scale)]
        return functional.conv2d(features, head.weight / GAIN, head.bias / GAIN, padding=1)

    def enlarge(self, picture: Picture, features: Tensor, scale: int, unweave: bool = False) -> Picture:
        trained, size = trained_scale(scale), Size.of(picture)
        enlarged = cv2.resize(picture, size.times(trained), interpolation=cv2.INTER_CUBIC)  # far faster than PyTorch's
        squares = torch.from_numpy(enlarged).view(size.height, trained, size.width, -1)
        rows = max(HEAD_PIXELS // size.width, 8 * HEAD_REACH)
        for top in range(0, size.height, rows):  # a few at a time, so that no second picture is ever held
            above = min(top, HEAD_REACH)
            cells = self(features[:, :, top - above : top + rows + HEAD_REACH], trained)
            cells = (_without_weave(cells, trained) if unweave else cells)[0, :, above : above + rows]
            squares[top : top + rows] += rearrange(cells.cpu(), "(y xc) h w -> h y w xc", y=trained)
        return resize(enlarged, size.times(scale))


class Enlarger(nn.Module):
    """A U-Net at the source's size."""

    def __init__(self) -> None:
        super().__init__()
        self.stem, self.trunk, self.heads = conv(4, LEVELS[0][0]), Level(LEVELS), Heads(LEVELS[0][0])

    def forward(self, frames: Tensor) -> Tensor:
        """Return features for the heads, from what `as_input` gives."""
        return self.trunk(self.stem(frames))

    @torch.inference_mode()
    def enlarge(self, picture: Picture, scale: int, softness: float, unweave: bool = False) -> Picture:
        frames = as_input(as_tensor(picture), torch.tensor([softness])).to(self.stem.weight)
        return self.heads.enlarge(picture, in_strips(self, frames), scale, unweave)


def trained_scale(scale: int) -> int:
    return min(head for head in HEADS if head >= scale)


def _without_weave(cells: Tensor, scale: int) -> Tensor:
    """Take out any checkered pattern on the grid of the source's pixels, which is a network's cheapest texture."""
    steady = torch.unflatten(functional.avg_pool2d(cells, 5, 1, 2), 1, (scale, scale, 3))
    for axis in (1, 2):
        steady = steady - steady.mean(axis, keepdim=True)
    return cells - steady.flatten(1, 3)


def as_input(pictures: Tensor, softness: Tensor) -> Tensor:
    """Return a batch in 0..1 as the networks take it, with a fourth channel for the blur to take out."""
    planes = softness[:, None, None, None].expand_as(pictures[:, :1])
    return torch.cat([GAIN * (pictures - 0.5), planes], dim=1).contiguous(memory_format=torch.channels_last)


def in_strips(layers: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
    """Put a large picture through `layers` a strip at a time, which bounds the memory that they work in."""
    height, width = inputs[0].shape[2:]
    rows = REACH * max(STRIP_PIXELS // (width * REACH), 4)
    if height <= rows + REACH:
        return layers(*inputs)
    strips = []
    for top in range(0, height, rows):
        above = min(top, REACH)
        strip = layers(*(each[:, :, top - above : top + rows + REACH] for each in inputs))
        strips.append(strip[:, :, above : above + rows])
    return torch.cat(strips, dim=2)
