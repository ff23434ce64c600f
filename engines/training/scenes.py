"""Clips with known truth: layers that drift, turn, bend and hide each other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from engines.imaging.motion import Flow, grid
from engines.imaging.pixels import Picture, Size, blur
from engines.training.textures import Levels, Photograph, make_texture, outline

SCALE = 4  # of the truth, over the source
LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True)
class Layer:
    texture: Levels  # RGBA
    placings: list[Flow]  # for each frame, the affine map from the frame to the texture
    bends: list[Flow]  # for each frame, a coarse field that is added to that
    light: list[float]


def make_layers(
    photographs: Sequence[Photograph], side: int, count: int, zoom: float, random: Generator
) -> list[Layer]:
    """Return a backdrop and up to three figures, for `count` frames. `zoom` magnifies their textures."""
    times = np.arange(count, dtype=float)
    if random.random() < 0.08:
        times = np.floor(times * random.uniform(0.5, 0.85))  # silent film is brought up to speed by repeating frames
    times -= times.mean()
    still = random.random() < 0.15
    camera = _path(times, 0 if still else _between(0.1, 20, random), random)
    if random.random() < 0.25:
        camera += random.normal(0, _between(0.2, 2, random), (count, 2))[(times - times[0]).astype(int)]  # gate weave

    def layer(texture: Levels, opacity: Levels, path: Flow, unrest: float) -> Layer:
        lean = random.uniform(-np.pi, np.pi) if random.random() < 0.3 else random.normal(0, 0.05)
        angles = lean + times * random.normal(0, 0.003 * unrest)
        sizes = random.uniform(0.9, 1.25) / zoom * np.exp(times * random.normal(0, 0.002 * unrest))
        placings = []
        for angle, size, center in zip(angles, sizes, path + side / 2, strict=True):
            turn = size * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            placings.append(np.column_stack([turn, len(texture) / 2 - turn @ center]))
        knots = int(random.integers(3, 9))
        sway, phase = (
            random.normal(0, 10 * unrest / knots / zoom, (knots, knots, 2)),
            random.uniform(0, 7, (knots, knots, 2)),
        )
        pace = random.uniform(0.05, 0.3)
        bends = [(sway * np.sin(phase + pace * time)).astype(np.float32) for time in times]
        light = np.exp(times * random.normal(0, 0.002 * unrest)).tolist()
        speed = float(np.linalg.norm(np.diff(path, axis=0), axis=1).mean())
        return Layer(_photograph(np.dstack([texture, opacity]), speed, random), placings, bends, light)

    wide = side * 3 // 2
    backdrop = make_texture(photographs, wide, random)
    layers = [layer(backdrop, np.full((wide, wide), 255, np.uint8), camera, 0 if still else _between(0.05, 2, random))]
    for _ in range(random.choice(4, p=(0.25, 0.35, 0.25, 0.15))):
        path: Flow = camera * random.integers(2) + _path(times, _between(0.5, 20, random), random)
        path += random.uniform(-0.4, 0.4, 2) * side
        size = round(side * random.uniform(0.6, 1.4) / zoom**0.5)
        layers.append(
            layer(make_texture(photographs, size, random), outline(size, random), path, _between(0.5, 7, random))
        )
    return layers


def render(layers: list[Layer], side: int, indices: Iterable[int]) -> Levels:
    """Return the frames as [time, row, column, 3]."""
    frames = []
    for index in indices:
        frame = None
        for layer in layers:
            bend = cv2.resize(layer.bends[index], (side, side), interpolation=cv2.INTER_CUBIC)
            positions = cv2.add(cv2.transform(grid(Size(side, side)), layer.placings[index]), bend)
            border = cv2.BORDER_REFLECT if frame is None else cv2.BORDER_CONSTANT
            view = cv2.remap(layer.texture, positions, None, cv2.INTER_CUBIC, borderMode=border)
            color = cv2.convertScaleAbs(cv2.cvtColor(view, cv2.COLOR_RGBA2RGB), alpha=layer.light[index])
            opacity = view[..., 3] * np.float32(1 / 255)
            frame = color if frame is None else cv2.blendLinear(color, frame, opacity, 1 - opacity)
        frames.append(frame)
    return np.array(frames, np.uint8)


def age(truth: Levels, random: Generator) -> Levels:
    """Return the frames gray, tinted, faded or flickering, by chance. That is a film's own look, and is to be kept."""
    mixing, lift, flicker = np.eye(3), 0.0, 0.0
    if random.random() < 0.2:
        mixing = np.outer(random.uniform(0.8, 1.05, 3) if random.random() < 0.3 else np.ones(3), LUMA)
    if random.random() < 0.2:
        contrast = random.uniform(0.4, 0.9)
        mixing, lift = mixing * contrast, random.uniform(0, 1 - contrast) * 200
    if random.random() < 0.15:
        flicker = random.uniform(0, 0.04)
    matrices = (np.column_stack([mixing * random.normal(1, flicker), np.full(3, lift)]) for _ in truth)
    return np.array([cv2.transform(frame, matrix) for frame, matrix in zip(truth, matrices, strict=True)], np.uint8)


def soil(frame: Picture, random: Generator) -> Picture:
    """Return a frame in 0..1 with specks of dust and hairs."""
    marks = np.zeros(frame.shape[:2], np.uint8)
    for _ in range(random.integers(1, 8)):
        points = random.uniform(0, Size.of(frame)) + np.cumsum(random.normal(0, random.exponential(2), (3, 2)), axis=0)
        cv2.polylines(
            marks, [points.astype(np.int32)], False, int(random.integers(60, 256)), int(random.integers(1, 3))
        )
    return frame + blur(marks.astype(np.float32) / 255, 0.6)[..., None] * (int(random.integers(2)) - frame)


def _photograph(texture: Levels, speed: float, random: Generator) -> Levels:
    """Out of focus, or smeared by its motion. That is how it was filmed, so it is in the truth, and is to be kept."""
    kernel = np.zeros((21, 21), np.uint8)
    radius = _between(0.7, 8, random) if random.random() < 0.2 else 0.3
    heading, shutter = random.uniform(0, np.pi), max(random.uniform(-0.3, 0.6), 0)
    reach = min(speed * shutter / 2, 9 - radius) * np.array([np.cos(heading), np.sin(heading)])
    if radius + np.linalg.norm(reach) < 0.7:
        return texture
    for center in np.linspace(10 - reach, 10 + reach, 20):
        cv2.circle(kernel, (16 * center).astype(int).tolist(), round(16 * radius), 255, -1, cv2.LINE_AA, shift=4)
    return cv2.filter2D(texture, -1, kernel / kernel.sum())


def _path(times: Flow, speed: float, random: Generator) -> Flow:
    heading = random.uniform(0, 2 * np.pi) + times * random.normal(0, 0.1)
    steps = speed * np.column_stack([np.cos(heading), np.sin(heading)]) * np.diff(times, prepend=times[0])[:, None]
    path = np.cumsum(steps, axis=0)
    return path - path.mean(axis=0)


def _between(low: float, high: float, random: Generator) -> float:
    """Evenly spread over orders of magnitude."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))
