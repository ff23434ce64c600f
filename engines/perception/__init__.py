"""LPIPS and DISTS, two measures of how unlike two pictures look. Both are built on VGG-16's features."""

from pathlib import Path

from engines.contract import Accessory, Download, RemoteFile, Weights
from engines.runtime.checkpoint_files import existing_file, whole_files

VGG = RemoteFile("model.safetensors", "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8")
LPIPS = RemoteFile(
    "vgg.pth",
    "a78928a0af1e5f0fcb1f3b9e8f8c3a2a5a3de244d830ad5c1feddc79b8432868",
    "https://github.com/richzhang/PerceptualSimilarity/raw/master/lpips/weights/v0.1/vgg.pth",
)
DISTS = RemoteFile(
    "weights.pt",
    "f5e65c96230b7f6ca995691647d482237e4cab8a50c5c4a5784f219ef0748218",
    "https://github.com/dingkeyan93/DISTS/raw/master/DISTS_pytorch/weights.pt",
)


def _files(folder: Path) -> list[Path]:
    return [*whole_files(folder, [VGG.name]), *(existing_file(folder / file.name) for file in (LPIPS, DISTS))]


PERCEPTUAL = Accessory(
    "perceptual",
    "LPIPS and DISTS",
    Weights(
        "550 MB",
        "BSD-3-Clause (VGG-16), BSD-2-Clause (LPIPS) and MIT (DISTS)",
        Weights.downloading("perceptual"),
        _files,
        download=Download("timm/vgg16.tv_in1k", "main", (VGG, LPIPS, DISTS)),
    ),
    about="Scores how near a result looks to the truth; also for training.",
)
