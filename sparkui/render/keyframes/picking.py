"""Rules for picking the frames that become keyframes."""

import math
import random
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from engines.errors import UserError
from sparkui.project.takes import Take
from sparkui.render.film import Film
from sparkui.render.progress import Report

AUTO_SPACING = 20  # frames


def pick(film: Film, take: Take, rule: str, seed: int, report: Report) -> Take:
    """Add the frames that `rule` names to the take's keyframes."""
    source = film.source
    frames: Iterable[int]
    match rule.replace(" ", "").lower().split(":"):
        case ["auto"]:
            frames = sharp_frames(film.shots(take), film.analysis(report).sharpness, set(film.by_frame(take.keyframes)))
        case ["none"]:
            frames = []
        case ["iframes"] if source.iframes:
            frames = source.iframes
        case ["iframes"]:
            raise UserError(f"{source.path} has no I-frames. Pick keyframes with auto or every:N.")
        case ["every", count] if re.fullmatch(r"[1-9]\d*", count):
            frames = range(0, len(source), int(count))
        case ["random", count] if count.isdecimal():
            frames = random.Random(seed).sample(range(len(source)), min(int(count), len(source)))
        case [numbers] if re.fullmatch(r"\d+(,\d+)*,?", numbers):
            frames = map(int, re.findall(r"\d+", numbers))
        case _:
            raise UserError(
                f"Keyframes cannot be picked by '{rule}'. Use auto, iframes, every:N, random:N, none or 0,48,96."
            )
    return take.with_picks(map(film.time, frames))


def sharp_frames(shots: Iterable[range], sharpness: Sequence[float], taken: set[int]) -> list[int]:
    """Divide each shot evenly, and give each part that has no keyframe the sharpest frame of its middle half."""
    picks = []
    for shot in shots:
        parts = math.ceil(len(shot) / AUTO_SPACING)
        for start, stop in pairwise(shot.start + len(shot) * part // parts for part in range(parts + 1)):
            if taken.isdisjoint(range(start, stop)):
                margin = (stop - start) // 4
                picks.append(max(range(start + margin, stop - margin), key=sharpness.__getitem__))
    return picks
