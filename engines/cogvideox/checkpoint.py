"""Recognize a published checkpoint folder, without loading it."""

import json
from pathlib import Path
from typing import Any

from engines.cogvideox.variant import Variant
from engines.errors import UserError

# The tokenizer is not among them: the only prompt is the empty one, whose tokens are known.
NETWORKS = {"transformer": "diffusion_pytorch_model", "vae": "diffusion_pytorch_model", "text_encoder": "model"}
SCHEDULER = "scheduler/scheduler_config.json"


def checkpoint_files(variant: Variant, folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"there is no folder {folder}.")
    files = [folder / SCHEDULER]
    for network, stem in NETWORKS.items():
        index = folder / network / f"{stem}.safetensors.index.json"
        shards = sorted(set(_read_json(index)["weight_map"].values())) if index.exists() else [f"{stem}.safetensors"]
        files += [folder / network / name for name in ("config.json", *shards)]
    for file in files:
        if not file.is_file():
            raise UserError(f"{folder} lacks {file.relative_to(folder)}.")
    channels = _read_json(folder / "transformer/config.json").get("in_channels")
    if channels != variant.input_channels:
        raise UserError(f"{folder} holds another model, with {channels} input channels for {variant.input_channels}.")
    return files


def _read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise UserError(f"{file} is damaged.") from error
