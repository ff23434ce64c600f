"""How Lite's fusion network learns. The engine's own code makes the examples, so it learns that code's real errors."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from engines.contract import Request
from engines.imaging.motion import Motion
from engines.imaging.pixels import Picture, Size, luma, resize, with_color_of
from engines.imaging.softness import measure_softness
from engines.lite import BLIND_FILE, FUSION_NAME, LITE, network_files
from engines.lite.blind import Blind
from engines.propagation.carry import nearest_references
from engines.propagation.evidence import SIDES, gather
from engines.propagation.fusion import WEIGHTS, Fusion
from engines.runtime.layers import channels_last, load_weights, ready_on, save_weights
from engines.runtime.network import Enlarger
from engines.training.course import Course, Lesson, Material, Setup, Stage
from engines.training.enlarging import CROP, GPU_BATCH, SIDE
from engines.training.losses import distance
from engines.training.muon import optimizers_for
from engines.training.scenes import SCALE, Layer, age, make_layers, render, soil
from engines.training.textures import Levels, outline, strokes
from engines.upscalers.bundled import BUNDLED_FILE

PAIRS = 8  # of neighboring frames, from each clip
STEADINESS = 0.3  # the weight of the error in the change from frame to frame
COLOR = 1.0  # the extra weight of color, whose errors are small in number and glaring to the eye

Finish = Callable[[Picture, int, float], Picture]
"""A restorer's work on a frame's picture. The last argument runs from the first keyframe's manner to the second's."""


Neighbors = list[Picture]
"""Two frames in a row: points of the truth, the picture beneath and the keyframes, and then the evidence."""


def _load(setup: Setup) -> Lesson[list[Neighbors]]:
    blind_file, start, *_ = *network_files(setup.weights or BLIND_FILE), WEIGHTS
    network = (load_weights(Fusion(), start) if setup.weights else channels_last(Fusion())).to(setup.device)
    upscaler, blind = (
        ready_on("cpu", load_weights(*each)) for each in ((Enlarger(), BUNDLED_FILE), (Blind(), blind_file))
    )

    def make(_stage: Stage, material: Material, random: Generator) -> list[Neighbors]:
        return list(_make(upscaler, blind, material, random))

    def save(folder: Path) -> None:
        save_weights(network, folder / FUSION_NAME)
        shutil.copyfile(blind_file, folder / BLIND_FILE.name)

    loss = partial(_loss, network, 2 * (GPU_BATCH if setup.device == "cuda" else 1))
    return Lesson(network, optimizers_for(network), make, loss, save, falling=1, reuse=40, held=24)


def _make(upscaler: Enlarger, blind: Blind, material: Material, random: Generator) -> Iterator[Neighbors]:
    count, scale = int(random.choice((5, 9, 13, 17, 25, 33))), int(random.choice((1, 2, 4), p=(0.3, 0.1, 0.6)))
    scanned = scale == 1 and random.random() < 0.6
    layers = make_layers(material.photographs, SIDE * SCALE, count, random.uniform(2, 4) if scanned else 1, random)
    truth = age(render(layers, SIDE * SCALE, range(count)), random)
    colorized = random.random() < (0.7 if scale == 1 else 0.15)
    film = np.array([cv2.cvtColor(luma(frame), cv2.COLOR_GRAY2RGB) for frame in truth]) if colorized else truth
    degraded = material.degrade(film, random)
    source = degraded.scanned if scanned and random.random() < 0.4 else degraded.source
    frames, size, ends = list(source.astype(np.float32) / 255), Size(SIDE, SIDE).times(scale), (0, count - 1)
    if random.random() < 0.2:
        frames[0], frames[-1] = soil(frames[0], random), soil(frames[-1], random)

    motion, softness = Motion(frames), measure_softness(frames)
    restored = list(blind.enlarge(frames, motion, scale, softness))

    def true(index: int) -> Picture:
        return resize(truth[index].astype(np.float32) / 255, size)

    def upscaled(index: int) -> Picture:
        picture = upscaler.enlarge(frames[index], scale, softness)
        return with_color_of(picture, true(index)) if colorized else picture

    finish, made = _restorer(layers, random), upscaled if random.random() < 0.35 else true
    keyframes = {end: finish(made(end), end, end / ends[1]) for end in ends}
    seen = list(nearest_references(Request(frames, keyframes, 1, 1), motion))
    for first in random.permutation(range(1, count - 2))[:PAIRS]:
        sides = random.permutation(SIDES)[: random.choice((1, 2), p=(0.35, 0.65))]
        pair, phase = [], random.integers(SCALE, size=2)
        for index in (first, first + 1):
            beneath = restored[index]
            wanted = finish(true(index), index, index / ends[1] if len(sides) == SIDES else sides[0])
            warped, evidence = gather(frames[index], beneath, [seen[index][side] for side in sides])
            pictures = np.array([_sample(picture, phase) for picture in (wanted, beneath, warped[0], warped[-1])])
            pair.append([pictures, phase, *(part.astype(np.float16) for part in evidence)])
        yield [np.array(parts) for parts in zip(*pair, strict=True)]


def _loss(network: Fusion, batch: int, _stage: Stage, clips: Sequence[list[Neighbors]], random: Generator) -> Tensor:
    held = [neighbors for clip in clips for neighbors in clip]
    chosen = zip(*(held[at] for at in random.integers(len(held), size=batch)), strict=True)
    device = network.stem.weight.device
    pictures, phases, *evidence = (torch.from_numpy(np.concatenate(parts)).to(device).float() for parts in chosen)
    truth, beneath, *keyframes = (pictures / 255).unbind(1)
    corners = torch.arange(SIDE, device=phases.device)
    grid = torch.stack(torch.meshgrid(corners, corners, indexing="xy"), -1) + (phases[:, None, None] + 0.5) / SCALE
    shares, correction = (
        functional.grid_sample(part, grid * (2 / SIDE) - 1, padding_mode="border", align_corners=False)
        for part in network(evidence)
    )
    result = beneath + correction
    for keyframe, share in zip(keyframes, shares.chunk(SIDES, dim=1), strict=True):
        result = result + share * (keyframe - beneath)
    error = result - truth
    remaining, color = distance(error), distance(error - error.mean(1, keepdim=True))
    return (remaining + COLOR * color).mean() + STEADINESS * distance(error[1::2] - error[::2]).mean()


def _restorer(layers: list[Layer], random: Generator) -> Finish:
    """Paint that sticks to the layers, and a grade. Either may differ between the two keyframes."""
    grades = np.eye(3, 4) + np.zeros((2, 1, 1))
    if random.random() < 0.25:
        grades += random.normal(0, 0.05, (random.integers(1, 3), 3, 4))
    paints = [_paint(len(layer.texture), random) for layer in layers] if random.random() < 0.3 else []
    strengths = random.permutation([1, random.random() if random.random() < 0.25 else 1])

    def seen_at(index: int, channels: list[int], size: Size) -> Picture:
        painted = [
            replace(
                layer, texture=np.dstack([paint[..., channels], layer.texture[..., 3]]), light=[1] * len(layer.light)
            )
            for layer, paint in zip(layers, paints, strict=True)
        ]
        return resize(render(painted, SIDE * SCALE, [index])[0].astype(np.float32) / 255, size)

    def finish(picture: Picture, index: int, progress: float) -> Picture:
        if paints:
            color, opacity = (seen_at(index, channels, Size.of(picture)) for channels in ([0, 1, 2], [3, 3, 3]))
            picture = picture + float(np.interp(progress, (0, 1), strengths)) * (color - picture * opacity)
        return cv2.transform(picture, grades[0] + progress * (grades[1] - grades[0])).clip(0, 1)

    return finish


def _paint(side: int, random: Generator) -> Levels:
    """Strokes, or a patch of one color."""
    if random.random() < 0.5:
        return strokes(side, random)
    opacity = np.roll(outline(side, random), random.integers(-side // 4, side // 4, 2), (0, 1))[..., None]
    return (opacity * np.append(random.random(3), 1) * min(random.uniform(0.2, 1.5), 1)).astype(np.uint8)


def _sample(picture: Picture, phase: Levels) -> Levels:
    """One point within each source pixel. That estimates the same loss for far less work, and suits every scale."""
    enlarged = cv2.resize(picture, Size(SIDE, SIDE).times(SCALE))[phase[1] :: SCALE, phase[0] :: SCALE]
    return (255 * enlarged.clip(0, 1)).round().astype(np.uint8).transpose(2, 0, 1)


_STAGES = (Stage("pixels", 3000, 1e-3, frames=9),)
FUSION_COURSE = Course("fusion", "Lite's fusion network", LITE, _STAGES, CROP, "scan", _load, guided=True)
