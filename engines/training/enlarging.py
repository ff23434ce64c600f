"""The lesson of the two small networks that enlarge: Lite's blind one, and the bundled upscaler."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from einops import rearrange
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from engines.imaging.motion import Motion, stretch
from engines.imaging.pixels import Size, resize
from engines.runtime.layers import channels_last, load_weights, unfold
from engines.runtime.network import HEADS, Heads, as_input
from engines.training.course import Lesson, Material, Setup, Stage
from engines.training.losses import Critic, distance, texture_error
from engines.training.muon import optimizers_for
from engines.training.scenes import SCALE
from engines.training.textures import Levels

SIDE, FRAMES = 80, 12  # of an example's source, at most
CROP = Size(SIDE, SIDE).times(SCALE)
SHARES = {1: 0.15, 2: 0.1, 4: 0.75}  # of each head in the loss; most film is enlarged four times
GPU_BATCH = 16  # times as many pieces as on a CPU
HELD = 128  # examples, of 6 MB each
LOOKED_AT = 6  # pieces of a CPU's batch, in the perceptual stage
TEXTURE, DISTS, FOOLING = 0.5, 0.1, 0.003  # their weights beside the pixels' distance, in that stage


class Example(NamedTuple):
    """All but `softness` are [time, row, column, channel], at the source's size."""

    source: Levels
    flows: Levels  # to the frame before and to the frame after
    details: Levels  # what each head should give, one after another
    softness: float
    scale: int  # of its truth; what larger heads give is judged once it is reduced to that


class Pieces(NamedTuple):
    """How many a batch has on a CPU, and their size."""

    number: int
    frames: int
    side: int


Features = Callable[[Any, Tensor, Tensor], Tensor]
"""Runs a network on frames and flows, each by time and then by piece. The features have those two in one axis."""


def enlarging_lesson(
    network: Any, features: Features, pieces: Pieces, save: Callable[[Path], None], reuse: int, setup: Setup
) -> Lesson[Example]:
    network = (load_weights(network, setup.weights) if setup.weights else channels_last(network)).to(setup.device)
    critic, larger = channels_last(Critic()).to(setup.device), GPU_BATCH if setup.device == "cuda" else 1

    def loss(stage: Stage, examples: Sequence[Example], random: Generator) -> Tensor:
        chosen = [examples[at] for at in random.integers(len(examples), size=larger * pieces.number)]
        source, flows, details = (part.to(setup.device).float() for part in _cut(chosen, pieces, random))
        pictures, details = (rearrange(part, "t b h w c -> (t b) c h w") / 255 for part in (source, details))
        softness, scales = (
            pictures.new_tensor([getattr(each, name) for each in chosen]).repeat(len(source))
            for name in ("softness", "scale")
        )
        seen = features(network, torch.unflatten(as_input(pictures, softness), 0, source.shape[:2]), flows)
        aims = dict(zip(HEADS, torch.split(details, [3 * scale**2 for scale in HEADS], dim=1), strict=True))
        total = sum(SHARES[head] * _error(network.heads, seen, head, aims[head], scales) for head in HEADS)
        if not (setup.dists and stage.perceptual):
            return torch.as_tensor(total)
        some = torch.argsort(scales + torch.rand_like(scales), descending=True)[: larger * LOOKED_AT]
        given, wanted = (
            with_detail(pictures[some], each, SCALE) for each in (network.heads(seen[some], SCALE), aims[SCALE][some])
        )
        fooling, telling = critic(given, wanted)
        look = TEXTURE * texture_error(given, wanted, SCALE, random) + DISTS * setup.dists(given, wanted)
        return total + look + FOOLING * (fooling + telling)

    both, optimizers = nn.ModuleList([network, critic]), optimizers_for(network, critic.parameters())
    return Lesson(both, optimizers, partial(_make, pieces.frames > 1), loss, save, falling=1, reuse=reuse, held=HELD)


def with_detail(pictures: Tensor, detail: Tensor, scale: int) -> Tensor:
    """Return a batch enlarged, with what a head gave for it."""
    return functional.interpolate(pictures, scale_factor=scale, mode="bicubic") + unfold(detail, scale)


def _error(heads: Heads, features: Tensor, head: int, aim: Tensor, scales: Tensor) -> Tensor:
    """Return a head's mean distance from its aim, which for each picture is known only down to its truth's pixels."""
    errors, known = heads(features, head) - aim, scales.clamp(max=head)
    distances = []
    for scale in sorted({*known.int().tolist()}):
        squares = rearrange(
            errors[known == scale], "b (y v x u c) h w -> b (y x c) h w (v u)", y=scale, x=scale, v=head // scale, c=3
        )
        distances.append(distance(squares.mean(4)))
    return torch.cat(distances).mean()


def _make(with_flows: bool, stage: Stage, material: Material, random: Generator) -> Example:
    pair = material.pair(stage.frames, random)
    top, left = (random.integers(max(side - SIDE, 0) + 1) for side in pair.source.shape[1:3])
    source, scanned, truth = (
        np.ascontiguousarray(part[:, top * scale : (top + SIDE) * scale, left * scale : (left + SIDE) * scale])
        for part, scale in ((pair.source, 1), (pair.scanned, 1), (pair.truth, pair.scale))
    )
    # At a scale of 1 the aim is the good scan itself, so that a clean source is left as it is.
    details = [_details(source, scanned if head == 1 else truth, head) for head in HEADS]
    flows = _flows(source) if with_flows else np.zeros((*source.shape[:3], 0), np.float16)
    return Example(source, flows, np.concatenate(details, axis=3), pair.softness, pair.scale)


def _flows(source: Levels) -> Levels:
    motion, last, size = Motion(list(source.astype(np.float32) / 255)), len(source) - 1, Size.of(source[0])
    steps = [(max(frame, 1), min(frame, last - 1)) for frame in range(len(source))]  # those at the ends are never used
    both = ((motion.step(late, late - 1), motion.step(early, early + 1)) for late, early in steps)
    return np.array([np.dstack([stretch(flow, size) for flow in flows]) for flows in both], np.float16)


def _details(source: Levels, aim: Levels, scale: int) -> Levels:
    size = Size.of(source[0]).times(scale)
    differences = [
        cv2.subtract(resize(wanted.astype(np.float32), size), resize(given.astype(np.float32), size), dtype=cv2.CV_8S)
        for given, wanted in zip(source, aim, strict=True)
    ]
    return rearrange(differences, "t (h y) (w x) c -> t h w (y x c)", y=scale, x=scale)


def _cut(examples: Sequence[Example], pieces: Pieces, random: Generator) -> list[Tensor]:
    """Return the source, flows and details of one piece of each example, by time and then by piece."""
    shape = np.min([(pieces.frames, pieces.side, pieces.side), *(each.source.shape[:3] for each in examples)], axis=0)
    cut = []
    for example in examples:
        starts = random.integers(example.source.shape[:3] - shape + 1)
        cut.append(
            [part[*map(slice, starts, starts + shape)] for part in (example.source, example.flows, example.details)]
        )
    return [torch.from_numpy(np.stack(parts, axis=1)) for parts in zip(*cut, strict=True)]
