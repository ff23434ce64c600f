"""Adapters: folders from `sparkui train`, which hold what a large network learned and name the weights beneath it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from engines.errors import UserError
from engines.runtime.checkpoint_files import read_json, read_weights, whole_files

if TYPE_CHECKING:
    from torch import Tensor

CONFIG, TENSORS, BASE = "adapter_config.json", "adapter_model.safetensors", "base_model_name_or_path"  # as peft's
DOWN, UP = ".lora_A.weight", ".lora_B.weight"


def is_adapter(folder: Path) -> bool:
    return (folder / CONFIG).is_file()


def base_of(folder: Path) -> Path:
    """Return the folder of the weights that an adapter goes over. Any other folder is its own base."""
    if not is_adapter(folder):
        return folder
    if not (base := folder / read_json(folder / CONFIG).get(BASE, CONFIG)).is_dir():
        raise UserError(f"{folder} was trained over {base}, which is gone. Give its new place in {folder / CONFIG}.")
    return base


def rank_of(adapter: Path) -> int:
    return read_json(adapter / CONFIG).get("r", 0)


def adaptable(files: Callable[[Path], list[Path]]) -> Callable[[Path], list[Path]]:
    """Extend a function that lists an engine's files to the adapters over them."""
    return lambda folder: (
        files(base_of(folder)) + (whole_files(folder, [CONFIG, TENSORS]) if is_adapter(folder) else [])
    )


def read_adapter(folder: Path, shapes: Mapping[str, Sequence[int]]) -> Callable[[str, "Tensor"], "Tensor"]:
    """Return a function that gives a tensor as the adapter changes it, from its name and the base's tensor.

    A LoRA is added into the weights, so restoring takes no longer with one. `shapes` are the base's.
    """
    if not is_adapter(folder):
        return lambda _name, tensor: tensor
    learned, config = read_weights(folder / TENSORS), read_json(folder / CONFIG)
    loras = {
        name.replace(DOWN, ".weight"): (learned.pop(name.replace(DOWN, UP)), learned.pop(name))
        for name in [name for name in learned if name.endswith(DOWN)]
    }
    found = {name: [*each.shape] for name, each in learned.items()}
    found |= {name: [len(up), down.shape[1]] for name, (up, down) in loras.items()}
    if misfits := [name for name, shape in found.items() if [*shapes.get(name, ())] != shape]:
        raise UserError(f"The adapter in {folder} does not fit {base_of(folder)}, at {misfits[0]}. Train it again.")

    def adapted(name: str, tensor: "Tensor") -> "Tensor":
        if name not in loras:
            return learned.get(name, tensor)
        return tensor.float().addmm(*loras[name], alpha=config["lora_alpha"] / config["r"])

    return adapted
