"""Any model file that spandrel reads, such as those of OpenModelDB, and Real-ESRGAN's as published."""

from pathlib import Path
from typing import Any

from engines.contract import USUAL_COST, Download, Options, RemoteFile, Upscale, Upscaler, Weights
from engines.errors import UserError
from engines.imaging.pixels import Picture
from engines.runtime.checkpoint_files import existing_file, read_weights
from engines.runtime.devices import find_device
from engines.upscalers.bundled import BundledOptions, load_bundled

SUFFIXES = (".pth", ".pt", ".ckpt", ".safetensors")
TILE, LARGE_TILE = 256, 768  # the larger is for models that judge the whole picture at once
RELEASES = "https://github.com/xinntao/Real-ESRGAN/releases/download"


def from_file(file: Path) -> Upscaler[Options]:
    remedy = "Put the file back, or choose another upscaler."
    weights = Weights("unknown", "its author's", remedy, files=lambda file: [existing_file(file)], bundled=file)
    # Such networks use each weight about once for each pixel, and store it in four bytes.
    cost = file.stat().st_size / 4 if file.is_file() else USUAL_COST
    return Upscaler(
        file.name, file.stem, weights, Options, lambda file, _: _load(file), cost, "A model file of your own."
    )


def try_file(file: Path) -> None:
    """Raise UserError unless it holds a model that gives a picture. It runs on the CPU, beside any render."""
    import torch

    if _is_trained_here(file):
        load_bundled(file, BundledOptions())
        return
    model = _read_model(file)
    with torch.no_grad():
        if not model(torch.full((1, model.input_channels, 32, 32), 0.5)).isfinite().all():
            raise UserError(
                f"{file.name} gives invalid numbers (NaN) in place of a picture. Download it again, or choose another."
            )


def _is_trained_here(file: Path) -> bool:
    """Return whether the file holds the bundled upscaler's network, as `sparkui train` saves it."""
    return file.suffix == ".safetensors" and "heads.4.weight" in read_weights(file)


def _read_model(file: Path) -> Any:
    import spandrel

    tensors = read_weights(file)
    try:
        model = spandrel.ModelLoader().load_from_state_dict(spandrel.canonicalize_state_dict(tensors))
    except (spandrel.UnsupportedModelError, RuntimeError, KeyError, AttributeError, TypeError) as error:
        raise UserError(
            f"{file.name} is not a kind of upscaler that SparkUI can run. Choose one from OpenModelDB."
        ) from error
    channels = {model.input_channels, model.output_channels}
    if model.purpose not in ("SR", "Restoration") or channels not in ({1}, {3}):
        raise UserError(f"{file.name} is not for enlarging whole gray or RGB pictures. Choose another model.")
    return model


def _load(file: Path) -> Upscale:
    import spandrel
    import torch

    from engines.runtime.layers import channels_last
    from engines.upscalers.tiles import enlarge_in_tiles

    if _is_trained_here(file):
        return load_bundled(file, BundledOptions())
    channels_last((model := _read_model(file)).model)
    if model.supports_bfloat16 and find_device().dtype == "bfloat16":
        model.bfloat16()

    def run(tile: torch.Tensor) -> torch.Tensor:
        parts = torch.split(tile.to(model.dtype), model.input_channels, dim=1)
        return torch.cat([model(part) for part in parts], dim=1).float()

    def upscale(picture: Picture, scale: int) -> Picture:
        side = TILE if model.tiling == spandrel.ModelTiling.SUPPORTED else LARGE_TILE
        return enlarge_in_tiles(model.model, run, picture, scale, side)

    return upscale


def _real_esrgan(
    name: str, title: str, path: str, size: str, sha256: str, cost: float, about: str
) -> Upscaler[Options]:
    file = path.partition("/")[2]

    def files(place: Path) -> list[Path]:
        return [existing_file(place if place.is_file() else place / file)]

    download = Download("", "", (RemoteFile(file, sha256, f"{RELEASES}/{path}"),))
    weights = Weights(size, "BSD-3-Clause", Weights.downloading(name), files, download=download)
    return Upscaler(name, title, weights, Options, lambda place, _: _load(files(place)[0]), cost, about)


REAL_ESRGAN = _real_esrgan(
    "realesrgan",
    "Real-ESRGAN",
    "v0.1.0/RealESRGAN_x4plus.pth",
    "67 MB",
    "4fa0d38905f75ac06eb49a7951b426670021be3018265fd191d2125df9d682f1",
    cost=USUAL_COST,
    about="Crisp edges and texture. The one to get first.",
)
REAL_ESRGAN_COMPACT = _real_esrgan(
    "realesrgan-compact",
    "Real-ESRGAN compact",
    "v0.2.5.0/realesr-general-x4v3.pth",
    "5 MB",
    "8dc7edb9ac80ccdc30c3a5dca6616509367f05fbc184ad95b731f05bece96292",
    cost=1.2e6,
    about="Smoother than Real-ESRGAN, and far quicker.",
)
