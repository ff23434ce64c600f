"""Look-up tables in the .cube format, as Adobe specifies it and as Resolve writes it."""

import json
from dataclasses import dataclass
from functools import lru_cache
from math import isfinite
from pathlib import Path

import cv2
import numpy as np

from engines.errors import UserError, printable
from engines.imaging.pixels import Picture, Plane
from sparkui.common.files import store
from sparkui.film.film import Film
from sparkui.project.grade import Lut

LARGEST = {"LUT_1D_SIZE": 65536, "LUT_3D_SIZE": 160}  # OpenCV takes a 3D table as a picture of up to 32,767 rows
MOST_BYTES = 200_000_000
REMEDY = "Export it again as a .cube file."


@dataclass(frozen=True)
class Table:
    entries: Plane  # a row of RGB for each; in 3D, red changes fastest
    size: int
    domain: Plane  # the least and the most input, for each channel

    def places(self, picture: Picture) -> Picture:
        """Return where each value falls among the entries."""
        least, most = self.domain
        steps = (self.size - 1) / (most - least)
        return cv2.transform(picture, np.column_stack([np.diag(steps), -least * steps])).clip(0, self.size - 1)


@dataclass(frozen=True)
class Cube:
    curves: Table | None  # applied first
    lattice: Table | None

    def apply(self, picture: Picture) -> Picture:
        if table := self.curves:
            pairs = zip(cv2.split(table.places(picture)), table.entries.T, strict=True)
            picture = np.dstack([np.interp(at, range(table.size), curve) for at, curve in pairs]).astype(np.float32)
        if table := self.lattice:
            red, green, blue = cv2.split(table.places(picture))
            slices, below = table.entries.reshape(-1, table.size, 3), np.floor(blue).clip(max=table.size - 2)
            rows, share = green + table.size * below, blue - below
            lower, upper = (cv2.remap(slices, red, rows + step, cv2.INTER_LINEAR) for step in (0, table.size))
            picture = cv2.blendLinear(lower, upper, 1e6 * (1 - share), 1e6 * share)
        return picture


def read_lut_file(file: Path) -> bytes:
    """Return a user's file, or as much of it as shows that it is too large."""
    if not file.is_file():
        raise UserError(f"{file} does not exist. Check the name and the folder.")
    with file.open("rb") as opened:
        return opened.read(MOST_BYTES + 1)


def keep_lut(film: Film, content: bytes, name: str, within: Path) -> Lut:
    """Check a LUT, and store a copy in the folder `within`, so that the grade outlasts the user's file."""
    parse_cube(content, name)
    return Lut(
        file=store(within / "luts", content, ".cube").relative_to(film.folder).as_posix(), name=printable(name)[:255]
    )


@lru_cache(maxsize=8)
def load_lut(folder: Path, lut: Lut) -> Cube:
    if not (file := folder / lut.file).is_file():
        raise UserError(f"The project's copy of {lut.name} is missing. Load that LUT again, or remove it.")
    return parse_cube(file.read_bytes(), lut.name)


def parse_cube(content: bytes, name: str) -> Cube:
    """Raises UserError, with the file's `name` and any line at fault, unless it is a whole LUT."""
    if len(content) > MOST_BYTES:
        raise UserError(f"{name} is over {MOST_BYTES // 10**6} MB, which is the limit for a LUT. {REMEDY}")
    keywords, values = dict[str, list[float]](), list[float]()
    for number, line in enumerate(content.decode(json.detect_encoding(content), "replace").splitlines(), start=1):
        # Some programs write their locale's decimal commas.
        if not (words := line.partition("#")[0].upper().replace(",", ".").split()):
            continue
        try:
            if words[0] in LARGEST or words[0].startswith("DOMAIN_") or words[0].endswith("_INPUT_RANGE"):
                keywords[words[0]] = _numbers(words[1:], 1 if words[0] in LARGEST else 3 if "DOMAIN" in words[0] else 2)
            elif not words[0].startswith(("TITLE", "LUT_")):
                values += _numbers(words, 3)
        except ValueError as error:
            raise UserError(
                f"Line {number:,} of {name} is not part of a LUT: {line.strip()[:40]!r}. {REMEDY}"
            ) from error
    curves, lattice = (_size(keywords, keyword, name) for keyword in LARGEST)
    if not (curves or lattice):
        raise UserError(f"{name} has no LUT_3D_SIZE or LUT_1D_SIZE line. {REMEDY}")
    if len(entries := np.array(values, np.float32).reshape(-1, 3)) != (wanted := curves + lattice**3):
        raise UserError(f"{name} has {len(entries):,} rows of color, but its size calls for {wanted:,}. {REMEDY}")
    whole = np.array([keywords.get("DOMAIN_MIN", [0] * 3), keywords.get("DOMAIN_MAX", [1] * 3)], float)

    def table(kind: str, rows: Plane, size: int, domain: Plane) -> Table | None:
        if given := keywords.get(f"LUT_{kind}_INPUT_RANGE"):
            domain = np.repeat([given], 3, axis=0).T
        if (domain[0] >= domain[1]).any():
            raise UserError(f"The range of {name} ends before it begins. {REMEDY}")
        return Table(rows, size, domain) if size else None

    after_curves = np.array([[0.0] * 3, [1] * 3]) if curves else whole
    return Cube(table("1D", entries[:curves], curves, whole), table("3D", entries[curves:], lattice, after_curves))


def _size(keywords: dict[str, list[float]], keyword: str, name: str) -> int:
    (size,) = keywords.get(keyword, [0])
    if keyword in keywords and size not in range(2, LARGEST[keyword] + 1):
        raise UserError(f"{name} has a {keyword} of {size:g}. Export it with one from 2 to {LARGEST[keyword]:,}.")
    return int(size)


def _numbers(words: list[str], count: int) -> list[float]:
    if len(numbers := [float(word) for word in words]) != count or not isfinite(sum(numbers)):
        raise ValueError
    return numbers
