"""Check a folder of networks in diffusers' layout from its configs and headers, without loading any."""

import json
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from engines.errors import UserError

SCHEDULER = "scheduler/scheduler_config.json"
# By default each tensor that safetensors reads keeps its whole file mapped, and Windows charges every map in full to
# the page file.
UNMAPPED = "pread"


def network_names(network: str) -> list[str]:
    """Return the files of a network that is not in shards. transformers names them otherwise than diffusers."""
    stem = "model" if network.endswith("_encoder") else "diffusion_pytorch_model"
    return [f"{network}/config.json", f"{network}/{stem}.safetensors"]


def whole_files(folder: Path, names: Iterable[str | Path]) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"there is no folder {folder}.")
    files = [folder / name for name in names]
    for file in files:
        if file.suffix == ".json":
            read_json(file)
        else:
            _check_whole(file)
    return files


def read_json(file: Path) -> Any:
    try:
        return json.loads(existing_file(file).read_bytes())
    except ValueError as error:
        raise UserError(f"{file} is damaged.") from error


def _check_whole(file: Path) -> None:
    """Raise UserError if a safetensors file is cut short. Opening it compares its length with its header."""
    try:
        with safe_open(existing_file(file), "numpy", backend=UNMAPPED):
            pass
    except SafetensorError as error:
        raise UserError(f"{file} is cut short or damaged.") from error


def existing_file(file: Path) -> Path:
    if not file.is_file():
        raise UserError(f"there is no file {file}.")
    return file


def read_weights(file: Path) -> dict[str, Any]:
    """Read a file of weights. A pickle can run code, so only tensors and plain values are let out of one."""
    import torch
    from safetensors.torch import load_file

    try:
        if file.suffix.lower() == ".safetensors":
            return load_file(file, backend=UNMAPPED)
        return torch.load(file, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, SafetensorError, RuntimeError, EOFError, KeyError, IndexError) as error:
        raise UserError(
            f"{file.name} is damaged, or holds more than weights, which is not safe to load. "
            "Download it again, as .safetensors if it is offered so."
        ) from error
