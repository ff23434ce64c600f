"""The real SAM 2.1, DINOv2 and VGG-16, from the hub by way of its own cache, so that each is fetched once."""

import shutil
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download

from engines.perception import DISTS, LPIPS, PERCEPTUAL, VGG
from sparkui.models.weights import adopt_weights


def from_hub(accessory):
    """Return the folder of its files that are on the hub."""
    download = accessory.weights.download
    files = [hf_hub_download(download.repository, file.name) for file in download.files if not file.url]
    return Path(files[0]).parent


def install(accessory):
    adopt_weights(accessory, from_hub(accessory))


def perceptual_weights(folder):
    """The real VGG-16. The small weights of LPIPS and DISTS are not on the hub, so even ones stand in."""
    shutil.copyfile(from_hub(PERCEPTUAL) / VGG.name, folder / VGG.name)
    heads = {f"lin{n}.model.1.weight": torch.ones(1, width, 1, 1) for n, width in enumerate((64, 128, 256, 512, 512))}
    torch.save(heads, folder / LPIPS.name)
    torch.save({"alpha": torch.ones(1, 1475, 1, 1), "beta": 2 * torch.ones(1, 1475, 1, 1)}, folder / DISTS.name)
    return folder
