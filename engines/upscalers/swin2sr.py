"""Swin2SR's real-world model, through transformers."""

from pathlib import Path
from typing import Any

from engines.contract import Download, Options, RemoteFile, Upscale, Upscaler, Weights
from engines.errors import UserError
from engines.runtime.checkpoint_files import read_weights

TILE = 192
TENSORS = ("model.safetensors", "pytorch_model.bin")


def _files(folder: Path) -> list[Path]:
    tensors = next((folder / name for name in TENSORS if (folder / name).is_file()), None)
    if not (tensors and (folder / "config.json").is_file()):
        raise UserError(f"{folder} lacks config.json or {' or '.join(TENSORS)}.")
    return [folder / "config.json", tensors]


def _load(folder: Path, _: Options) -> Upscale:
    import torch
    import transformers

    from engines.upscalers.tiles import enlarge_in_tiles

    config, tensors = _files(folder)
    library: Any = transformers
    model = library.Swin2SRForImageSuperResolution(library.Swin2SRConfig.from_json_file(config)).eval()
    # Spare tensors are let pass: older versions of the library saved tables that it now works out.
    if missing := model.load_state_dict(read_weights(tensors), strict=False).missing_keys:
        raise UserError(f"{tensors} lacks {missing[0]}, so it is another model's. Download it again.")
    window, factor = model.config.window_size, model.config.upscale

    def run(tile: torch.Tensor) -> torch.Tensor:
        height, width = tile.shape[2:]
        padded = torch.nn.functional.pad(tile, (0, -width % window, 0, -height % window), mode="replicate")
        return model(padded).reconstruction[..., : height * factor, : width * factor].clamp(0, 1)

    return lambda picture, scale: enlarge_in_tiles(model, run, picture, scale, TILE)


_DOWNLOAD = Download(
    "caidas/swin2SR-realworld-sr-x4-64-bsrgan-psnr",
    revision="main",
    files=(RemoteFile("config.json", sha256=None), RemoteFile("pytorch_model.bin", sha256=None)),
)
_WEIGHTS = Weights("about 50 MB", "Apache-2.0", Weights.downloading("swin2sr"), _files, download=_DOWNLOAD)
SWIN2SR = Upscaler("swin2sr", "Swin2SR", _WEIGHTS, Options, _load, about="Clean edges, with less invented texture.")
