"""Tell a shot's unrest from what it is meant to do, such as a fade or a pan."""

from functools import cache

import numpy as np

from engines.imaging.pixels import Plane

FEWEST = 5  # pictures; in fewer there is no telling
STIFFNESSES = np.geomspace(1e-4, 1e4, 25)  # from a course that follows everything to one that bends in about a second
NEARBY = 6  # pictures


def jitter_offset(path: Plane, own: int, usual: float, strength: float) -> Plane:
    """Return how far the row `own` of `path` lies off its smooth course.

    Courses of every stiffness are weighed by Mallows' estimate of their error, given the `usual` jitter. So where film
    is steady, the course follows the start of a fade or the jolt of a pan, and they are left alone.
    """
    if len(path) < FEWEST:
        return np.zeros_like(path[own])
    departures = _departures(len(path))
    offs, freedom = departures @ path, 1 - np.diagonal(departures, axis1=1, axis2=2)
    nearness = np.exp(-(((np.arange(len(path)) - own) / NEARBY) ** 2) / 2)
    assumed = (0.6 + 1.6 * strength) * usual + 1e-7
    errors = (np.square(offs / assumed).sum(axis=2) + 2 * freedom) @ nearness
    return np.average(offs[:, own], axis=0, weights=np.exp(errors.min() - errors))


def jitter(path: Plane) -> float:
    """Return the RMS of the path's random part. Third differences magnify that by √20, and hide the rest."""
    if len(path) < FEWEST:
        return 0
    return 1.25 * float(np.median(np.linalg.norm(np.diff(path, 3, axis=0), axis=1))) / 20**0.5


@cache
def _departures(length: int) -> Plane:
    """Return for each stiffness, the matrix that gives what Whittaker's smoother takes out."""
    same = np.eye(length)
    bends = np.diff(same, 2, axis=0)
    return same - np.linalg.inv(same + STIFFNESSES[:, None, None] * (bends.T @ bends))
