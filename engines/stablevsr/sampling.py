"""StableVSR's sampler. Every frame takes a step before any takes the next, in sweeps that alternate in direction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Flows = Callable[[int, int], Tensor]
"""From a frame into its neighbor: [1, 2, height, width] in the result's pixels."""

Noise = Callable[[int, int], Tensor]
"""For a step and a frame. Step 0 gives what the frame starts from."""


@dataclass(frozen=True)
class Networks:
    unet: Any
    controlnet: Any
    vae: Any
    scheduler: Any  # DDPM's
    prompt: Tensor

    def decode(self, latent: Tensor) -> Tensor:
        return self.vae.decode((latent / self.vae.config.scaling_factor).to(self.vae.dtype)).sample.float()

    def velocity(self, latent: Tensor, frame: Tensor, timestep: int, neighbor: Tensor | None) -> Tensor:
        given, hints = (torch.cat([latent, frame], dim=1).to(self.unet.dtype), timestep, self.prompt), {}
        if neighbor is not None:
            down, middle = self.controlnet(*given, controlnet_cond=neighbor.to(self.unet.dtype), return_dict=False)
            hints = {"down_block_additional_residuals": down, "mid_block_additional_residual": middle}
        return self.unet(*given, **hints).sample.float()


def sample(networks: Networks, frames: Tensor, flows: Flows, noise: Noise, steps: int) -> Iterator[list[Tensor]]:
    """Yield the frames' latents each time that one has taken a step. The update is DDPM's, with the noise given."""
    networks.scheduler.set_timesteps(steps)
    timesteps = networks.scheduler.timesteps.tolist()
    signals = [*networks.scheduler.alphas_cumprod[timesteps].tolist(), 1.0]
    latents = [noise(0, index).to(frames.device) for index in range(len(frames))]
    for step, timestep in enumerate(timesteps):
        order, signal, following = range(len(frames))[:: -1 if step % 2 else 1], *signals[step : step + 2]
        beta = 1 - signal / following
        clean: Tensor | None = None
        for index in order:
            neighbor = None if clean is None else warp(networks.decode(clean), flows(index, index - order.step))
            velocity = networks.velocity(latents[index], frames[index : index + 1], timestep, neighbor)
            clean = signal**0.5 * latents[index] - (1 - signal) ** 0.5 * velocity
            mean = (following**0.5 * beta * clean + (1 - beta) ** 0.5 * (1 - following) * latents[index]) / (1 - signal)
            spread = (beta * (1 - following) / (1 - signal)) ** 0.5
            latents[index] = mean + spread * noise(step + 1, index).to(frames.device)
            yield latents


def warp(picture: Tensor, flow: Tensor) -> Tensor:
    """Warp as the ControlNet was trained: positions are scaled as if corners were aligned, and sampled as if not."""
    height, width = picture.shape[2:]
    rows, columns = (torch.arange(side, device=picture.device) for side in (height, width))
    across, down = flow.to(picture.device).unbind(1)
    grid = torch.stack([(columns + across) / (width - 1), (rows[:, None] + down) / (height - 1)], dim=-1)
    return functional.grid_sample(picture, 2 * grid - 1, align_corners=False)
