"""The small enlarging network behind Lite's blind result and, at a larger size, the bundled upscaler."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from engines.contract import SCALES
from engines.pixels import Picture


class Network(nn.Module):
    """Residual blocks at the source's size, then one head per scale that predicts the difference from bicubic."""

    def __init__(self, channels: int, blocks: int) -> None:
        super().__init__()
        self.stem = _conv(3, channels)
        self.blocks = nn.ModuleList(
            nn.Sequential(_conv(channels, channels), nn.ReLU(inplace=True), _conv(channels, channels))
            for _ in range(blocks)
        )
        self.heads = nn.ModuleDict({str(scale): _conv(channels, 3 * scale**2) for scale in SCALES})

    def forward(self, pictures: Tensor, scale: int) -> Tensor:
        """[batch, 3, height, width] in 0..1 to the same at `scale` times the size, not clamped."""
        features = self.stem(pictures - 0.5)
        for block in self.blocks:
            features = features + block(features)
        detail = functional.pixel_shuffle(self.heads[str(scale)](features), scale)
        return functional.interpolate(pictures, scale_factor=scale, mode="bicubic") + detail

    @torch.inference_mode()
    def enlarge(self, picture: Picture, scale: int) -> Picture:
        enlarged = self(torch.from_numpy(picture)[None].permute(0, 3, 1, 2), scale)
        return enlarged.clamp_(0, 1)[0].permute(1, 2, 0).contiguous().numpy()


def save_network(network: Network, file: Path) -> None:
    save_file({name: tensor.half().contiguous() for name, tensor in network.state_dict().items()}, file)


def load_network(file: Path) -> Network:
    """The tensors' shapes give the network's size, so retrained weights of any size load."""
    tensors = load_file(file)
    blocks = {name.split(".")[1] for name in tensors if name.startswith("blocks.")}
    network = Network(channels=len(tensors["stem.bias"]), blocks=len(blocks))
    network.load_state_dict(tensors)
    return network.eval()


def _conv(inputs: int, outputs: int) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, 3, padding=1)
    # Channels-last is the layout of a Picture, and the fast one on CPUs.
    conv.weight.data = conv.weight.data.contiguous(memory_format=torch.channels_last)
    return conv
