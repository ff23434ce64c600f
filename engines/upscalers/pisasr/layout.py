"""PiSA-SR's options and files, which need no torch."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from engines.contract import Options
from engines.errors import UserError
from engines.folders import network_names

LORA = "pisa_sr.pkl"
BASE_FILES = [name for network in ("unet", "vae", "text_encoder") for name in network_names(network)]


class PisaOptions(Options):
    pixel: float = Field(default=1, ge=0, le=2, title="Pixel scale", description="More cleans more, and then smooths.")
    semantic: float = Field(default=1, ge=0, le=2, title="Semantic scale", description="More invents more texture.")
    color_fix: Literal["adain", "wavelet", "none"] = Field(default="adain", title="Color fix")


def base_folder(folder: Path) -> Path:
    """Stable Diffusion's networks lie beside the LoRAs, or in a folder of their own there."""
    return next((unet.parent for unet in sorted(folder.glob("*/unet"))), folder)


def checkpoint_files(folder: Path) -> list[Path]:
    files = [folder / LORA, *(base_folder(folder) / name for name in BASE_FILES)]
    if missing := [file for file in files if not file.is_file()]:
        raise UserError(f"there is no file {missing[0]}.")
    return files
