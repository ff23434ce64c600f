"""Light copies of the source, so that it scrubs and plays at once whatever its codec: a JPEG a frame, and its sound."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from engines.imaging.pixels import Picture, resize
from sparkui.common.files import atomic_file, move, scratch_beside
from sparkui.common.hashing import digest
from sparkui.common.progress import Progress, Report, with_progress
from sparkui.film.film import Film
from sparkui.media.pictures import encode_proxy, read_picture, to_levels
from sparkui.media.repairs import Frames, repairer
from sparkui.media.sound import write_listening_copy

PROXY_SIDE = 960


def proxy_file(film: Film, frame: int) -> Path:
    return film.unprepared.cached("proxies") / f"{frame:06}.jpeg"


def poster_file(cache: Path) -> Path | None:
    """Return a proxy to know a film by: from as far past its leader as it reaches."""
    files = (file for frame in (1000, 200, 50, 10, 0) for file in cache.glob(f"proxies/*/{frame:06}.jpeg"))
    return next((file for file in files if file.stat().st_size), None)


def sound_file(film: Film) -> Path:
    return film.unprepared.cached("proxies") / f"{digest(film.source.sound_source)}.webm"


def has_proxies(film: Film) -> bool:
    return proxy_file(film, len(film.source) - 1).exists() and (sound_file(film).exists() or not film.source.has_sound)


def prepared_proxy(film: Film, frame: int) -> Picture:
    """Return a proxy frame, repaired on request, so that a change of preparation shows at once and takes no disk."""
    return _proxy_repairer(film)(frame)


@lru_cache(maxsize=4)  # so that playing cleans each neighbor once
def _proxy_repairer(film: Film) -> Frames:
    source = film.unprepared.source

    def read(at: int) -> Picture:
        file = proxy_file(film, at)
        return read_picture(file) if file.exists() else resize(source.frame(at), source.size.within(PROXY_SIDE))

    return repairer(film.survey, film.source.transform.repairs, read, film.folder)


def make_proxies(film: Film, report: Report) -> None:
    """Write the proxies, and analyze and survey the film in the same pass."""
    source = film.unprepared.source
    if source.sound_source and source.has_sound and not sound_file(film).exists():
        report(Progress("Reading the sound", 0, 1))
        with atomic_file(sound_file(film)) as scratch:
            write_listening_copy(scratch, source.sound_source)

    def keeping() -> Iterator[Picture]:
        for frame, picture in enumerate(film.survey.measure_passing(source.read(range(len(source))))):
            with scratch_beside(file := proxy_file(film, frame)) as scratch:
                scratch.write_bytes(encode_proxy(to_levels(picture, deep=False), PROXY_SIDE))
                move(scratch, file)
            yield picture

    if not has_proxies(film):
        film.analysis(report, frames := with_progress(keeping(), "Finding shots", len(source), report))
        for _ in frames:  # all of them, if the analysis was cached
            pass
