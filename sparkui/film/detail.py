"""The size at which a film's detail lies, which is where networks work on it."""

from pathlib import Path

from engines.imaging.reduction import Reduction
from sparkui.common.files import load_json, save_json
from sparkui.film.film import Film

SAMPLES = 5  # frames


def find_reduction(film: Film, scale: int) -> Reduction:
    """Return the film's reduction. It is measured once, on a few untouched frames, so it holds for all of them."""
    source = film.unprepared.source
    if (least := Reduction.least(source.size, scale)).halved and not load_json(_file(film, scale), int):
        frames = sorted({(2 * each + 1) * len(source) // (2 * SAMPLES) for each in range(SAMPLES)})
        save_json(_file(film, scale), least.furthest([least.reduce(source.frame(frame)) for frame in frames]).factor)
    return known_reduction(film, scale)


def known_reduction(film: Film, scale: int) -> Reduction:
    """Return the film's reduction, or the least that it can be if that has not been measured. It reads no frame."""
    whole = film.unprepared.source.size
    return Reduction(
        film.source.size, scale, load_json(_file(film, scale), int) or Reduction.least(whole, scale).factor
    )


def _file(film: Film, scale: int) -> Path:
    return film.unprepared.cached("reduction", scale).with_suffix(".json")
