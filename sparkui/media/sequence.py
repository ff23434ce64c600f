"""Decide from their names which of a folder's pictures are its frames, in what order, and at what places."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import gcd
from pathlib import Path

from engines.errors import listed

LONGEST_GAP = 1000  # frames; numbers that leap further are labels, such as dates, and do not count frames
MOST_STRAYS = 2  # with one pattern of name; more are another reel
BEST_FIRST = (".dpx", ".tif", ".tiff", ".png", ".bmp", ".webp", ".jpg", ".jpeg")


@dataclass(frozen=True)
class Sequence:
    files: list[Path]
    places: list[int]  # in frames from the first
    notes: list[str]


def arrange(pictures: list[Path]) -> Sequence:
    best = _one_format(pictures)
    files = sorted(_without_strays(best), key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name.lower()))
    numbers = [found[-1] if (found := re.findall(r"\d+", file.stem)) else "0" for file in files]
    start, counts = _unwrapped(numbers)
    files, places = files[start:] + files[:start], _places(counts)

    def notes() -> Iterator[str]:
        if twins := sorted(file.name for file in {*pictures} - {*best}):
            yield f"Frames that are there in two formats are read from the better one. Left out: {listed(twins)}."
        if strays := sorted(file.name for file in {*best} - {*files}):
            yield f"Pictures that are not named like the frames are left out: {listed(strays)}."
        if start:
            yield f"The numbers start again after {files[-start - 1].name}, so the film begins at {files[0].name}."
        if gaps := [files[index].name for index, (one, other) in enumerate(pairwise(places)) if other - one > 1]:
            yield f"Pictures are missing after {listed(gaps)}. Each is held until the next, to keep time."

    return Sequence(files, places, list(notes()))


def _one_format(files: list[Path]) -> list[Path]:
    """Keep the best format of each frame, since scanners and cameras save a light copy beside each master."""
    worst_first = sorted(files, key=lambda file: -BEST_FIRST.index(file.suffix.lower()))
    return list({file.stem: file for file in worst_first}.values())


def _without_strays(files: list[Path]) -> list[Path]:
    """Drop files that are named unlike the frames, such as a poster. If no pattern prevails, all are frames."""
    patterns = {file: re.sub(r"\d+", "0", file.stem.lower()) for file in files}
    counts = Counter(patterns.values())
    limit = min(MOST_STRAYS, max(counts.values()) - 1)
    frames = [file for file in files if counts[patterns[file]] > limit]
    return frames if 2 * len(frames) > len(files) else files


def _unwrapped(digits: list[str]) -> tuple[int, list[int]]:
    """Return the index of the first frame and the numbers from there, allowing for a counter that passed 9999."""
    numbers, full = [int(each) for each in digits], 10 ** len(digits[0])
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    around = numbers[0] + full - numbers[-1] - (numbers[0] > 0)  # cameras go from 9999 to 0001
    is_counter = full >= 1000 and len(set(map(len, digits))) == 1 and steps and min(steps) > 0
    if not (is_counter and max(steps) > full // 2 and around < full // 100):
        return 0, numbers
    start = steps.index(max(steps)) + 1
    return start, numbers[start:] + [number + full - (numbers[0] > 0) for number in numbers[:start]]


def _places(numbers: list[int]) -> list[int]:
    """Return each picture's position in frames. If the numbers do not rise, the pictures simply follow on."""
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if not steps or min(steps) <= 0 or min(steps) != (unit := gcd(*steps)) or max(steps) > unit * LONGEST_GAP:
        return list(range(len(numbers)))
    return [(number - numbers[0]) // unit for number in numbers]
