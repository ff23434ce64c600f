"""Turn a command's words for delivery, grading and single shots into the records that a project keeps."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from fractions import Fraction

import numpy as np

from engines.errors import UserError
from engines.imaging.pixels import Box
from sparkui.common.files import users_path
from sparkui.export.encoding import Encoding
from sparkui.film.film import Film
from sparkui.film.needs import RepairRequest, requested_repairs
from sparkui.grading.cube import keep_lut, read_lut_file
from sparkui.grading.grading import color_of, with_gray
from sparkui.paint.masks import mask_size
from sparkui.paint.protecting import with_protection
from sparkui.project.delivery import Delivery
from sparkui.project.grade import Grade
from sparkui.project.preparation import PreparationSettings
from sparkui.project.takes import Take

GradeRequest = str | Mapping[str, object]
"""A grade's fields by name: "auto,gamma=1.2" or {"auto": 1, "gamma": 1.2}."""

Protection = tuple[int, tuple[int, int, int, int]]
"""A frame, and a box in the cropped source's pixels to protect throughout its shot."""

GRADE_WORDS = (*Grade.model_fields, "gray")


def requested_delivery(
    delivery: Delivery,
    size: str | int | tuple[int, int] | None,
    rate: Fraction | float | str | None,
    bitrate: float | str | None,
    **others: object,
) -> Delivery:
    """Return the delivery with those of a command's options that are not None."""
    given = {name: value for name, value in others.items() if value is not None}
    if bitrate is not None and "quality" in given:
        raise UserError("--quality and --bitrate each set how large the file is. Give only one.")
    delivery = delivery.replace(**given, **{"bitrate": None} if "quality" in given else {})
    delivery = delivery if size is None else delivery.with_size(size)
    delivery = delivery if rate is None else delivery.with_rate(rate)
    needs = {"fill": ("--size WIDTHxHEIGHT", delivery.width), "interpolate": ("--rate", delivery.rate)}
    for name, (other, is_met) in (needs | {"labels": ("--reel", delivery.reel)}).items():
        if given.get(name) and not is_met:
            raise UserError(f"--{name} needs {other}. Add that, or leave it out.")
    return delivery if bitrate is None else delivery.with_bitrate(bitrate)


def check_compression(encoding: Encoding, quality: str | None, bitrate: object, gpu_encoder: bool | None) -> None:
    """Raise UserError if a command asks for a quality, a bitrate or an encoder that its format does not have."""
    codec, name = encoding.codec, encoding.format.split()[1]
    if bitrate and not (codec and codec.takes_bitrate):
        raise UserError(f"{name} takes no bitrate. Leave out --bitrate, or write H.264 or H.265.")
    if gpu_encoder and not (codec and codec.takes_bitrate):
        raise UserError(f"A graphics card cannot encode {name}. Leave out --gpu-encoder, or write H.264 or H.265.")
    if quality and not (codec and codec.lower_qualities):
        raise UserError(f"{name} is lossless, and has one quality. Leave out --quality, or write another format.")


def requested_grade(film: Film, grade: Grade, asked: GradeRequest) -> Grade:
    """Return the grade with the fields that are asked for. The word none goes back to a grade that does nothing."""
    words = (word.partition("=") for word in asked.split(",") if word.strip()) if isinstance(asked, str) else ()
    given = (
        {name.strip().lower(): value.strip() or "1" for name, _, value in words} if isinstance(asked, str) else asked
    )
    for name, value in given.items():
        if name == "none":
            grade = Grade()
        elif name == "lut":
            file = users_path(str(value))
            grade = grade.replace(lut=keep_lut(film, read_lut_file(file), file.name, film.cache))
        elif name == "gray":
            grade = with_gray(grade, color_of(_color(name, value)))
        elif name in GRADE_WORDS:
            grade = grade.replace(**{name: _color(name, value) if name == "tint" else value})
        else:
            raise UserError(f"A grade has no {name}. Use any of {', '.join(GRADE_WORDS)}, as in auto,gamma=1.2.")
    return grade


def with_shot_grades(film: Film, take: Take, grades: Mapping[int, GradeRequest]) -> Take:
    """Return the take with a grade for the shot of each frame."""
    for frame, asked in grades.items():
        shot = _shot_of(film, take, frame)
        grade = requested_grade(film, film.shots(take)[shot].grade or Grade(auto=take.grade.auto), asked)
        take = take.with_shot(film.anchor(shot.start, take.shots), grade=grade)
    return take


def with_shot_preparation(
    film: Film,
    take: Take,
    chosen: PreparationSettings,
    repairs: Mapping[int, RepairRequest],
    protections: Iterable[Protection],
) -> PreparationSettings:
    """Return the preparation with the repairs and the protected boxes of single shots."""
    for frame, asked in repairs.items():
        ends = film.ends_of(_shot_of(film, take, frame))
        chosen = chosen.with_shot(*ends, chosen.shot_at(film.time(frame)).replace(own=requested_repairs(asked)))
    for frame, box in protections:
        film.boxed(Box(*box))
        left, top, width, height = Box(*box).scaled(film.source.size, size := mask_size(film))
        cover = np.zeros(size[::-1], np.float32)
        cover[top : top + height, left : left + width] = 1
        chosen = with_protection(film, chosen, _shot_of(film, take, frame), frame, cover, False, film.cache / "masks")
    return chosen


def _shot_of(film: Film, take: Take, frame: int) -> range:
    film.time(frame)
    return next(shot for shot in film.shots(take) if frame in shot)


def _color(name: str, value: object) -> str:
    with suppress(ValueError):
        return "#" + bytes(np.rint(255 * color_of(str(value))).astype(np.uint8)).hex()
    raise UserError(f"{name} cannot be {value}. Give a color, as in {name}=#a08060.")
