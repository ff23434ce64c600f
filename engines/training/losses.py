"""The losses of the small networks."""

import numpy as np
import torch
from einops import rearrange
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from engines.runtime.layers import Level, conv


def distance(errors: Tensor) -> Tensor:
    """Return each picture's root mean square. Unlike the square itself, it lets nearly clean pictures count too."""
    return (errors.square().mean(dim=(1, 2, 3)) + 1e-5).sqrt()


def texture_error(given: Tensor, wanted: Tensor, scale: int, random: Generator) -> Tensor:
    """Return the sliced Wasserstein distance between the two's small neighborhoods, in each quarter of a patch.

    Where an edge lies is never certain, so the pixels' error is least for a soft one. This asks only that edges as
    crisp as the keyframe's are somewhere near.
    """
    both, errors = torch.cat([given, wanted]).mean(1, keepdim=True), []
    for planes in (both, functional.avg_pool2d(both, 2)):
        kernels = torch.from_numpy(random.standard_normal((24, 25), np.float32)).to(planes.device)
        kernels = functional.normalize(kernels - kernels.mean(1, keepdim=True)).view(-1, 1, 5, 5)
        responses = functional.conv2d(planes, kernels, stride=max(scale - 1, 1))
        even = responses.shape[2] // 2 * 2
        quarters = rearrange(responses[..., :even, :even], "b k (r y) (c x) -> b k r c (y x)", r=2, c=2)
        ours, theirs = quarters.sort().values.chunk(2)
        errors.append((ours - theirs).abs().mean())
    return torch.stack(errors).sum()


class Critic(nn.Module):
    """A network that tells restored pictures from true ones, place by place."""

    def __init__(self) -> None:
        super().__init__()
        levels = ((32, 1, 1), (64, 1, 1), (128, 1, 0))
        self.layers = nn.Sequential(nn.Conv2d(3, levels[0][0], 4, 2, 1), Level(levels), conv(levels[0][0], 1))

    def forward(self, given: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        """Return the loss of the network that made `given`, and the critic's own. Each teaches only its owner."""
        true, frozen = self.layers(wanted), {name: weight.detach() for name, weight in self.layers.named_parameters()}
        judged = torch.func.functional_call(self.layers, frozen, given)
        fooling, telling = true.detach() - judged, self.layers(given.detach()) - true
        return functional.softplus(fooling).mean(), functional.softplus(telling).mean()
