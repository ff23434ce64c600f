"""Rules for picking the frames that become keyframes."""

import random
import re
from collections.abc import Iterable, Iterator

from engines.errors import UserError
from sparkui.common.progress import Report, with_progress
from sparkui.film.film import Film
from sparkui.keyframes.agreement import measure_agreement, shot_agreement
from sparkui.keyframes.look import has_own_look
from sparkui.keyframes.placing import KeyframePlacer
from sparkui.models.engines import find_engine
from sparkui.project.takes import Take


def pick(film: Film, take: Take, rule: str, seed: int, report: Report, is_final: bool = False) -> Take:
    """Add the frames that `rule` names to the take's keyframes. A take that `is_final` will not be worked on."""
    source = film.source
    frames: Iterable[int]
    match rule.replace(" ", "").lower().split(":"):
        case ["auto"]:
            frames = _covering(film, take, report, is_final)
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


def _covering(film: Film, take: Take, report: Report, is_final: bool) -> Iterator[int]:
    """Yield the sharp frames that cover most. A shot whose keyframes will never be made gets only its first."""
    sharpness, taken, shots = film.analysis(report).sharpness, film.by_frame(take.keyframes), film.shots(take)

    def is_carried(shot: range) -> bool:
        settings, given = take.settings.for_shot(shots[shot]), [taken[frame] for frame in shot if frame in taken]
        engine = find_engine(settings.engine)[0]
        is_own = has_own_look(settings, engine, shot, given) and not any(each.is_user_made for each in given)
        return engine.guided and bool(settings.guidance or take.regions) and not is_own

    carried = [shot for shot in shots if not is_final or is_carried(shot)]
    yield from {shot.start for shot in shots} - {shot.start for shot in carried}
    whole = measure_agreement(film, report) if len(carried) == len(shots) else None
    for shot in with_progress(carried, "Picking keyframes", len(carried), report) if carried else ():
        agreement = shot_agreement(film, shot) if whole is None else whole
        yield from KeyframePlacer(agreement, sharpness, shot).fill(frame for frame in shot if frame in taken)
