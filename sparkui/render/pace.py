"""How long each stage of a render takes on this machine.

Work is counted in the seconds that it takes on a reference machine, with two cores and AVX2. A stage's pace is the
real seconds for each of those: at first from a quick probe, and afterwards as it was last measured.
"""

import time
from functools import cache
from math import prod
from pathlib import Path

import numpy as np

from engines.bypass import BYPASS
from engines.imaging.reduction import Reduction
from engines.runtime.hardware import measure
from sparkui.common.files import home, load_json, save_json
from sparkui.film.film import Film
from sparkui.film.steps import Step
from sparkui.render.segment import Segment

REFERENCE_SPEED = 150e9  # operations a second, in the probe
IN_NETWORKS = {"upscaling": 0.95, "lite": 0.45}  # the share of a stage that a GPU or bfloat16 speeds up
NETWORKS = "networks"  # among the paces
SHORTEST_TIMING = 3  # seconds; less is mostly loading

# In nanoseconds for a pixel: of the source, of the frames that networks work on, and of the result.
READING, STORING = 8, 11
REPAIRS = {"deflicker": 60, "dust": 260, "steady": 70, "scratches": 130, "denoise": 220, "deblock": 80}
BLIND, LOOK, JUDGING, BLENDING = 1300, 2500, 750, 70
MULTIPLICATION = 0.014  # in an upscaler
# In seconds: the flow between two frames, a step of learning, a frame of a track, and a retouched picture.
FLOW, LEARNING, FOLLOWING, RETOUCHING = 0.015, 0.075, 0.3, 6


def step_seconds(step: Step, film: Film, reduction: Reduction) -> float:
    small, result = 1e-9 * prod(reduction.reduced(film.source.size)), 1e-9 * prod(film.source.size) * reduction.scale**2
    reading = _reading_seconds(film, len(film.source) // 2)
    return (
        3 * STORING * result
        + {
            "upscaling": 5 * (reading + FLOW + BLIND * small) + (LOOK + MULTIPLICATION * step.amount) * small,
            "retouching": RETOUCHING,
            "learning": LEARNING * step.amount,
            "carrying": step.amount * (reading + 2 * FLOW) + JUDGING * small + BLENDING * result,
            "following": step.amount * (reading + FOLLOWING),
            "mixing": 3 * STORING * result,
        }[step.stage]
    )


def frame_seconds(segment: Segment, film: Film, reduction: Reduction) -> float:
    """Return the seconds for each frame of a segment. A large engine's are those of its own plan."""
    if planned := segment.config.hardware_plan:
        return planned.seconds_per_frame
    small, result = 1e-9 * prod(reduction.reduced(film.source.size)), 1e-9 * prod(film.source.size) * reduction.scale**2
    seconds = (
        _reading_seconds(film, segment.frames.start) * (1 + reduction.is_scan)
        + STORING * (1 + film.source.deep) * result
    )
    if segment.config.resolved.engine is BYPASS:
        return seconds
    is_mixed = (segment.keyframes or segment.context.crisp) and segment.config.settings.guidance != 1
    seconds += FLOW + small * ((LOOK if segment.context.look else BLIND) + BLIND * bool(is_mixed))
    return seconds + bool(segment.keyframes) * (2 * FLOW + JUDGING * small + BLENDING * result)


def read_paces() -> dict[str, float]:
    return load_json(_file(), dict[str, float]) or {}


def first_pace(stage: str, paces: dict[str, float]) -> float:
    """Return a stage's pace before it has been timed. No stage gains as much from more cores as a matrix product."""
    share, plain = IN_NETWORKS.get(stage.split()[0], 0), REFERENCE_SPEED / _speed()
    return share * paces.get(NETWORKS, plain) ** 0.8 + (1 - share) * plain**0.5


def probe_networks() -> None:
    """Time the device that networks run on, once. This loads torch, so only a render calls it."""
    if NETWORKS not in read_paces():
        record_paces({NETWORKS: REFERENCE_SPEED / measure().speed})


def record_paces(paces: dict[str, float]) -> None:
    if paces:
        save_json(_file(), read_paces() | paces)


def _reading_seconds(film: Film, frame: int) -> float:
    repairs, whole = film.source.transform.repairs.at(frame), film.unprepared.source
    each = READING * (1 + whole.deep) + sum(cost for name, cost in REPAIRS.items() if getattr(repairs, name))
    return 1e-9 * prod(whole.size) * each


@cache
def _speed() -> float:
    """Return the operations a second of a matrix product, in a few hundredths of a second."""
    matrix, times = np.ones((640, 640), np.float32), []
    for _ in range(6):
        began = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - began)
    return 2 * len(matrix) ** 3 / min(times)


def _file() -> Path:
    return home() / "cache/paces.json"
