"""Each frame's agreement with those around it, measured once for a film and kept on disk."""

from collections.abc import Iterator
from math import prod
from pathlib import Path

import numpy as np

from engines.imaging.pixels import Plane
from engines.propagation.coverage import FARTHEST, RUNGS, Agreement, cells_of, find_agreement, reduced
from sparkui.common.files import atomic_file
from sparkui.common.progress import Report, with_progress
from sparkui.film.film import Film
from sparkui.media.source import Source

BATCH = 320  # frames; batches overlap by as far as agreement looks


def has_agreement(film: Film) -> bool:
    return _file(film).exists() and _file(film).stat().st_size == prod(_shape(film))


def read_agreement(film: Film) -> Agreement:
    return _cropped(film, np.asarray(np.memmap(_file(film), np.uint8, "r", shape=_shape(film))))


def measure_agreement(film: Film, report: Report) -> Agreement:
    if not has_agreement(film):
        frames = _by_frame(film.unprepared.source, range(len(film.source)))
        with atomic_file(_file(film)) as scratch, scratch.open("wb") as file:
            file.writelines(map(bytes, with_progress(frames, "Following the motion", len(film.source), report)))
    return read_agreement(film)


def shot_agreement(film: Film, shot: range) -> Agreement:
    """Return an agreement in which only one shot is measured. The rest is never touched, and takes no memory."""
    agreement = np.zeros(_shape(film), np.uint8)
    for frame, measured in enumerate(_by_frame(film.unprepared.source, shot), shot.start):
        agreement[frame] = measured
    return _cropped(film, agreement)


def _cropped(film: Film, agreement: Agreement) -> Agreement:
    whole, crop = film.unprepared.source.size, film.source.transform.repairs.crop
    left, top, width, height = crop.scaled(whole, cells_of(whole)) if crop else (0, 0, *cells_of(whole))
    return agreement[..., top : top + height, left : left + width]


def _by_frame(source: Source, frames: range) -> Iterator[Agreement]:
    batch, given = list[Plane](), 0
    for frame in source.read(frames):
        batch.append(reduced(frame))
        if len(batch) == BATCH:
            yield from find_agreement(batch)[given:-FARTHEST]
            batch, given = batch[-2 * FARTHEST :], FARTHEST
    yield from find_agreement(batch)[given:]


def _shape(film: Film) -> tuple[int, ...]:
    return len(film.source), 2, RUNGS, *cells_of(film.unprepared.source.size)[::-1]


def _file(film: Film) -> Path:
    return film.unprepared.cached("agreement")
