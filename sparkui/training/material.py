"""Make pairs of poor and good frames from the clips that were kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from engines.contract import Degradation
from engines.imaging.affine import scaling, shifting
from engines.imaging.pixels import Box, Picture, Size, blur, resize
from engines.imaging.softness import measure_softness
from engines.training.course import Pair
from engines.training.scenes import SCALE, age, make_layers, render
from engines.training.textures import Photograph, at_all_sizes
from sparkui.media.pictures import Levels, from_levels, is_picture, to_levels
from sparkui.training import scanning
from sparkui.training.curating import Clip, Match
from sparkui.training.footage import open_film, read_photograph
from sparkui.training.pairing import view
from sparkui.training.request import Wear
from sparkui.training.two_rounds import degrade_twice
from sparkui.training.wear import as_levels, wear_out

MULTIPLE = 64  # of a crop's sides, which suits every network
MOST_REDUCTION = 2  # by chance, for variety, where a clip is larger than the crop
DEGRADED = 0.2  # the share of examples that are made from the good copy alone, beside the user's pairs
PICTURE_WEIGHT = 12  # a photograph is drawn as often as so many frames


@dataclass(frozen=True)
class Footage:
    """Clips as a lesson's material."""

    clips: Sequence[Clip]
    crop: Size
    degradation: Degradation
    wear: Sequence[Wear] = ()
    is_for_small_network: bool = False  # which knows no objects, and learns from made-up and upturned scenes too
    for_scoring: bool = False  # the user's pairs alone are used, if there are any

    @cached_property
    def photographs(self) -> Sequence[Photograph]:
        return _Photographs(self.clips)

    def pair(self, frames: int, random: Generator) -> Pair:
        odds = np.array([self._weight(clip, frames) for clip in self.clips])
        clip = self.clips[random.choice(len(odds), p=odds / odds.sum())]
        if clip.match and (self.for_scoring or random.random() > DEGRADED):
            pair = _users_pair(clip, clip.match, frames, self.crop, random)
            return _varied(pair, random) if self.is_for_small_network and not self.for_scoring else pair
        if clip.length > 1 or frames == 1:
            return self.degrade(_cut(clip, frames, self.crop, random), random)
        layers = make_layers(self.photographs, side := min(self.crop), frames, 1, random)
        return self.degrade(age(render(layers, side, range(frames)), random), random)

    def degrade(self, truth: Levels, random: Generator) -> Pair:
        if self.degradation == "scan":
            scanned, softness = scanning.scan(truth, random), scanning.pick_softness(random)
            source = scanning.degrade(wear_out(scanned, self.wear, random), softness, random)
            return Pair(source, truth, as_levels(scanned), softness * np.exp(random.normal(0, 0.1)))
        size = Size(truth.shape[2] // SCALE, truth.shape[1] // SCALE)
        scanned = np.array([Image.fromarray(frame).resize(size, Image.Resampling.BICUBIC) for frame in truth])
        degraded = degrade_twice(truth, random) if self.degradation == "two-rounds" else scanned
        return _measured(as_levels(wear_out(degraded.astype(np.float32), self.wear, random)), truth, scanned)

    def _weight(self, clip: Clip, frames: int) -> float:
        return clip.length if clip.length > 1 else PICTURE_WEIGHT * (frames == 1 or self.is_for_small_network)


class _Photographs(Sequence[Photograph]):
    """A picture of each clip, read when it is wanted."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self._clips, self._read = clips, lru_cache(maxsize=64)(self._read_anew)

    def __len__(self) -> int:
        return len(self._clips)

    def __getitem__(self, index: Any) -> Any:
        return self._read(index)

    def _read_anew(self, index: int) -> Photograph:
        clip = self._clips[index]
        (picture,) = _read(clip, range(clip.start, clip.start + 1), clip.box)
        return at_all_sizes(to_levels(resize(picture, clip.size), deep=False))


def _read(clip: Clip, frames: range, box: Box) -> list[Picture]:
    pictures = [read_photograph(clip.path)] if is_picture(clip.path) else open_film(clip.path).read(frames)
    return [*map(box.crop, pictures)]


def _cut(clip: Clip, frames: int, crop: Size, random: Generator) -> Levels:
    """Return some frames of some part of a clip, which may be mirrored, reversed and reduced."""
    size = _fitted(crop, clip.size)
    reduction = clip.reduction * random.uniform(1, min(*np.divide(clip.size, size), MOST_REDUCTION))
    box = _anywhere(clip.box, Size(*(int(side * reduction) for side in size)), random)
    pictures = _read(clip, _any_run(range(clip.start, clip.stop), frames, random), box)
    levels = np.array([to_levels(resize(picture, size), deep=False) for picture in pictures])
    return np.ascontiguousarray(levels[:: random.choice((1, -1)), :, :: random.choice((1, -1))])


def _users_pair(clip: Clip, match: Match, frames: int, crop: Size, random: Generator) -> Pair:
    """Return some of the poor copy, and the good copy laid over it in the poor one's tone and color."""
    ratio = np.sqrt(abs(np.linalg.det(match.placings[0]))) / clip.reduction
    scale = int(2 ** np.clip(np.round(np.log2(ratio)), 0, 2))
    size, run = _fitted(crop, match.box.size.times(scale)), _any_run(range(clip.length), frames, random)
    box, shown = (
        _anywhere(match.box, Size(size.width // scale, size.height // scale), random),
        match.frames[run.start : run.stop],
    )
    poor = [*map(box.crop, open_film(match.path).read(range(match.start + run.start, match.start + run.stop)))]
    to_poor, span, good = (
        shifting(box[:2]) @ scaling(1 / scale),
        range(min(shown), max(shown) + 1),
        dict[int, Picture](),
    )
    for frame, picture in zip(span, open_film(clip.path).read(span), strict=True):
        good |= {at: view(picture, match.placings[at] @ to_poor, size) for at in run if match.frames[at] == frame}
    grade = _fit_grade([resize(good[at], box.size) for at in run], poor)
    truth = [cv2.transform(good[at], grade) for at in run]
    scanned = [resize(picture, box.size) for picture in truth]
    return _measured(*(np.array([to_levels(each, deep=False) for each in part]) for part in (poor, truth, scanned)))


def _varied(pair: Pair, random: Generator) -> Pair:
    """Return a pair that may be reversed and upside down. It is never mirrored: a tape's smear runs one way."""
    onward, down = random.choice((1, -1), 2)
    source, truth, scanned = (np.ascontiguousarray(part[::onward, ::down]) for part in pair[:3])
    return Pair(source, truth, scanned, pair.softness)


def _fit_grade(good: list[Picture], poor: list[Picture]) -> Picture:
    """Return the matrix that gives the good copy the poor one's broad color. A grade is no part of what is learned."""
    given, wanted = (
        np.array([blur(each, 3)[::4, ::4] for each in part], float).reshape(-1, 3) for part in (good, poor)
    )
    middle, centered = given.mean(axis=0), given - given.mean(axis=0)
    # Held near no change, since a small part of a picture has too few colors to settle nine numbers.
    prior = 1e-5 * len(given) * np.eye(3)
    mixing = np.linalg.solve(centered.T @ centered + prior, centered.T @ wanted + prior).T
    return np.column_stack([mixing, wanted.mean(axis=0) - mixing @ middle])


def _measured(source: Levels, truth: Levels, scanned: Levels) -> Pair:
    return Pair(source, truth, scanned, measure_softness(list(from_levels(source))))


def _fitted(crop: Size, room: Size) -> Size:
    return Size(*(min(side, most // MULTIPLE * MULTIPLE) for side, most in zip(crop, room, strict=True)))


def _anywhere(box: Box, size: Size, random: Generator) -> Box:
    left, top = (box[:2] + random.integers(np.subtract(box.size, size) + 1)).tolist()
    return Box(left, top, *size)


def _any_run(frames: range, most: int, random: Generator) -> range:
    return frames[random.integers(max(len(frames) - most, 0) + 1) :][:most]
