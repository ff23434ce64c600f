"""Examples and losses for the two networks that enlarge: Lite's blind one, and the upscaler."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from einops import rearrange
from numpy.random import Generator
from torch import Tensor

from engines.imaging.motion import Motion
from engines.imaging.pixels import Picture, Size, resize
from engines.lite.blind import Blind
from engines.runtime.network import HEADS, Enlarger, Heads, as_input
from training.loop import distance
from training.pool import Pool
from training.scenes import SCALE, make_layers, render
from training.textures import Levels, Photograph
from training.wear import age, degrade, pick_softness, scan

SIDE, FRAMES = 80, 12  # of a clip's source
RUN = 6  # frames that the blind network learns from at once
SHARES = (0.15, 0.1, 0.75)  # of each head in the loss; most film is enlarged four times


def make_clips(photographs: list[Photograph], random: Generator) -> Iterator[list[Picture]]:
    """The source, its softness, its flows to the frames before and after, and what each head should give."""
    truth = age(render(make_layers(photographs, SIDE * SCALE, FRAMES, 1, random), SIDE * SCALE, range(FRAMES)), random)
    scanned, softness = scan(truth, random), pick_softness(random)
    source = degrade(scanned, softness, random)
    motion = Motion(list(source.astype(np.float32) / 255))
    steps = [(max(frame, 1), min(frame, FRAMES - 2)) for frame in range(FRAMES)]  # those at the ends are never used
    flows = [np.dstack([motion.step(late, late - 1), motion.step(early, early + 1)]) for late, early in steps]
    # At a scale of 1 the aim is the good scan itself, so that a clean source is left as it is.
    aims = (scanned if scale == 1 else truth for scale in HEADS)
    details = [_details(source, aim, scale) for aim, scale in zip(aims, HEADS, strict=True)]
    measured = softness * np.exp(random.normal(0, 0.1))
    yield [source, np.array(measured, np.float32), np.array(flows, np.float16), *details]


def judge_blind(network: Blind, batch: int, pool: Pool) -> tuple[Tensor, Tensor]:
    frames, flows, details = _pieces(pool, batch, RUN, 32)
    features = network(RUN, frames.__getitem__, lambda at, to: flows[at, ..., :2] if to < at else flows[at, ..., 2:])
    return _judge(network.heads, torch.cat(list(features)), details)


def judge_enlarger(network: Enlarger, batch: int, pool: Pool) -> tuple[Tensor, Tensor]:
    frames, _, details = _pieces(pool, batch, 1, 44)
    return _judge(network.heads, network(frames[0]), details)


def _judge(heads: Heads, features: Tensor, details: list[Tensor]) -> tuple[Tensor, Tensor]:
    """The loss, and the gain over bicubic at the largest scale."""
    errors = [distance(heads(features, scale) - detail) for scale, detail in zip(HEADS, details, strict=True)]
    loss = torch.stack([share * error.mean() for share, error in zip(SHARES, errors, strict=True)]).sum()
    return loss, 20 * (distance(details[-1]) / errors[-1].detach()).log10().mean()


def _pieces(pool: Pool, batch: int, run: int, side: int) -> tuple[Tensor, Tensor, list[Tensor]]:
    """Frames and flows by time and then by piece. The details have the two in one axis."""
    places, (source, softness, *others) = pool.pick(batch), pool.parts

    def stretches(length: int, whole: int) -> Tensor:
        return torch.randint(whole - length + 1, (batch, 1)).add(torch.arange(length)).to(places.device)

    times = FRAMES * places + stretches(run, FRAMES).T
    rows = SIDE * times[..., None] + stretches(side, SIDE)
    pixels = SIDE * rows[..., None] + stretches(side, SIDE)[:, None]
    levels, flows, *details = (
        part.flatten(0, 3).index_select(0, pixels.flatten()).view(-1, side, side, part.shape[-1]).float()
        for part in (source, *others)
    )
    frames = as_input(levels.permute(0, 3, 1, 2) / 255, softness[places].repeat(run))
    by_time = (torch.unflatten(each, 0, (run, batch)) for each in (frames, flows))
    return next(by_time), next(by_time), [detail.permute(0, 3, 1, 2) / 255 for detail in details]


def _details(source: Levels, aim: Levels, scale: int) -> Levels:
    size = Size(SIDE, SIDE).times(scale)
    differences = [
        cv2.subtract(resize(wanted.astype(np.float32), size), resize(given.astype(np.float32), size), dtype=cv2.CV_8S)
        for given, wanted in zip(source, aim, strict=True)
    ]
    return rearrange(differences, "t (h y) (w x) c -> t h w (y x c)", y=scale, x=scale)
