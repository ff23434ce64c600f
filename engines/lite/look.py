"""Teach the bundled upscaler's network the look of one shot's keyframes, and give that look to any frame of it.

It learns only detail. Paint, a grade and dirt are no part of a look: broad changes are taken out of each example, and
places where a keyframe departs from its frame are left out.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from engines.contract import Array, Example
from engines.imaging.pixels import Box, Picture, Plane, Size, blur, luma, resize
from engines.propagation.detail import measure_strength
from engines.runtime.layers import as_tensor, channels_last, load_weights, ready_on
from engines.runtime.network import Enlarger, as_input, trained_scale
from engines.training.descent import Schedule, descend
from engines.training.enlarging import with_detail
from engines.training.losses import texture_error
from engines.upscalers.bundled import BUNDLED_FILE

SOFTNESS = 0.5  # what the network is told; it starts nearer to most upscalers' look than at 0
SIDE, SMALLEST_SIDE, MARGIN = 32, 16, 2  # of a patch, in source pixels; the margin is seen but not judged
PATCHES = 128  # from each example
BATCH, RATE, WARM_UP = 4, 8e-4, 10
TEXTURE = 2  # the weight of the texture's error, beside that of the pixels'
BROAD = 3  # source pixels: a change that is smoother is the keyframe's tone, and no detail
MOST_TONE, MOST_COLOR = 0.08, 0.04  # restoring alone departs from a frame by less
LEAST_GAIN = 1.1  # keyframes with less detail than this, beside the network's own, have nothing to teach

Patch = tuple[Tensor, Tensor, Tensor]
"""Part of a frame, the same of its keyframe, and a mask of where that is to be ignored."""


def learn_look(examples: Iterable[Example], scale: int, steps: int) -> Array:
    """Return the network's weights after learning, the same every time. They are empty if there is nothing to learn."""
    scale, random = trained_scale(scale), np.random.default_rng(0)
    network = load_weights(Enlarger(), BUNDLED_FILE)
    patches = [*chain.from_iterable(_cut_patches(*example, scale, random) for example in examples)]
    if not patches or not _can_help(network, _batch(patches, 8 * BATCH, random), scale):
        return np.zeros(0, np.float16)
    # The lowest level has most of the weights, and a few pictures have little to tell it.
    network.trunk.lower[1].lower.requires_grad_(False)  # type: ignore[index]
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    schedule = Schedule(RATE, steps, WARM_UP, falling=0.5)
    for step in range(steps):
        given, wanted = _attempt(network, _batch(patches, BATCH, random), scale)
        torch.autograd.backward((given - wanted).abs().mean() + TEXTURE * texture_error(given, wanted, scale, random))
        descend([optimizer], schedule.at(step))
    return torch.cat([weight.detach().flatten() for weight in network.parameters()]).half().numpy()


def load_look(learned: Array, scale: int, device: str = "cpu") -> Callable[[Picture], Picture]:
    """Return a function that enlarges a frame with the look that `learn_look` gave."""
    network = Enlarger()
    nn.utils.vector_to_parameters(torch.tensor(learned, dtype=torch.float32), network.parameters())
    return partial(ready_on(device, channels_last(network)).enlarge, scale=scale, softness=SOFTNESS, unweave=True)


def _cut_patches(frame: Picture, keyframe: Picture, scale: int, random: Generator) -> Iterator[Patch]:
    """Yield patches from where the keyframe has detail, so that none is spent on sky or black bars."""
    size = Size.of(frame)
    if (side := min(SIDE, *size)) < SMALLEST_SIDE:
        return
    aim, ignored = _lesson(frame, resize(keyframe, size.times(scale)))
    interest = cv2.blur(np.sqrt(cv2.resize(measure_strength(aim)[..., 1], size)) * (1 - ignored), (side, side))
    odds = (
        interest[side // 2 :, side // 2 :][: size.height - side + 1, : size.width - side + 1].astype(float).clip(1e-9)
    )
    for place in random.choice(odds.size, PATCHES, p=odds.ravel() / odds.sum()):
        box = Box(place % odds.shape[1], place // odds.shape[1], side, side)
        parts = box.crop(frame), box.crop(aim, scale), box.crop(ignored[..., None])
        source, wanted, mask = (as_tensor(part).half() for part in parts)
        yield source, wanted, mask


def _lesson(frame: Picture, keyframe: Picture) -> tuple[Picture, Plane]:
    """Return the keyframe in its frame's own tone and color, and a mask of where it shows something else."""
    size, reduced = Size.of(keyframe), resize(keyframe, Size.of(frame))
    before, after = luma(frame), luma(reduced)
    terms = np.dstack([before**power for power in range(3)])
    grade = np.linalg.lstsq(terms[::3, ::3].reshape(-1, 3), after[::3, ::3].ravel())[0]
    ignored = _widened(np.abs(blur(after - terms @ grade, 1.5)) > MOST_TONE)
    recolored = _widened(np.abs(blur(reduced - frame - (after - before)[..., None], 1.5)).max(axis=2) > MOST_COLOR)
    change = keyframe - resize(frame, size) - cv2.resize(blur(reduced - frame, BROAD), size)
    change += cv2.resize(recolored, size)[..., None] * (luma(change)[..., None] - change)
    return resize(frame, size) + change, ignored


def _widened(mask: Plane) -> Plane:
    return cv2.dilate(mask.view(np.uint8), np.ones((4 * BROAD + 1,) * 2, np.uint8)).astype(np.float32)


def _batch(patches: list[Patch], count: int, random: Generator) -> list[Tensor]:
    """Return patches at random, each turned and mirrored at random."""
    chosen = [
        [(part.flip(3) if turn > 3 else part).rot90(turn, (2, 3)) for part in patches[index]]
        for index, turn in random.integers((len(patches), 8), size=(count, 2)).tolist()
    ]
    return [torch.cat(parts).float() for parts in zip(*chosen, strict=True)]


def _attempt(network: Enlarger, batch: list[Tensor], scale: int) -> tuple[Tensor, Tensor]:
    """Return what the network gives and what it should, without the margin. They are equal in what is ignored."""
    frames, wanted, ignored = batch
    detail = network.heads(network(as_input(frames, torch.full((len(frames),), SOFTNESS))), scale)
    given = with_detail(frames, detail, scale).lerp(wanted, functional.interpolate(ignored, scale_factor=scale))
    inner = slice(MARGIN * scale, -MARGIN * scale)
    return given[..., inner, inner], wanted[..., inner, inner]


@torch.no_grad()
def _can_help(network: Enlarger, batch: list[Tensor], scale: int) -> bool:
    own, wanted = (each.mean(1).diff(n=2).abs().mean() for each in _attempt(network, batch, scale))
    return bool(wanted > LEAST_GAIN * own)
