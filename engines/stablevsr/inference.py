"""Restore one window with StableVSR, a tile at a time."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import diffusers
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.optical_flow import raft_large

from engines.contract import EngineConfig, Request, Restore
from engines.errors import UserError
from engines.imaging.motion import Motion, stretch
from engines.imaging.pixels import Picture, Size, resize
from engines.imaging.tiling import Tile
from engines.runtime.adapters import base_of
from engines.runtime.checkpoint_files import read_weights
from engines.runtime.hardware import detect_out_of_memory
from engines.runtime.placement import Placement, cells_covering
from engines.runtime.pretrained import embed_empty_prompt, load_pretrained, seeded_noise, signed, unsigned
from engines.stablevsr.config import CELL, RAFT, RAFT_FILE, SCALE, StableVsrOptions, plan
from engines.stablevsr.sampling import Flows, Networks, sample

RAFT_LEAST_SIDE = 128


def load(config: EngineConfig[StableVsrOptions]) -> Restore:
    placement = plan(config)
    with detect_out_of_memory():
        networks = load_networks(config.weights, placement.device, placement.dtype, placement.vae_dtype)
        estimate = load_flows(config.accessories, placement.device)
    return partial(_restore, networks, placement, config.options, estimate)


def load_networks(weights: Path, device: str, dtype: str, vae_dtype: str) -> Networks:
    """Load the networks singly. The published index names a pipeline that diffusers lacks, and an unused scheduler."""
    folder = base_of(weights)
    unlabelled: dict[str, Any] = {"num_class_embeds": None}  # StableVSR does not use the base model's noise level
    unet = load_pretrained(diffusers.UNet2DConditionModel, folder / "unet", device, dtype, **unlabelled)
    return Networks(
        unet,
        load_pretrained(diffusers.ControlNetModel, folder / "controlnet", device, dtype, weights, **unlabelled),
        load_pretrained(diffusers.AutoencoderKL, folder / "vae", device, vae_dtype),
        diffusers.DDPMScheduler.from_pretrained(folder / "scheduler"),
        embed_empty_prompt(folder / "text_encoder").to(device, unet.dtype),
    )


def load_flows(accessories: Mapping[str, Path], device: str) -> Callable[[Tensor], Flows]:
    """Return a function that estimates the flows of some frames: with RAFT, if that is among the accessories."""
    raft = accessories.get(RAFT.name)
    return partial(_raft_flows, _load_raft(raft).to(device)) if raft else _dis_flows


@torch.inference_mode()
def _restore(
    networks: Networks,
    placement: Placement,
    options: StableVsrOptions,
    estimate: Callable[[Tensor], Flows],
    request: Request,
) -> Iterator[Picture]:
    size, frames, unit = Size.of(request.frames[0]), signed(request.frames, CELL), CELL * request.scale
    cells, count = cells_covering(size, CELL), len(frames)
    tiles, video = placement.tiling.cover(cells), np.zeros((count, *cells.times(unit)[::-1], 3), np.float32)

    def noise(tile: Tile, step: int, index: int) -> Tensor:
        """Return noise seeded by the frame's own number, so that tiles and windows agree where they overlap."""
        whole = seeded_noise((1, 4, *frames.shape[2:]), options.seed, request.first + index, step)
        return whole[..., *tile.slices(CELL)]

    with detect_out_of_memory():
        for number, tile in enumerate(tiles):
            part = frames[..., *tile.slices(CELL)].to(placement.device)
            sampling = sample(networks, part, cache(estimate(part)), partial(noise, tile), options.steps)
            for visits, latents in enumerate(sampling, start=1):  # noqa: B007 - the last are the result
                request.stepped(number * options.steps + visits / count, len(tiles) * options.steps)
            for frame, latent in zip(video, latents, strict=True):
                place = frame[tile.slices(unit)]
                picture = resize(unsigned(networks.decode(latent), "StableVSR")[0], Size.of(place))
                place += picture * tile.weights(unit)[..., None]
    for frame in video:
        yield np.ascontiguousarray(frame[: size.height * request.scale, : size.width * request.scale])


def _load_raft(folder: Path) -> nn.Module:
    """Load RAFT in training mode, as the authors left it, so that each pair is normalized by its own statistics."""
    raft = raft_large()
    try:
        raft.load_state_dict(read_weights(folder / RAFT_FILE.name))
    except RuntimeError as error:
        raise UserError(f"{folder} holds another model, not RAFT. {RAFT.weights.remedy}") from error
    return raft


def _raft_flows(raft: nn.Module, frames: Tensor) -> Flows:
    height, width = (SCALE * side for side in frames.shape[2:])

    def enlarged(index: int) -> Tensor:
        picture = functional.interpolate(frames[index : index + 1], scale_factor=SCALE, mode="bicubic")
        padding = (0, max(RAFT_LEAST_SIDE - width, 0), 0, max(RAFT_LEAST_SIDE - height, 0))
        return functional.pad(picture, padding, mode="replicate")

    return lambda frame, neighbor: raft(enlarged(frame), enlarged(neighbor))[-1][..., :height, :width].cpu()


def _dis_flows(frames: Tensor) -> Flows:
    pictures = list(unsigned(frames, "StableVSR"))
    motion, size = Motion(pictures), Size.of(pictures[0]).times(SCALE)
    return lambda frame, neighbor: torch.from_numpy(stretch(motion.step(frame, neighbor), size)).permute(2, 0, 1)[None]
