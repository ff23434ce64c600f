"""Muon for kernels and Adam for the rest."""

from collections import defaultdict

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
DECAY = 0.1
NARROWEST = 16  # kernels with fewer channels on either side take in or give out pixels, and suit Adam
QUINTIC = (3.4445, -4.775, 2.0315)  # Keller Jordan's coefficients, which drive singular values toward 1


class Optimizer:
    """Muon needs far fewer steps than Adam alone. Unlike PyTorch's, this steps kernels of one shape together."""

    def __init__(self, network: nn.Module) -> None:
        self.parameters = list(network.parameters())
        device = self.parameters[0].device
        self.kernels: dict[torch.Size, list[Tensor]] = defaultdict(list)
        rest: list[Tensor] = []
        for weight in self.parameters:
            wide = weight.ndim == 4 and min(weight.shape[:2]) >= NARROWEST
            (self.kernels[weight.shape] if wide else rest).append(weight)
        self.momenta = {shape: torch.zeros(len(group), *shape, device=device) for shape, group in self.kernels.items()}
        self.adam = torch.optim.Adam(rest, betas=(0.9, 0.99), fused=True)

    def step(self, loss: Tensor, rate: float) -> None:
        for weight in self.parameters:
            weight.grad = None
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self.parameters, 0.1)
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        with torch.no_grad():
            for shape, group in self.kernels.items():
                gradients = torch.stack([weight.grad for weight in group if weight.grad is not None])
                ahead = gradients.lerp(self.momenta[shape].lerp_(gradients, 1 - MOMENTUM), MOMENTUM).flatten(2)
                # Scaled to the size of an Adam update, so that one rate serves both.
                updates = _orthogonalize(ahead) * 0.2 * max(ahead.shape[1:]) ** 0.5
                steps = rate * (updates.reshape(-1, *shape) + DECAY * torch.stack(group))
                for kernel, step in zip(group, steps, strict=True):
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
