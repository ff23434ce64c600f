"""DDColor, which gives a gray keyframe its first color."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

from engines.contract import Download, RemoteFile, Retoucher, Weights
from engines.errors import UserError
from engines.imaging.pixels import Picture, Size, luma, resize, with_color_of
from engines.runtime.checkpoint_files import existing_file, read_weights

FILE = "ddcolor_modelscope.pth"
SIDE = 512  # it sees every picture as a square of this side, as its authors run it


def architecture() -> Any:
    """Return DDColor's module. Another network in its package needs `torch.jit.script`, which new torch lacks."""
    with patch("torch.jit.script", lambda function: function, create=True):
        return import_module("spandrel_extra_arches.architectures.DDColor")


def _load(folder: Path) -> Callable[[Picture], Picture]:
    import spandrel

    from engines.runtime.layers import as_picture, as_tensor, on_device

    try:
        model = architecture().DDColorArch().load(spandrel.canonicalize_state_dict(read_weights(folder / FILE)))
    except (KeyError, RuntimeError, ValueError) as error:
        raise UserError(f"{folder / FILE} does not hold DDColor. {DDCOLOR.weights.remedy}") from error
    model.model.input_size = (SIDE, SIDE)

    def colorize(picture: Picture) -> Picture:
        with on_device(model.model.eval()) as device:
            gray = as_tensor(luma(resize(picture, Size(SIDE, SIDE)))[..., None].clip(0, 1))
            colored = as_picture(model(gray.to(device)))
        return with_color_of(picture, resize(colored, Size.of(picture)))

    return colorize


_WEIGHTS = Weights(
    "912 MB",
    "Apache-2.0",
    Weights.downloading("ddcolor"),
    files=lambda folder: [existing_file(folder / FILE)],
    download=Download("piddnad/DDColor-models", "main", (RemoteFile(FILE, None),)),
)
DDCOLOR = Retoucher(
    "ddcolor", "DDColor", _WEIGHTS, "Gives a gray keyframe its first color.", load=_load, adds_color=True
)
