"""Measure how a shot has faded. Each dye loses density at its own rate, which moves its black, white and gamma."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engines.imaging.pixels import Picture, Plane, Size, luma, resize
from sparkui.common.files import load_json, save_json
from sparkui.film.film import Film
from sparkui.media.hdr import for_display
from sparkui.media.repairs.needs import LIT, within_bars

SAMPLES, SIDE = 7, 240  # frames of a shot, and the size at which they are measured
MARGIN = 0.04  # of each side is left out, for the frame's edge and the gate's corners
EXTREMES = 0.01  # the share of pixels that stand for black, and for white
BLACK, WHITE = 0.035, 0.94  # where those are put, which leaves room for the pixels beyond them
MOST_GAIN = 2.2  # so that night stays night, and fog stays fog
LEAST_CAST, CAST_SHARE = 0.01, 0.1  # mid-tones are trusted to be gray only as far as black and white show a cast too
ONE_COLOR = 0.06  # mid-tones whose colors differ by less are those of gray film, so all of their color is a cast

Channels = tuple[float, float, float]


@dataclass(frozen=True)
class Fading:
    """For each channel, the levels that were black and white, and the power that undoes the rest."""

    black: Channels
    white: Channels
    power: Channels


@lru_cache(maxsize=64)
def shot_fading(film: Film, shot: range) -> Fading:
    """Return the fading of a shot. It is measured once, on the untouched source, so no render or repair moves it."""
    plain, crop = film.unprepared, film.source.transform.repairs.crop
    if not (fading := load_json(file := plain.cached("fading", crop, shot).with_suffix(".json"), Fading)):
        small = (resize(each, Size.of(each).within(SIDE)) for each in film.samples(shot, SAMPLES))
        save_json(file, fading := measure_fading([for_display(each, film.source.color) for each in small]))
    return fading


def measure_fading(pictures: list[Picture]) -> Fading:
    bars = within_bars([luma(each) > LIT for each in pictures])
    stack = np.array([bars.crop(each) if bars else each for each in pictures])
    down, across = (int(MARGIN * side) for side in stack.shape[1:3])
    pixels = stack[:, down : -down or None, across : -across or None].reshape(-1, 3)
    pixels, few = pixels[np.argsort(_brightness(pixels))].astype(float), max(int(EXTREMES * len(pixels)), 1)
    dark, light = np.median(pixels[:few], axis=0), np.median(pixels[-few:], axis=0)
    low, high = float(_brightness(dark)), float(_brightness(light))
    lowest, highest = min(low, BLACK), max(high, WHITE)
    eased = min((MOST_GAIN - 1) * (high - low) / max(highest - lowest - high + low, 1e-6), 1)
    lowest, highest = low + eased * (lowest - low), high + eased * (highest - high)
    gain = ((highest - lowest + 1e-3) / (light - dark + 1e-3).clip(1e-3)).clip(0.5, 1.5 * MOST_GAIN)
    black = dark - lowest / gain

    stretched = (pixels - black) * gain
    midtones = stretched[np.abs(_brightness(stretched) - 0.45) < 0.25]
    midtones = midtones if len(midtones) > 5 * few else stretched
    middle, tints = np.median(midtones, axis=0).clip(0.1, 0.9), midtones - _brightness(midtones)[:, None]
    tint = np.median(tints, axis=0)
    is_toned = np.quantile(np.ptp(tints - tint, axis=1), 0.9) < ONE_COLOR
    most = 1 if is_toned else LEAST_CAST + CAST_SHARE * max(np.ptp(dark), np.ptp(light))
    wanted = (middle - min(most / (np.ptp(tint) + 1e-6), 1) * tint).clip(0.05, 0.95)
    return Fading(*(tuple(each.tolist()) for each in (black, black + 1 / gain, np.log(wanted) / np.log(middle))))


def _brightness(colors: Plane) -> Plane:
    return colors @ (0.299, 0.587, 0.114)
