"""Check a folder of networks in diffusers' layout from its configs and headers, without loading any."""

import json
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
    """The files of a network that is not in shards. transformers names its tensors' file otherwise than diffusers."""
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
        return json.loads(_existing(file).read_bytes())
    except ValueError as error:
        raise UserError(f"{file} is damaged.") from error


def _check_whole(file: Path) -> None:
    """Opening a file compares its length with its header, and so finds one that is cut short."""
    try:
        with safe_open(_existing(file), "numpy", backend=UNMAPPED):
            pass
    except SafetensorError as error:
        raise UserError(f"{file} is cut short or damaged.") from error


def _existing(file: Path) -> Path:
    if not file.is_file():
        raise UserError(f"{file} is missing.")
    return file
