"""VGG-16's convolutional layers, on which LPIPS and DISTS are built."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from engines.runtime.checkpoint_files import read_weights
from engines.runtime.layers import channels_last, for_imagenet

STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # their layers, as torchvision numbers them

Pooling = Callable[[Tensor], Tensor]
_max_pool = partial(functional.max_pool2d, kernel_size=2)


class Vgg(nn.Module):
    def __init__(self, file: Path) -> None:
        super().__init__()
        tensors, self.stages = read_weights(file), nn.ModuleList()
        for stage in STAGES:
            layers = nn.Sequential()
            for number in stage:
                outputs, inputs = tensors[f"features.{number}.weight"].shape[:2]
                layers.extend(nn.Sequential(layer := nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(inplace=True)))
                layer.load_state_dict({name: tensors[f"features.{number}.{name}"] for name in ("weight", "bias")})
            self.stages.append(layers)
        channels_last(self).requires_grad_(False)

    def forward(self, pictures: Tensor, pool: Pooling = _max_pool) -> Iterator[Tensor]:
        """Yield each stage's features of a batch in 0..1."""
        features = for_imagenet(pictures).contiguous(memory_format=torch.channels_last)
        for index, stage in enumerate(self.stages):
            yield (features := stage(pool(features) if index else features))


def directions(features: Tensor) -> Tensor:
    """Return each pixel's features at a length of 1."""
    return features / (features.square().sum(1, keepdim=True) + 1e-20).sqrt()
