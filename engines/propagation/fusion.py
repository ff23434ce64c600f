"""The network that decides, for each pixel, how far to trust the warped keyframes over the picture beneath.

It only weighs pictures that it is given. So it can invent nothing, and has no way to leave out a keyframe's look.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from engines.imaging.motion import warp
from engines.imaging.pixels import Picture, Size
from engines.propagation.detail import measure_strength, restore_strength
from engines.propagation.evidence import OWN_CLUES, SHARED_CLUES, SIDES, Reference, gather
from engines.runtime.layers import Level, as_picture, conv, load_weights, padded_to_even, ready_on

WEIGHTS = Path(__file__).with_suffix(".safetensors")
LEVELS = ((24, 1, 1), (32, 1, 1), (48, 2, 0))  # the first is half the source's size
FINE = 3 * SIDES  # outputs for each source pixel: trust in fine detail, in coarse detail, and in the light
FILLS = 3
# The network is trained for the least error, so it hedges toward the soft picture beneath, even beside a keyframe.
# The eye would rather have fine detail a little out of place, so its odds are multiplied: more so the nearer it is.
BOLDNESS, NEAR_BOLDNESS = 3, 16
NEAR, FAR = 3, 8  # how far the look spreads, in pixels of the first level
SHADES = 6  # of brightness, within which it spreads far


class Fusion(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        channels = LEVELS[0][0]
        self.stem = nn.Conv2d(SHARED_CLUES + SIDES * OWN_CLUES, 2 * channels, 2, stride=2)
        self.narrow, self.trunk = conv(2 * channels, channels, side=1, gain=2), Level(LEVELS)
        self.head = conv(channels, 4 * FINE + SIDES + 2 * FILLS, side=1, gain=0.1)

    def forward(self, evidence: Sequence[Tensor], tolerance: float = 1, bold: bool = False) -> tuple[Tensor, Tensor]:
        """Return each keyframe's share of the result, and a correction to add to it, for a batch of `Evidence`."""
        clues, change, light, look, visible, nearness = evidence
        height, width = clues.shape[2:]
        even = padded_to_even(clues).to(self.stem.weight.dtype, memory_format=torch.channels_last)
        features = self.stem(even).relu_()
        outputs = self.head(self.trunk(self.narrow(features))).float().contiguous()
        fine, sure, fills = outputs.split([4 * FINE, SIDES, 2 * FILLS], dim=1)
        detail, coarse, lit = functional.pixel_shuffle(fine, 2)[:, :, None, :height, :width].chunk(3, dim=1)
        allowed = visible * tolerance**2
        shares = _shares(detail, allowed)
        if bold:  # as far as it is trusted already, or dirt and ghosts would come through too
            shares = _shares(detail, allowed * (1 + (BOLDNESS + NEAR_BOLDNESS * nearness) * shares))
        coarse = _shares(coarse, allowed)

        weights = _halve(((visible + 1e-3) * nearness)[:, :, 0]) * (8 * torch.tanh(sure / 8)).exp()
        total = (torch.unflatten(_halve(look.flatten(1, 2)), 1, (SIDES, 3)) * weights[:, :, None]).sum(1)
        spread = _spread(torch.cat([total, weights.sum(1, keepdim=True)], 1), _halve(clues[:, :1]), fills)
        spread = _enlarge(spread, 2)[..., :height, :width]
        correction = ((coarse - shares) * change + coarse * lit.sigmoid() * light).sum(1)
        return shares[:, :, 0], correction + (1 - coarse.sum(1)) * spread

    @torch.inference_mode()
    def blend(
        self, frame: Picture, beneath: Picture, seen: Sequence[Reference], tolerance: float, bold: bool
    ) -> Picture:
        """Return the blended picture. If `bold`, the keyframes' fine detail is favored, and keeps its strength."""
        keyframes, evidence = gather(frame, beneath, seen)
        given = [torch.from_numpy(part)[None].to(self.stem.weight.device) for part in evidence]
        shares, correction = (each.cpu() for each in self(given, tolerance, bold))
        size, result = Size.of(beneath), beneath
        weights = [cv2.resize(share, size) for share in shares[0, : len(seen)].numpy()]
        held = np.maximum(1 - sum(weights), 1e-4)
        for keyframe, weight in zip(keyframes, weights, strict=True):
            # Scaled up, because OpenCV adds a little to the sum that it divides by.
            result = cv2.blendLinear(result, keyframe, 1e6 * held, 1e6 * weight)
            held += weight
        result += cv2.resize(as_picture(correction), size)
        if not bold:
            return result
        wanted = own = measure_strength(beneath)
        for reference, share in zip(seen, shares[0].numpy(), strict=False):
            moved = warp(reference.strength, reference.flow, cv2.INTER_LINEAR)
            wanted = wanted + cv2.resize(share, Size.of(own))[..., None] * (moved - own)
        return restore_strength(result, wanted)


def load_fusion(device: str, file: Path = WEIGHTS) -> Fusion:
    return ready_on(device, load_weights(Fusion(), file))


@cache
def bundled_fusion() -> Fusion:
    return load_fusion("cpu")


def _shares(logits: Tensor, allowed: Tensor) -> Tensor:
    """Return each keyframe's share from its logit. The picture beneath has odds of 1, and takes the rest."""
    odds = logits.clamp(max=20).exp() * allowed
    return odds / (1 + odds.sum(1, keepdim=True))


def _spread(weighted: Tensor, brightness: Tensor, choices: Tensor) -> Tensor:
    """Spread the keyframes' look into what they do not show, so that grade and paint hold where detail is lost.

    Each pixel chooses among its own, that nearby, and that of like brightness farther off. The fourth channel of
    `weighted` carries the weight along, so that dividing by it gives a weighted mean.
    """
    centers = torch.linspace(-2, 2, SHADES, device=brightness.device)[:, None, None]
    likeness = (-(((brightness - centers) * SHADES / 3) ** 2)).clamp(min=-20).exp()[:, :, None]
    by_shade = torch.unflatten(_smooth((likeness * weighted[:, None]).flatten(1, 2), FAR), 1, (SHADES, 4))
    sums = torch.stack([weighted, _smooth(weighted, NEAR), (by_shade * likeness).sum(1)], 1)
    looks = sums[:, :, :3] / (sums[:, :, 3:] + 1e-15)
    tones = 0.299 * looks[:, :, :1] + 0.587 * looks[:, :, 1:2] + 0.114 * looks[:, :, 2:]
    for_tone, for_color = (choice.softmax(1)[:, :, None] for choice in choices.chunk(2, dim=1))
    return (for_tone * tones + for_color * (looks - tones)).sum(1)


def _smooth(planes: Tensor, reach: int) -> Tensor:
    height, width = planes.shape[2:]
    coarse = functional.avg_pool2d(planes, reach, ceil_mode=True)
    coarse = functional.avg_pool2d(coarse, 3, stride=1, padding=1)
    return _enlarge(coarse, reach)[..., :height, :width]


def _halve(planes: Tensor) -> Tensor:
    return functional.avg_pool2d(planes, 2, ceil_mode=True)


def _enlarge(planes: Tensor, factor: int) -> Tensor:
    return functional.interpolate(planes, scale_factor=factor, mode="bilinear")
