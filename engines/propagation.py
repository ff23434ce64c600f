"""Carry keyframes along the motion to other frames.

Motion and confidence come from source frames alone, so paint on a keyframe never confuses them.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from engines.contract import Request
from engines.motion import Flow, in_view, track, warp
from engines.pixels import Picture, Plane, Size, blur, luma, resize

# Lengths are in source pixels, and errors are squared differences on the 0..1 scale.
LIGHT_SIGMA = 3.0  # a change this smooth is taken for light, and followed
ERROR_SIGMA = 2.5
LEAST_NOISE = (1.0 / 255) ** 2
MOST_NOISE = (6.0 / 255) ** 2  # so that a frame unlike the keyframe everywhere is not taken for a grainy one
LIGHT_ERROR = 0.05  # the share of a change of light that counts as error, since it may be something moving in
TEXTURE_ERROR = 0.1  # the share of local contrast that the picture beneath is expected to get wrong
NOISE_ERROR = 2.0
DRIFT = 0.02
LOOK_SIGMA = 1.0
FILL_SIGMA = 4.0


@dataclass(frozen=True)
class Sighting:
    """A keyframe as seen from another frame."""

    keyframe: Picture
    source: Picture  # the keyframe's own source frame
    flow: Flow
    distance: int  # in frames


@dataclass(frozen=True)
class _Match:
    """How a sighting agrees with the frame, at the source's size."""

    light: Picture  # the smooth difference, to be added to the keyframe
    error: Plane  # what the motion and the light leave unexplained
    noise: float  # the part of that which grain accounts for
    visible: Plane


def propagate(request: Request, beneath: Iterable[Picture], tolerance: float = 1) -> Iterator[Picture]:
    """Lay the keyframes over `beneath`, a picture of their size for each frame, as strongly as the guidance says."""
    seen = sightings(request.frames, request.keyframes)
    for index, (frame, under, nearest) in enumerate(zip(request.frames, beneath, seen, strict=True)):
        guided = request.keyframes[index] if index in request.keyframes else blend(frame, under, nearest, tolerance)
        yield cv2.addWeighted(under, 1 - request.guidance, guided, request.guidance, 0)


def sightings(frames: Sequence[Picture], keyframes: Mapping[int, Picture]) -> Iterator[list[Sighting]]:
    """For each frame, the nearest keyframe on either side. A keyframe's own frame gets none."""

    def follow(start: int, others: range) -> Iterator[list[Sighting]]:
        if start not in keyframes:
            return ([] for _ in others)
        flows = track([frames[index] for index in (start, *others)])
        return ([Sighting(keyframes[start], frames[start], flow, step)] for step, flow in enumerate(flows, start=1))

    for before, after in pairwise([-1, *sorted(keyframes), len(frames)]):
        between = range(before + 1, after)
        backward = reversed(list(follow(after, between[::-1])))
        for earlier, later in zip(follow(before, between), backward, strict=True):
            yield earlier + later
        if after in keyframes:
            yield []


def carry(keyframe: Picture, frames: Sequence[Picture], beneath: Picture) -> Picture:
    """The keyframe of the first of `frames` as it would look on the last, over `beneath` where it is lost."""
    (flow,) = deque(track(frames), maxlen=1)
    return blend(frames[-1], beneath, [Sighting(keyframe, frames[0], flow, len(frames) - 1)])


def blend(frame: Picture, beneath: Picture, seen: Sequence[Sighting], tolerance: float = 1) -> Picture:
    """Mix the warped keyframes with `beneath`, a restoration of `frame` itself, each by how far it can be trusted."""
    if not seen:
        return beneath
    matches = [_match(frame, sighting) for sighting in seen]
    brightness = luma(frame)
    texture = blur((brightness - blur(brightness, 1.5)) ** 2, ERROR_SIGMA)
    odds = [_odds(match, sighting.distance, texture, tolerance) for match, sighting in zip(matches, seen, strict=True)]
    rest = 1 / (1 + np.sum(odds, axis=0))

    size = Size.of(beneath)
    result = beneath * cv2.resize(rest, size)[..., None]
    correction = rest[..., None] * _look(seen, matches, tolerance)
    for sighting, match, weight in zip(seen, matches, odds * rest, strict=True):
        # Warped once, from the original, so that it does not blur with distance.
        result += warp(sighting.keyframe, sighting.flow) * cv2.resize(weight, size)[..., None]
        correction += weight[..., None] * match.light
    result += cv2.resize(correction, size)
    return result


def _match(frame: Picture, sighting: Sighting) -> _Match:
    difference = frame - warp(sighting.source, sighting.flow)
    light = blur(difference, LIGHT_SIGMA)
    unexplained = blur(_energy(difference - light), ERROR_SIGMA)
    # Flicker changes the whole frame at once, and is no sign of a bad match.
    local_light = _energy(light - np.median(light[::4, ::4], axis=(0, 1)))
    noise = float(np.clip(np.median(unexplained[::2, ::2]), LEAST_NOISE, MOST_NOISE))
    return _Match(light, unexplained + LIGHT_ERROR * local_light, noise, in_view(sighting.flow, Size.of(frame)))


def _odds(match: _Match, distance: int, texture: Plane, tolerance: float) -> Plane:
    """How much more a warped keyframe is trusted than the picture beneath, from the error expected of each."""
    beneath_error = NOISE_ERROR * match.noise + TEXTURE_ERROR * texture
    keyframe_error = match.error / tolerance + DRIFT * distance * beneath_error
    return match.visible * (beneath_error / keyframe_error) ** 2


def _look(seen: Sequence[Sighting], matches: Sequence[_Match], tolerance: float) -> Picture:
    """The color and tone that the keyframes add to their sources, spread into what they do not show.

    It goes on the picture beneath, so that where detail is lost the grade and the paint still hold.
    """
    # The fourth channel carries the weight along, so that dividing by it at the end gives a weighted mean.
    total = np.zeros((*matches[0].error.shape, 4), np.float32)
    for sighting, match in zip(seen, matches, strict=True):
        added = blur(resize(sighting.keyframe, Size.of(sighting.source)) - sighting.source, LOOK_SIGMA)
        weight = (match.visible / (1 + match.error / (8 * match.noise * tolerance)) ** 2 + 1e-4) / sighting.distance
        total += cv2.cvtColor(warp(added, sighting.flow, cv2.INTER_LINEAR), cv2.COLOR_RGB2RGBA) * weight[..., None]
    total += 0.2 * blur(total, FILL_SIGMA)
    return total[..., :3] / total[..., 3:]


def _energy(difference: Picture) -> Plane:
    return luma(difference * difference)
