"""Each frame's agreement with those around it, measured once for a film and kept on disk."""

from math import prod
from pathlib import Path

import numpy as np

from engines.coverage import FARTHEST, RUNGS, Agreement, cells_of, find_agreement, reduced
from engines.pixels import Plane
from sparkui.files import scratch_beside, sync
from sparkui.render.film import Film
from sparkui.render.progress import Report, counted

BATCH = 320  # frames; batches overlap by as far as agreement looks


def has_agreement(film: Film) -> bool:
    return _file(film).exists() and _file(film).stat().st_size == prod(_shape(film))


def read_agreement(film: Film) -> Agreement:
    whole, crop = film.unprepared.source.size, film.source.preparation.repairs.crop
    cells, agreement = cells_of(whole), np.asarray(np.memmap(_file(film), np.uint8, "r", shape=_shape(film)))
    left, top, width, height = crop.scaled(whole, cells) if crop else (0, 0, *cells)
    return agreement[..., top : top + height, left : left + width]


def measure_agreement(film: Film, report: Report) -> Agreement:
    if not has_agreement(film):
        frames, batch, written = range(len(film.source)), list[Plane](), 0
        with scratch_beside(_file(film)) as scratch:
            with scratch.open("wb") as file:
                for frame in counted(film.unprepared.source.read(frames), "Following the motion", len(frames), report):
                    batch.append(reduced(frame))
                    if len(batch) == BATCH:
                        file.write(find_agreement(batch)[written:-FARTHEST].tobytes())
                        batch, written = batch[-2 * FARTHEST :], FARTHEST
                file.write(find_agreement(batch)[written:].tobytes())
            sync(scratch)
            scratch.replace(_file(film))
    return read_agreement(film)


def _shape(film: Film) -> tuple[int, ...]:
    return len(film.source), 2, RUNGS, *cells_of(film.unprepared.source.size)[::-1]


def _file(film: Film) -> Path:
    return film.unprepared.cached("agreement")
