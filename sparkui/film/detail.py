"""The size at which a film's detail lies, which is where networks work on it."""

from dataclasses import replace
from pathlib import Path

from engines.imaging.reduction import Reduction
from sparkui.common.files import load_json, save_json
from sparkui.film.film import Film

SAMPLES = 5  # frames


def find_reduction(film: Film, scale: int) -> Reduction:
    """Return the film's reduction. It is measured once, on a few untouched frames, so it holds for all of them."""
    least, file = _least(film, scale), _file(film, scale)
    if least.halved and not load_json(file, int):
        samples = [least.reduce(picture) for picture in film.samples(range(len(film.source)), SAMPLES)]
        save_json(file, least.furthest(samples).factor)
    return known_reduction(film, scale)


def known_reduction(film: Film, scale: int) -> Reduction:
    """Return the film's reduction, or the least that it can be if that has not been measured. It reads no frame."""
    least = _least(film, scale)
    return replace(least, factor=load_json(_file(film, scale), int) or least.factor)


def _least(film: Film, scale: int) -> Reduction:
    crop = film.source.transform.repairs.crop
    return Reduction.least(crop.size if crop else film.unprepared.source.size, scale)


def _file(film: Film, scale: int) -> Path:
    return film.unprepared.cached("reduction", film.source.transform.repairs.crop, scale).with_suffix(".json")
