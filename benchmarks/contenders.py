"""Our SparkVSR and the baseline, each as a function from a request to its frames, and the requests that they get."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from random_weights import empty_network
from torch import Tensor
from torch.nn import functional

from engines.cogvideox.inference import restore
from engines.cogvideox.networks import Checkpoint, Networks
from engines.cogvideox.planner import MemoryPlan, plan_memory
from engines.cogvideox.transformer import MOTION_OFFSET, TIMESTEP, rotary_positions, signal_at_timestep
from engines.cogvideox.variant import FRAMES_PER_LATENT, SPARKVSR, CogVideoXOptions
from engines.contract import Array, EngineConfig, Hardware, Request, Restore
from engines.imaging.pixels import Picture, Size

SCALE = 4


def plan_for(hardware: Hardware, size: Size) -> MemoryPlan:
    """For the published networks, and a result of `size`."""
    source = Size(size.width // SCALE, size.height // SCALE)
    return plan_memory(SPARKVSR, EngineConfig(Path("no weights"), CogVideoXOptions(), source, SCALE, hardware=hardware))


def ours(checkpoint: Checkpoint, plan: MemoryPlan, compiled: bool = False) -> Restore:
    return partial(restore, Networks(checkpoint, plan, compiled), SPARKVSR)


def baseline(checkpoint: Checkpoint, device: str, dtype: torch.dtype) -> Restore:
    """diffusers as the authors' scripts use it: stock VAE tiling, a doubled batch for guidance, and nothing kept.

    It is spared their text encoder. Sides must be multiples of 16 once enlarged, and there must be 8n+1 frames.
    """
    vae, transformer = (_stock(checkpoint, name, device, dtype) for name in ("vae", "transformer"))
    vae.enable_tiling()
    prompt = torch.from_numpy(checkpoint.prompt())[None].to(device, dtype)
    signal, scaling = signal_at_timestep(checkpoint.configs["scheduler"]), vae.config.scaling_factor

    def encode(pictures: list[Picture], scale: int) -> Tensor:
        video = torch.from_numpy(np.stack(pictures)).permute(3, 0, 1, 2).contiguous().to(device)
        video = functional.interpolate(video, scale_factor=scale, mode="bilinear")[None] * 2 - 1
        return vae.encode(video.to(dtype)).latent_dist.mode() * scaling

    @torch.no_grad()
    def run(request: Request) -> Iterator[Picture]:
        source = encode(list(request.frames), request.scale)
        slots = torch.zeros_like(source)
        for index, picture in request.keyframes.items():
            slots[:, :, index // FRAMES_PER_LATENT] = encode([picture] * FRAMES_PER_LATENT, 1)[:, :, 0]
        conditions = [slots] if request.guidance == 1 else [slots, torch.zeros_like(slots)]
        latents = torch.cat([torch.cat([source, condition], dim=1) for condition in conditions]).transpose(1, 2)
        latents = torch.cat([latents[:, :1], latents], dim=1)
        velocities = transformer(
            hidden_states=latents,
            encoder_hidden_states=prompt.expand(len(latents), -1, -1),
            timestep=torch.tensor([TIMESTEP] * len(latents), device=device),
            ofs=torch.tensor([MOTION_OFFSET], device=device),
            image_rotary_emb=rotary_positions(transformer, latents.shape[1], *latents.shape[3:], device=latents.device),
        ).sample[:, 1:]
        velocity = velocities[-1:].lerp(velocities[:1], request.guidance).transpose(1, 2)
        video = vae.decode((signal**0.5 * source - (1 - signal) ** 0.5 * velocity) / scaling).sample
        return iter((video[0] / 2 + 0.5).clamp(0, 1).permute(1, 2, 3, 0).float().cpu().numpy())

    return run


def loop(frames: int, size: Size) -> dict[str, Request]:
    """A restorer's requests in order, with one memory between them. The one at 1.5 only prepares for the last."""
    kept: dict[str, Array] = {}
    random = np.random.default_rng(0)

    def cached(name: str, make: Callable[[], Array]) -> Array:
        if name not in kept:
            kept[name] = make()
        return kept[name]

    def grain(scale: int) -> Picture:
        """A GPU runs faster on flat pictures. This is faint, so that a trace's blank result is no error."""
        return 0.45 + 0.1 * random.random((size.height // scale, size.width // scale, 3), np.float32)

    first = Request([grain(SCALE) for _ in range(frames)], {0: grain(1)}, SCALE, 1, cached)
    changed = replace(first, keyframes={0: grain(1)})
    return {
        "first render": first,
        "keyframe changed": changed,
        "guidance 1 to 1.5": replace(changed, guidance=1.5),
        "guidance 1.5 to 0.5": replace(changed, guidance=0.5),
    }


def _stock(checkpoint: Checkpoint, name: str, device: str, dtype: torch.dtype) -> Any:
    network, tensors = empty_network(name, checkpoint.configs[name]), checkpoint.tensors(name)
    network.load_state_dict({key: tensors.read(key).to(device, dtype) for key in tensors.shapes}, assign=True)
    return network
