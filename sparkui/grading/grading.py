"""Apply a shot's grades. The viewer and the export both call this, so a film is exported as it was shown."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from PIL.ImageColor import getrgb

from engines.imaging.pixels import Picture, Plane, luma
from sparkui.film.film import Film
from sparkui.grading.cube import load_lut
from sparkui.grading.fading import shot_fading
from sparkui.media.hdr import for_display, from_display
from sparkui.project.grade import Grade

LUMA = np.array([0.299, 0.587, 0.114])
BALANCE = np.array([[0.6, 0, -0.6], [-0.2, 0.4, -0.2]])  # the stops that warmth and green give each channel at 1
NEUTRAL = Grade()


@dataclass(frozen=True)
class Grading:
    """All the grading of one shot: Auto, then its own grade, then the film's."""

    film: Film
    shot: range
    own: Grade | None
    whole: Grade

    @property
    def auto(self) -> float:
        """Auto is applied once. A shot with a grade of its own says how far, so that it can do without."""
        return (self.own or self.whole).auto

    @cached_property
    def grades(self) -> list[Grade]:
        """The grades that change anything after Auto."""
        return [grade for each in (self.own, self.whole) if each and (grade := each.replace(auto=0)) != NEUTRAL]

    @property
    def is_neutral(self) -> bool:
        return not (self.auto or self.grades)

    @property
    def key(self) -> object:
        """Data that identifies what it does to a film's pixels, for cache keys."""
        return self.auto and (self.auto, self.shot), self.grades

    def check(self) -> None:
        """Raise UserError if a LUT cannot be read."""
        for lut in filter(None, (grade.lut for grade in self.grades)):
            load_lut(self.film.folder, lut)

    def apply(self, picture: Picture) -> Picture:
        """Return the picture graded. HDR is graded as the screen shows it."""
        if self.is_neutral:
            return picture
        graded = for_display(picture, tags := self.film.source.color)
        if self.auto:
            fading = shot_fading(self.film, self.shot)
            pairs = zip((0, 1, 1), (fading.black, fading.white, fading.power), strict=True)
            graded = _levelled(graded, *(none + self.auto * np.subtract(full, none) for none, full in pairs))
        for grade in self.grades:
            graded = _graded(graded, grade)
            graded = load_lut(self.film.folder, grade.lut).apply(graded) if grade.lut else graded
        return from_display(graded, picture, tags)

    def balanced(self, patch: Picture, in_shot: bool) -> Grade:
        """Return the shot's grade or the film's, with the white balance that makes an ungraded patch gray."""
        only_auto = Grade(auto=self.auto)
        before = replace(self, own=only_auto if in_shot else self.own, whole=only_auto).apply(patch)
        color = for_display(before, self.film.source.color).mean(axis=(0, 1))
        return with_gray((self.own or only_auto) if in_shot else self.whole, color)


def with_gray(grade: Grade, color: Plane) -> Grade:
    """Return the grade with the white balance that makes `color` gray."""
    stops = -np.log2(color.clip(1 / 255))
    warmth, green = np.linalg.lstsq(BALANCE.T, stops - stops.mean())[0].clip(-1, 1).round(3).tolist()
    return grade.replace(warmth=warmth, green=green)


def tint_clipped(picture: Picture) -> Picture:
    """Return the picture in red where any channel has reached white, and in blue where all have reached black."""
    brightest, tinted = np.maximum.reduce(cv2.split(picture)), picture.copy()
    tinted[brightest > 1 - 0.5 / 255], tinted[brightest < 0.5 / 255] = (1, 0.1, 0.1), (0.1, 0.3, 1)
    return tinted


def color_of(text: str) -> Plane:
    return np.array(getrgb(text)[:3]) / 255


def _graded(picture: Picture, grade: Grade) -> Picture:
    gains = 2 ** ((grade.warmth, grade.green) @ BALANCE)
    gains /= gains @ LUMA
    picture = _levelled(picture, grade.black / gains, grade.white / gains, np.full(3, 1 / grade.gamma))
    if (saturation := 0 if grade.monochrome else grade.saturation) != 1:
        picture = cv2.transform(picture, saturation * np.eye(3) + (1 - saturation) * LUMA)
    if grade.tint:
        brightness, color = luma(picture).clip(0, 1), color_of(grade.tint)
        midtones = cv2.merge([4 * brightness * (1 - brightness)] * 3)
        picture = picture + cv2.transform(midtones, np.diag(color - color @ LUMA))
    return picture


def _levelled(picture: Picture, black: Plane, white: Plane, power: Plane) -> Picture:
    """Return the picture with each channel stretched from its `black` to its `white`, and raised to its `power`."""
    gains = 1 / (white - black)
    stretched = cv2.transform(picture, np.column_stack([np.diag(gains), -black * gains]))
    if (power == 1).all():
        return stretched
    planes = cv2.split(stretched.clip(1e-8, out=stretched))
    return cv2.merge([cv2.pow(plane, float(each)) for plane, each in zip(planes, power, strict=True)])
