"""PiSA-SR's options and files, which need no torch."""

from pathlib import Path
from typing import Literal

from engines.contract import Options, setting
from engines.runtime.checkpoint_files import existing_file, network_names

LORA = "pisa_sr.pkl"
BASE_FILES = [name for network in ("unet", "vae", "text_encoder") for name in network_names(network)]


class PisaOptions(Options):
    pixel: float = setting(1, "Pixel scale", "More cleans more, and then smooths.", ge=0, le=2)
    semantic: float = setting(1, "Semantic scale", "More invents more texture.", ge=0, le=2)
    color_fix: Literal["adain", "wavelet", "none"] = setting("adain", "Color fix")


def base_folder(folder: Path) -> Path:
    """Return the folder of Stable Diffusion's networks: beside the LoRAs, or in a folder of their own there."""
    return next((unet.parent for unet in sorted(folder.glob("*/unet"))), folder)


def checkpoint_files(folder: Path) -> list[Path]:
    return [existing_file(file) for file in (folder / LORA, *(base_folder(folder) / name for name in BASE_FILES))]
