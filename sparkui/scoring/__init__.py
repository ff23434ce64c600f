"""Score pictures against the truth, frame by frame."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np

from engines.errors import UserError
from engines.imaging.pixels import Picture, Plane, Size, luma, psnr, resize
from engines.perception import PERCEPTUAL
from sparkui.media.source import Source
from sparkui.models.weights import required_weights

SSIM_WINDOW, SSIM_SIGMA = 11, 1.5


class Score(NamedTuple):
    psnr: float  # in dB, over RGB
    ssim: float  # of the brightness
    flicker: float | None  # the mean change of the error since the frame before, in 8-bit levels


class FullScore(NamedTuple):
    """A `Score` with the perceptual distances, if they were asked for. Lower is better in those."""

    psnr: float
    ssim: float
    flicker: float | None
    lpips: float | None = None
    dists: float | None = None


DECIMALS = dict(zip(FullScore._fields, (2, 4, 3, 4, 4), strict=True))


def check_comparable(film: Source, truth: Source) -> None:
    if len(film) != len(truth):
        raise UserError(
            f"{truth.path.name} has {len(truth):,} frames and {film.path.name} has {len(film):,}. "
            "Trim them to the same frames."
        )
    if not truth.size.has_shape_of(film.size):
        raise UserError(
            f"{truth.path.name} is {truth.size} and {film.path.name} is {film.size}. Crop them to the same shape."
        )


def score_frames(
    pictures: Iterable[Picture | None], truths: Iterable[Picture], perceptual: bool = False
) -> Iterator[FullScore | None]:
    """Yield each picture's score, at the truth's size, or None for a picture that is missing."""
    before, distances = None, _load_distances() if perceptual else None
    for picture, truth in zip(pictures, truths, strict=True):
        if picture is None:
            yield (before := None)
            continue
        picture = resize(picture, Size.of(truth)).clip(0, 1)
        error = picture - truth
        flicker = None if before is None or before.shape != error.shape else float(255 * np.abs(error - before).mean())
        lpips, dists = distances(picture, truth) if distances else (None, None)
        yield FullScore(psnr(picture, truth), _ssim(luma(picture), luma(truth)), flicker, lpips, dists)
        before = error


def mean_score(scores: Sequence[FullScore]) -> FullScore:
    columns = ([value for value in column if value is not None] for column in zip(*scores, strict=True))
    return FullScore._make(fmean(column) if column else None for column in columns)


def format_score(score: FullScore) -> dict[str, str]:
    return {name: "" if value is None else f"{value:.{DECIMALS[name]}f}" for name, value in score._asdict().items()}


def _load_distances() -> Callable[[Picture, Picture], tuple[float, float]]:
    from engines.perception.distances import Distances

    return Distances(required_weights(PERCEPTUAL))


def _ssim(one: Plane, other: Plane) -> float:
    """Return the SSIM of Wang and others (2004), over the windows that lie wholly inside the picture."""
    edge = (min(SSIM_WINDOW, *one.shape) - 1) // 2

    def local(plane: Plane) -> Plane:
        mean = cv2.GaussianBlur(plane, (SSIM_WINDOW, SSIM_WINDOW), SSIM_SIGMA)
        return mean[edge : len(mean) - edge, edge : mean.shape[1] - edge]

    one, other = one.astype(np.float64), other.astype(np.float64)
    product, squares = (a := local(one)) * (b := local(other)), a * a + b * b
    covariance, variances = local(one * other) - product, local(one * one + other * other) - squares
    alike = (2 * product + 0.01**2) * (2 * covariance + 0.03**2)
    return float(np.mean(alike / (squares + 0.01**2) / (variances + 0.03**2)))
