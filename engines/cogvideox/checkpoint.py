"""Recognize a published checkpoint folder from its configs and headers, without loading it."""

from pathlib import Path

from engines.cogvideox.published import PROMPT
from engines.cogvideox.variant import DOVE, SPARKVSR, Variant
from engines.errors import UserError
from engines.runtime.checkpoint_files import SCHEDULER, network_names, read_json, whole_files


def checkpoint_files(variant: Variant, folder: Path) -> list[Path]:
    """Return the checkpoint's files. The tokenizer is not needed, as the only prompt is the empty one."""
    if not folder.is_dir():
        raise UserError(f"there is no folder {folder}.")
    _check_kind(variant, folder)
    networks = ["transformer", "vae", *(["text_encoder"] if has_text_encoder(folder) else [])]
    files = [folder / SCHEDULER]
    for network in networks:
        files += [folder / network / "config.json", *shards(folder / network)]
    if not has_text_encoder(folder):
        if not (folder / PROMPT.name).exists():
            raise UserError(f"{folder} has neither a text_encoder nor {PROMPT.name}, which is at {PROMPT.url}.")
        files.append(folder / PROMPT.name)
    return whole_files(folder, (file.relative_to(folder) for file in files))


def has_text_encoder(folder: Path) -> bool:
    return any(folder.glob("text_encoder/*.safetensors"))


def shards(network: Path) -> list[Path]:
    whole = Path(network_names(network.name)[1]).name
    index = network / f"{whole}.index.json"
    names = set(read_json(index)["weight_map"].values()) if index.exists() else {whole}
    return [network / name for name in sorted(names)]


def _check_kind(variant: Variant, folder: Path) -> None:
    config = read_json(folder / "transformer/config.json")
    is_version = config.get("patch_size_t") and config.get("use_rotary_positional_embeddings")
    held = [other for other in (SPARKVSR, DOVE) if is_version and other.input_channels == config.get("in_channels")]
    if held != [variant]:
        raise UserError(f"{folder} holds {held[0].title if held else 'another model'}, not {variant.title}.")
