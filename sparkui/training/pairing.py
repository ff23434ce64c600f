"""Find the clips of a good copy in a poor one, which may start elsewhere, lack frames, and be framed otherwise."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from engines.imaging.affine import fetch, scaling, shifting
from engines.imaging.motion import normalize_exposure
from engines.imaging.pixels import Box, Picture, Plane, Size, blur, luma, resize
from sparkui.common.progress import Report, with_progress
from sparkui.media.repairs.needs import find_bars
from sparkui.media.source import Source
from sparkui.training.curating import Clip, Match
from sparkui.training.footage import SHORTEST, open_film

THUMBNAIL = Size(20, 16)  # so coarse that a tighter framing changes it little
CANDIDATES = 4  # places in the poor copy that are looked at closely
FEATURE_SIDE, PATTERN_SIDE, FINE_SIDE = 640, 192, 480  # the longest, for each of the three comparisons
REACH = 6  # frames by which such a place may be out
FEWEST_FEATURES = 10
LEAST_LIKENESS = 0.6
EDGE = 4  # pixels of the poor copy that are left out around what both show
REFINING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4)


def match_clips(clips: list[Clip], poor_path: Path, least: int, report: Report) -> Iterator[Clip]:
    """Yield each clip of one film with its place in the poor copy, or with the fault of having none.

    The two must share `least` pixels of the poor copy each way.
    """
    poor, good = open_film(poor_path), open_film(clips[0].path)
    poor_box, good_box = (find_bars(each) or Box(0, 0, *each.size) for each in (poor, good))
    reading = with_progress(poor.read(range(len(poor))), f"Reading {poor_path.name}", len(poor), report)
    thumbnails = np.array([_thumbnail(poor_box.crop(frame)) for frame in reading])
    for clip in with_progress(clips, f"Matching {poor_path.name}", len(clips), report):
        if clip.fault:
            yield clip
            continue
        middle = good.frame((clip.start + clip.stop) // 2)
        matches = (
            _match(clip, good, middle, poor, at) for at in _peaks(thumbnails @ _thumbnail(good_box.crop(middle)))
        )
        match = next((each for each in matches if each and min(each.box.size) >= least), None)
        yield replace(clip, match=match, fault=None if match else "not found in the poor copy")


def _peaks(likeness: Plane) -> Iterator[int]:
    for _ in range(CANDIDATES):
        yield (best := int(likeness.argmax()))
        likeness[max(best - SHORTEST, 0) : best + SHORTEST] = -1


def _match(clip: Clip, good: Source, middle: Picture, poor: Source, near: int) -> Match | None:
    """Return the longest run of poor frames around `near` that show the clip's frames."""
    if (placing := _place(poor.frame(near), middle)) is None or not (box := _covered(placing, poor.size, good.size)):
        return None
    span, size = range(max(near - clip.length, 0), min(near + clip.length, len(poor))), box.size.within(FINE_SIDE)
    from_view = shifting(box[:2]) @ scaling(np.divide(box.size, size))
    poors = [view(luma(frame), from_view, size) for frame in poor.read(span)]
    around = range(max((center := (clip.start + clip.stop) // 2) - REACH, clip.start), min(center + REACH, clip.stop))
    nearby = [view(luma(frame), placing @ from_view, size) for frame in good.read(around)]
    placing = (
        placing
        @ from_view
        @ _from_same_moment(poors[near - span.start], nearby, center - around.start)
        @ np.linalg.inv(from_view)
    )
    goods = [view(luma(frame), placing @ from_view, size) for frame in good.read(range(clip.start, clip.stop))]
    likeness = np.array([*map(_pattern, poors)]) @ np.array([*map(_pattern, goods)]).T
    shown, best = likeness.argmax(axis=1), likeness.max(axis=1)
    # A frame from just outside the clip is like the clip's first or last, but less so than that one's own copy is.
    found = (best > LEAST_LIKENESS) & (1 - best < 1.3 * (1 - likeness.max(axis=0)[shown]))
    run = max(np.split(np.arange(len(span)), np.flatnonzero(~found)), key=len)
    if len(run := run[found[run]]) < SHORTEST:
        return None
    placings = [placing @ from_view @ _refined(poors[at], goods[shown[at]]) @ np.linalg.inv(from_view) for at in run]
    return Match(poor.path, span[run[0]], (clip.start + shown[run]).tolist(), np.round(placings, 5).tolist(), box)


def view(picture: Picture, placing: Plane, size: Size) -> Picture:
    """Return `fetch`'s picture, without the aliasing of a large reduction."""
    whole = Size.of(picture)
    reduced = whole.within(round(max(whole) / np.linalg.norm(placing[:2, :2], axis=0).min()))
    return fetch(resize(picture, reduced), scaling(np.divide(reduced, whole)) @ placing, size)


def _place(poor: Picture, good: Picture) -> Plane | None:
    """Return the map from the poor frame's positions to the good one's, by the features that they share."""
    finder, found = cv2.SIFT.create(), []
    for picture in (poor, good):
        size = Size.of(picture).within(min(FEATURE_SIDE, 2 * max(Size.of(poor))))
        points, descriptions = finder.detectAndCompute(normalize_exposure(luma(resize(picture, size))), None)
        if len(points) < FEWEST_FEATURES:
            return None
        found.append(((np.array([each.pt for each in points]) + 0.5) * Size.of(picture) / size, descriptions))
    (starts, ours), (ends, theirs) = found
    nearest = [one for one, other in cv2.BFMatcher().knnMatch(ours, theirs, 2) if one.distance < 0.8 * other.distance]
    if len(nearest) < FEWEST_FEATURES:
        return None
    pairs = starts[[each.queryIdx for each in nearest]], ends[[each.trainIdx for each in nearest]]
    matrix, agreeing = cv2.estimateAffine2D(*pairs, ransacReprojThreshold=good.shape[1] / 200)
    return np.vstack([matrix, (0, 0, 1)]) if agreeing.sum() >= FEWEST_FEATURES else None


def _covered(placing: Plane, poor: Size, good: Size) -> Box | None:
    """Return the part of the poor frame that the good one shows too."""
    corners = np.sort(np.linalg.solve(placing, [[0, good.width] * 2, [0, 0, good.height, good.height], [1] * 4])[:2])
    low, high = (corners[:, 1].clip(0) + EDGE).astype(int), (np.minimum(corners[:, 2], poor) - EDGE).astype(int)
    return Box(*low.tolist(), *(high - low).tolist()) if (high - low > 4 * EDGE).all() else None


def _from_same_moment(poor: Plane, goods: list[Plane], first: int) -> Plane:
    """Return the map to whichever good view fits best once it is aligned, going outward from the `first`.

    In a pan, a frame of another moment fits nearly as well with a shift. Only what moves by itself tells them apart.
    """
    fits = []
    for onward in (goods[first:], goods[first::-1]):
        placing = np.eye(3)
        for good in onward:
            placing = placing @ _refined(poor, fetch(good, placing, Size.of(poor)))
            fits.append((_pattern(poor) @ _pattern(fetch(good, placing, Size.of(poor))), placing))
    return max(fits, key=lambda fit: fit[0])[1]


def _refined(poor: Plane, good: Plane) -> Plane:
    """Return what is left of the map between two views, since each copy has its own weave."""
    outlines = (blur(each, 1) - blur(each, 4) for each in (poor, good))
    try:
        found = cv2.findTransformECC(
            next(outlines), next(outlines), np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE, REFINING
        )[1]
    except cv2.error:  # they have too little detail to tell
        return np.eye(3)
    return shifting(0.5) @ np.vstack([found, (0, 0, 1)]) @ shifting(-0.5)


def _thumbnail(picture: Picture) -> Plane:
    small = cv2.resize(luma(picture), THUMBNAIL, interpolation=cv2.INTER_AREA)
    return _unit(small - small.mean())


def _pattern(brightness: Plane) -> Plane:
    small = resize(brightness, Size.of(brightness).within(PATTERN_SIDE))
    return _unit(blur(small, 1) - blur(small, 3))


def _unit(plane: Plane) -> Plane:
    return plane.ravel() / (np.linalg.norm(plane) + 1e-6)
