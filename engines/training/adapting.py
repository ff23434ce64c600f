"""Make a large network learn as a LoRA, or whole, and save what it learned as an adapter."""

import json
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from engines.runtime.adapters import BASE, CONFIG, TENSORS, base_of, is_adapter
from engines.runtime.checkpoint_files import read_weights
from engines.training.course import Material, Pair, Setup, Stage
from engines.training.textures import Levels

LAYERS = ["to_q", "to_k", "to_v", "to_out.0"]  # of every attention


def can_make_lora() -> bool:
    return find_spec("peft") is not None


def make_adaptable(network: Any, setup: Setup) -> tuple[list[Tensor], Callable[[Path], None]]:
    """Return the weights that learn, which are in float32, and a function that saves them into a folder.

    `network` has the base's weights. If the setup names an adapter, learning goes on from that.
    """
    assert setup.weights, "a large network never starts from nothing"
    config: dict[str, Any] = {"r": setup.rank}
    if setup.rank:
        import peft

        config |= {"peft_type": "LORA", "lora_alpha": setup.rank, "target_modules": LAYERS}
        peft.inject_adapter_in_model(peft.LoraConfig(**config), network)
    else:
        network.requires_grad_(True)
    # peft names a LoRA's tensors in memory after the adapter, and in a file without that name.
    learning = {name.replace(".default.", "."): each for name, each in network.named_parameters() if each.requires_grad}
    learned = read_weights(setup.weights / TENSORS) if is_adapter(setup.weights) else learning
    for name, weight in learning.items():
        weight.data = learned[name].to(weight.device, torch.float32).detach()
    config[BASE] = str(base_of(setup.weights).resolve())

    def save(folder: Path) -> None:
        save_file({name: weight.detach().cpu().contiguous() for name, weight in learning.items()}, folder / TENSORS)
        (folder / CONFIG).write_text(json.dumps(config, indent=1))

    network.enable_gradient_checkpointing()
    return list(learning.values()), save


def make_pair(stage: Stage, material: Material, random: np.random.Generator) -> Pair:
    return material.pair(1 if random.random() < stage.pictures else stage.frames, random)


def as_signed(levels: Levels, device: str) -> Tensor:
    """Return frames as [time, 3, row, column] in -1..1."""
    return torch.from_numpy(levels).to(device).permute(0, 3, 1, 2) / 127.5 - 1
