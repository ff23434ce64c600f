"""Find the films and the pictures among what the user has named."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from engines.errors import UserError
from engines.imaging.pixels import Picture, Size, luma
from sparkui.media import VIDEOS, open_source
from sparkui.media.analysis import continues
from sparkui.media.pictures import from_levels, is_picture
from sparkui.media.sequence import arrange
from sparkui.media.source import Source
from sparkui.media.stills import read_still

SHORTEST = 9  # frames of a clip


def list_footage(path: Path) -> Iterator[Path]:
    """Yield the films and pictures at a path. A folder of pictures is one film if they follow on from each other."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the name and the folder.")
    if not path.is_dir():
        yield path
        return
    entries = sorted(path.glob("[!.]*"))
    pictures = [*filter(is_picture, entries)]
    yield from [path] if _is_film(pictures) else pictures
    for entry in entries:
        if entry.suffix.lower() in VIDEOS or (entry.is_dir() and not entry.is_symlink()):
            yield from list_footage(entry)


def read_photograph(file: Path) -> Picture:
    return from_levels(read_still(file).levels)


@lru_cache(maxsize=256)
def _open_film(path: Path, _changed: int) -> Source:
    return open_source(path)


def open_film(path: Path) -> Source:
    return _open_film(path, path.stat().st_mtime_ns)


def _is_film(pictures: list[Path]) -> bool:
    if len(pictures) < SHORTEST or len(files := arrange(pictures).files) < SHORTEST:
        return False
    # Most of three places, since one may be a cut.
    places = (len(files) * quarter // 4 for quarter in (1, 2, 3))
    pairs = ([luma(read_photograph(file)) for file in files[at : at + 2]] for at in places)
    return sum(Size.of(one) == Size.of(other) and continues(one, other) for one, other in pairs) > 1
