"""Parts for small convolutional networks, and their files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import torch
from einops import rearrange
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from engines.errors import UserError
from engines.imaging.pixels import Picture
from engines.runtime.devices import cpu_dtype, find_device
from engines.runtime.hardware import release_cached_memory

ModuleT = TypeVar("ModuleT", bound=nn.Module)


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = conv(channels, channels), conv(channels, channels, gain=0.3)

    def forward(self, features: Tensor) -> Tensor:
        return self.second(self.first(features).relu_()).add_(features)


class Level(nn.Module):
    """A U-Net. Each of `levels` gives its channels, and its blocks before and after the next, which is half its size.

    A weight costs a quarter as much time on each level down, and sees twice as far.
    """

    def __init__(self, levels: Sequence[tuple[int, int, int]]) -> None:
        super().__init__()
        (channels, before, after), *lower = levels
        self.before = nn.Sequential(*(Block(channels) for _ in range(before)))
        self.after = nn.Sequential(*(Block(channels) for _ in range(after)))
        self.lower = None
        if lower:
            width = lower[0][0]
            down, up = nn.Conv2d(channels, width, 2, stride=2), conv(width, 4 * channels, side=1, gain=0.3)
            self.lower = nn.Sequential(down, Level(lower), up)

    def forward(self, features: Tensor) -> Tensor:
        features = self.before(features)
        if self.lower is not None:
            height, width = features.shape[2:]
            features = unfold(self.lower(padded_to_even(features)), 2)[..., :height, :width].add_(features)
        return self.after(features)


def padded_to_even(planes: Tensor) -> Tensor:
    height, width = planes.shape[2:]
    return functional.pad(planes, (0, width % 2, 0, height % 2)) if width % 2 or height % 2 else planes


def conv(inputs: int, outputs: int, side: int = 3, gain: float = 1) -> nn.Conv2d:
    """Return a padded convolution. `gain` scales the weights that training starts from."""
    layer = nn.Conv2d(inputs, outputs, side, padding=side // 2)
    for parameter in layer.parameters():
        parameter.data *= gain
    return layer


def unfold(cells: Tensor, scale: int) -> Tensor:
    """Spread each pixel's channels over a square of pixels. Unlike a pixel shuffle, it keeps channels last."""
    rows = rearrange(cells, "b (y xc) h w -> b (h y) (w xc)", y=scale)  # whole runs are copied far faster than values
    return torch.unflatten(rows, 2, (scale * cells.shape[3], -1)).permute(0, 3, 1, 2)


def as_tensor(picture: Picture) -> Tensor:
    """Return a batch of one that shares the picture's memory."""
    return torch.from_numpy(picture)[None].permute(0, 3, 1, 2)


def for_imagenet(pictures: Tensor) -> Tensor:
    """Return a batch in 0..1 as networks that were trained on ImageNet take it."""
    mean, deviation = pictures.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (pictures - mean) / deviation


def as_picture(batch: Tensor) -> Picture:
    return batch[0].permute(1, 2, 0).contiguous().cpu().numpy()


def ready_on(device: str, network: ModuleT) -> ModuleT:
    """Move a network that gives only changes to pictures, or weights for them, so bfloat16 costs them no depth."""
    return network.to(device, getattr(torch, cpu_dtype()) if device == "cpu" else torch.float32)


def channels_last(network: ModuleT) -> ModuleT:
    """Convert a network to the layout of a Picture, which is the fast one on CPUs and GPUs alike."""
    return network.to(memory_format=torch.channels_last)


def save_weights(network: nn.Module, file: Path) -> None:
    save_file({name: tensor.half().cpu().contiguous() for name, tensor in network.state_dict().items()}, file)


def load_weights(network: ModuleT, file: Path) -> ModuleT:
    try:
        network.load_state_dict(load_file(file))
    except (RuntimeError, SafetensorError) as error:
        kind = type(network).__name__.lower()
        raise UserError(f"{file} does not hold the {kind} network. Name what “sparkui train” made.") from error
    return channels_last(network).eval()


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
