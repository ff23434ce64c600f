"""Color a frame by what things are: each patch takes the color of those that DINOv2 finds like it in other frames.

A patch is 14 pixels wide, and may hold both a hand and a sleeve. So its color is a table by brightness, in which each
pixel then looks up its own, and color meets the picture's edges.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import Dinov2Model

from engines.imaging.motion import Flow, grid, stretch
from engines.imaging.pixels import Picture, Plane, Size, luma, resize
from engines.runtime.layers import as_tensor, for_imagenet, on_device
from engines.runtime.pretrained import load_pretrained

PATCH, PATCHES = 14, 1400
LAYERS = (6, 12)  # the earlier knows a surface's look, and the later what it belongs to
TEMPERATURE = 0.04
DISTANCE_COST = 0.3  # in likeness, for each width of the picture that a patch is from where the flow leads
ORIGINAL_BONUS = 0.05  # in likeness: the user's own picture has no errors to pass on
SHADES = 20


@dataclass(frozen=True)
class Colored:
    """A frame whose color is known."""

    frame: Picture
    features: Tensor
    tint: Plane  # two channels of chroma, at the frame's size


class Matcher:
    def __init__(self, folder: Path) -> None:
        self._model = load_pretrained(Dinov2Model, folder)

    def describe(self, frame: Picture) -> Tensor:
        """Return the frame's features by layer, row and column."""
        factor = (PATCHES / frame[..., 0].size) ** 0.5
        patches = Size(*(max(round(side * factor), 1) for side in Size.of(frame)))
        with on_device(self._model) as device:
            seen = for_imagenet(as_tensor(resize(frame, patches.times(PATCH))).to(device))
            states = self._model(seen, output_hidden_states=True).hidden_states
            features = torch.cat([self._model.layernorm(states[layer][:, 1:]) for layer in LAYERS])
        return torch.unflatten(features.cpu(), 1, patches[::-1])


def match_tint(frame: Picture, features: Tensor, original: Colored, previous: Colored, flow: Flow) -> Plane:
    """Return the frame's tint, from the user's picture and from a frame nearby, from which `flow` fetches."""
    patches, mean = Size(features.shape[2], features.shape[1]), original.features.mean((1, 2), keepdim=True)
    own, *others = (
        functional.normalize(each - mean, dim=3).permute(1, 2, 0, 3).reshape(patches.width * patches.height, -1)
        for each in (features, original.features, previous.features)
    )
    likeness = [own @ other.T / len(LAYERS) for other in others]
    # A patch that is like many, such as plain wall, must not color them all.
    from_original, from_previous = (each - 0.3 * each.topk(3, dim=0).values.mean(0) for each in likeness)
    places, led = (
        torch.from_numpy(each).flatten(0, 1) for each in (grid(patches), grid(patches) + stretch(flow, patches))
    )
    costs = DISTANCE_COST * (torch.cdist(led, places) / patches.width).clamp(max=0.5)
    shares = (torch.cat([from_original + ORIGINAL_BONUS, from_previous - costs], 1) / TEMPERATURE).softmax(1)
    tables = torch.cat([_tables(each, patches) for each in (original, previous)])
    by_shade = (shares @ tables).view(*patches[::-1], SHADES, 3).permute(2, 0, 1, 3).contiguous().numpy()
    # A little of every shade, for a brightness that no match has.
    total = sum(
        cv2.resize(table, Size.of(frame)) * (shade + 0.003)
        for table, shade in zip(by_shade, _shades(frame), strict=True)
    )
    return np.asarray(total)[..., :2] / np.asarray(total)[..., 2:]


def _tables(colored: Colored, patches: Size) -> Tensor:
    """Return a row for each patch: for each shade, the sum of its pixels' tints and their count."""
    counted = np.dstack([colored.tint, np.ones_like(colored.tint[..., 0])])
    sums = [cv2.resize(counted * shade, patches, interpolation=cv2.INTER_AREA) for shade in _shades(colored.frame)]
    return torch.from_numpy(np.dstack(sums)).flatten(0, 1)


def _shades(frame: Picture) -> Iterator[Plane]:
    """Yield how far each pixel belongs to each shade."""
    places = luma(frame)[..., None] * (SHADES - 1)
    return (np.exp(-np.minimum((places - shade) ** 2, 30)) for shade in range(SHADES))
