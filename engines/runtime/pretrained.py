"""Load diffusers' and transformers' own networks, and move pictures in and out of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from engines.errors import UserError
from engines.imaging.pixels import Picture
from engines.runtime.adapters import is_adapter, read_adapter


def load_pretrained(
    kind: Any, folder: Path, device: str = "cpu", dtype: str = "float32", adapter: Path | None = None, **config: object
) -> Any:
    """Load a network, and refuse one that lacks a tensor. The libraries only warn, and leave it partly random."""
    transformers.utils.logging.disable_progress_bar()
    network, report = kind.from_pretrained(folder, use_safetensors=True, output_loading_info=True, **config)
    if report["missing_keys"]:
        raise UserError(f"The weights in {folder} lack {min(report['missing_keys'])}. Download them again.")
    if adapter and is_adapter(adapter):
        adapted = read_adapter(adapter, {name: weight.shape for name, weight in network.named_parameters()})
        for name, weight in network.named_parameters():
            weight.data = adapted(name, weight.data)
    # As a plain module, since diffusers warns of every cast.
    return torch.nn.Module.to(network, device, getattr(torch, dtype)).eval().requires_grad_(False)


def embed_empty_prompt(folder: Path) -> Tensor:
    """Embed the empty prompt as Stable Diffusion 2 does: the start and end tokens, padded with token 0, unmasked."""
    encoder = load_pretrained(transformers.CLIPTextModel, folder)
    tokens = torch.zeros(1, encoder.config.max_position_embeddings, dtype=torch.long)
    tokens[0, :2] = encoder.config.vocab_size - torch.tensor([2, 1])
    return encoder(tokens).last_hidden_state


def signed(pictures: Sequence[Picture], multiple: int) -> Tensor:
    """Return pictures as [frames, 3, height, width] in -1..1, with their edges repeated up to a multiple."""
    height, width = pictures[0].shape[:2]
    padded = np.pad(np.stack(pictures), ((0, 0), (0, -height % multiple), (0, -width % multiple), (0, 0)), "edge")
    return torch.from_numpy(2 * padded - 1).permute(0, 3, 1, 2)


def unsigned(frames: Tensor, title: str) -> Picture:
    """Return frames as [frames, height, width, 3] in 0..1. Raises UserError if they hold NaN."""
    if not frames.isfinite().all():
        raise UserError(
            f"{title} gave invalid numbers (NaN) in place of a picture. Try --dtype float32, and check its weights."
        )
    return (frames.float().permute(0, 2, 3, 1) / 2 + 0.5).clamp(0, 1).contiguous().cpu().numpy()


def seeded_noise(shape: Sequence[int], *keys: int) -> Tensor:
    """Return noise that is the same for the same keys, on any device."""
    return torch.from_numpy(np.random.default_rng(keys).standard_normal(shape, np.float32))
