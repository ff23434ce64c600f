"""The pictures of a delivery: finished frames at its moments and its size, alone or in a reel."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import cv2
import numpy as np

from engines.imaging.interpolation import interpolator
from engines.imaging.pixels import Picture, Size, resize
from sparkui.export.timing import Moment
from sparkui.media.cursor import Cursor
from sparkui.media.lettering import make_tag, put_tag
from sparkui.media.pictures import Levels
from sparkui.paint.protecting import tint_removed
from sparkui.project.delivery import Delivery
from sparkui.render.plan import Plan
from sparkui.render.result import graded_frame, is_as_cached, read_frame, result_files, with_its_grain

SWEEP_SECONDS = 8  # that a reel's wipe takes to cross the picture and come back, unless the reel is shorter
SWEEP_REACH = 0.42  # from the middle, as a share of the width
LEAST_CUBIC = 0.6  # a picture that is reduced further is averaged, or it would alias


def delivered_pictures(
    plan: Plan, delivery: Delivery, moments: Iterable[Moment], first: int
) -> Iterator[Picture | Levels]:
    """Return a picture for each moment. `first` is the number of the first among all that are delivered."""
    whole, size = delivery.picture_size(plan.size), delivery.frame_size(plan.size)
    frame_at = lru_cache(2 if delivery.rate else 0)(_frames(plan, delivery))
    between = lru_cache(1)(lambda frame: interpolator(frame_at(frame), frame_at(frame + 1)))
    wipe = _wiper(plan, delivery, Size(*map(min, whole, size))) if delivery.reel else None
    is_bare = whole == size == plan.size and not (wipe or delivery.show_removed)

    def picture_at(number: int, frame: int, share: float) -> Picture | Levels:
        if is_bare and not share and is_as_cached(plan, frame, plan.grading(frame)):
            return read_frame(result_files(plan, frame)[0])
        picture = _fitted(between(frame)(share) if share else frame_at(frame), whole, size)
        picture = with_its_grain(plan, frame, picture, len(plan.film.source) + number if share else frame)
        return _between_bars(wipe(picture, frame + round(share), number) if wipe else picture, size)

    return (picture_at(number, *moment) for number, moment in enumerate(moments, first))


def _frames(plan: Plan, delivery: Delivery) -> Callable[[int], Picture]:
    uncleaned = Cursor(plan.film.uncleaned.source)

    def frame_at(frame: int) -> Picture:
        picture = graded_frame(plan, frame)
        if not delivery.show_removed:
            return picture
        return tint_removed(picture, plan.film, frame, uncleaned.frame(frame) - plan.cursor.frame(frame))

    return frame_at


def _wiper(plan: Plan, delivery: Delivery, size: Size) -> Callable[[Picture, int, int], Picture]:
    """Return a function that wipes a delivered picture with its untouched frame, given that and its own number."""
    source, untouched = plan.film.source.timing_of(plan.frames), Cursor(plan.film.only_cropped.source)
    period = min(float(source.seconds), SWEEP_SECONDS) * float(delivery.rate or source.rate)
    tags, line = [make_tag(label, size, source.color) for label in delivery.labels], max(size.width // 640, 1)

    def wipe(after: Picture, frame: int, number: int) -> Picture:
        before, picture = _fitted(untouched.frame(frame), delivery.picture_size(plan.size), size).copy(), after.copy()
        put_tag(before, tags[0])
        put_tag(picture, tags[1], at_right=True)
        edge = round(size.width * (0.5 - SWEEP_REACH * math.sin(2 * math.pi * number / period)))
        picture[:, :edge] = before[:, :edge]
        picture[:, edge : edge + line] = 0.58 if source.color.is_hdr else 1  # paper white in either
        return picture

    return wipe


def _fitted(picture: Picture, whole: Size, size: Size) -> Picture:
    """Return the picture at the size `whole`, and cut to its middle where that exceeds `size`."""
    is_near = LEAST_CUBIC * picture.shape[1] <= whole.width < picture.shape[1]
    sized = cv2.resize(picture, whole, interpolation=cv2.INTER_CUBIC) if is_near else resize(picture, whole)
    left, top = (max(own - wanted, 0) // 2 for own, wanted in zip(whole, size, strict=True))
    return sized[top : top + size.height, left : left + size.width]


def _between_bars(picture: Picture, size: Size) -> Picture:
    if Size.of(picture) == size:
        return picture
    # On even pixels, so that no sample of color lies half in a bar.
    spares = (size.height - picture.shape[0], size.width - picture.shape[1])
    return np.pad(picture, [*((spare // 4 * 2, spare - spare // 4 * 2) for spare in spares), (0, 0)])
