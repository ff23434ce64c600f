"""Muon for the small networks' kernels, which needs far fewer steps than Adam alone."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

MOMENTUM = 0.95
DECAY = 0.1
NARROWEST = 16  # kernels with fewer channels on either side take in or give out pixels, and suit Adam
QUINTIC = (3.4445, -4.775, 2.0315)  # Keller Jordan's coefficients, which drive singular values toward 1


def optimizers_for(network: nn.Module, others: Iterable[Tensor] = ()) -> list[Optimizer]:
    """Return Muon for the network's wide kernels, and Adam for the rest of it and for `others`."""
    kernels, rest = defaultdict[torch.Size, list[Tensor]](list), list(others)
    for weight in network.parameters():
        wide = weight.ndim == 4 and min(weight.shape[:2]) >= NARROWEST
        (kernels[weight.shape] if wide else rest).append(weight)
    return [_Muon([{"params": group} for group in kernels.values()], {}), Adam(rest, betas=(0.9, 0.99), fused=True)]


class _Muon(Optimizer):
    """Unlike PyTorch's, it takes kernels, and steps those of a group together. They all have one shape."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            kernels = group["params"]
            gradients = torch.stack([torch.zeros_like(each) if each.grad is None else each.grad for each in kernels])
            momentum = self.state[kernels[0]].setdefault("momentum", torch.zeros_like(gradients))
            ahead = gradients.lerp(momentum.lerp_(gradients, 1 - MOMENTUM), MOMENTUM).flatten(2)
            # Scaled to the size of an Adam update, so that one rate serves both.
            updates = _orthogonalize(ahead) * 0.2 * max(ahead.shape[1:]) ** 0.5
            steps = group["lr"] * (updates.reshape(gradients.shape) + DECAY * torch.stack(kernels))
            for kernel, step in zip(kernels, steps, strict=True):
                kernel.sub_(step)


def _orthogonalize(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalize(matrices.mT).mT
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    if matrices.is_cuda:
        matrices = matrices.bfloat16()
    linear, cubic, quintic = QUINTIC
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = torch.baddbmm(
            matrices, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear
        )
    return matrices.float()
