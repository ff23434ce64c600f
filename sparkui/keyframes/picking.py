"""Rules for picking the frames that become keyframes."""

import random
import re
from collections.abc import Iterable, Iterator

from engines.errors import UserError
from sparkui.common.progress import Report, with_progress
from sparkui.film.film import Film
from sparkui.keyframes.agreement import measure_agreement
from sparkui.keyframes.placing import KeyframePlacer
from sparkui.project.takes import Take


def pick(film: Film, take: Take, rule: str, seed: int, report: Report) -> Take:
    """Add the frames that `rule` names to the take's keyframes."""
    source = film.source
    frames: Iterable[int]
    match rule.replace(" ", "").lower().split(":"):
        case ["auto"]:
            frames = _covering(film, take, report)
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
    taken = film.by_frame(take.keyframes)
    return take.with_picks(film.time(frame) for frame in frames if frame not in taken)


def _covering(film: Film, take: Take, report: Report) -> Iterator[int]:
    sharpness, taken, shots = film.analysis(report).sharpness, film.by_frame(take.keyframes), film.shots(take)
    agreement = measure_agreement(film, report)
    for shot in with_progress(shots, "Picking keyframes", len(shots), report):
        yield from KeyframePlacer(agreement, sharpness, shot).fill(frame for frame in shot if frame in taken)
