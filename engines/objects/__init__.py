"""Networks that know things apart: SAM 2.1 outlines them, and DINOv2 finds them again in another frame."""

from functools import partial

from engines.contract import Accessory, Download, RemoteFile, Weights
from engines.runtime.checkpoint_files import whole_files


def _on_hub(name: str, title: str, about: str, size: str, repository: str, sha256: str) -> Accessory:
    files = RemoteFile("config.json", None), RemoteFile("model.safetensors", sha256)
    listed, download = partial(whole_files, names=[file.name for file in files]), Download(repository, "main", files)
    return Accessory(
        name, title, Weights(size, "Apache-2.0", Weights.downloading(name), listed, download=download), about
    )


SAM2 = _on_hub(
    "sam2",
    "SAM 2.1",
    "Selects an object with a click, and follows it.",
    "156 MB",
    "facebook/sam2.1-hiera-tiny",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
)
DINOV2 = _on_hub(
    "dinov2",
    "DINOv2",
    "Keeps your colors on people who move fast.",
    "88 MB",
    "facebook/dinov2-small",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
