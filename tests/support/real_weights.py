"""The real SAM 2.1, DINOv2 and VGG-16, from the hub by way of its own cache, so that each is fetched once."""

from pathlib import Path

from huggingface_hub import hf_hub_download

from sparkui.models.weights import adopt_weights


def from_hub(accessory):
    """Return the folder of its files that are on the hub."""
    download = accessory.weights.download
    files = [hf_hub_download(download.repository, file.name) for file in download.files if not file.url]
    return Path(files[0]).parent


def install(accessory):
    adopt_weights(accessory, from_hub(accessory))
