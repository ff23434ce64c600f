"""Light copies of the source, so that it scrubs and plays at once whatever its codec: a JPEG a frame, and its sound."""

from collections.abc import Iterator
from pathlib import Path

from engines.pixels import Picture, resize
from sparkui.files import digest, move, scratch_beside
from sparkui.media.pictures import encode_proxy, read_picture, to_levels
from sparkui.media.repairs import repairer
from sparkui.media.sound import write_listening_copy
from sparkui.render.film import Film
from sparkui.render.progress import Progress, Report, counted

PROXY_SIDE = 960


def proxy_file(film: Film, frame: int) -> Path:
    return film.unprepared.cached("proxies") / f"{frame:06}.jpeg"


def sound_file(film: Film) -> Path:
    return film.unprepared.cached("proxies") / f"{digest(film.source.companion)}.webm"


def has_proxies(film: Film) -> bool:
    return proxy_file(film, len(film.source) - 1).exists() and (sound_file(film).exists() or not film.source.has_sound)


def prepared_proxy(film: Film, frame: int) -> Picture:
    """Prepared as it is asked for, so that a change of preparation shows at once and takes no room."""
    source = film.unprepared.source

    def read(at: int) -> Picture:
        file = proxy_file(film, at)
        return read_picture(file) if file.exists() else resize(source.frame(at), source.size.within(PROXY_SIDE))

    return repairer(film.survey, film.source.preparation.repairs, read)(frame)


def make_proxies(film: Film, report: Report) -> None:
    """The film is analyzed and surveyed in the same pass."""
    source = film.unprepared.source
    if source.companion and source.has_sound and not sound_file(film).exists():
        report(Progress("Reading the sound", 0, 1))
        with scratch_beside(sound_file(film)) as scratch:
            write_listening_copy(scratch, source.companion)
            move(scratch, sound_file(film))

    def keeping() -> Iterator[Picture]:
        for frame, picture in enumerate(film.survey.noting(source.read(range(len(source))))):
            with scratch_beside(file := proxy_file(film, frame)) as scratch:
                scratch.write_bytes(encode_proxy(to_levels(picture, deep=False), PROXY_SIDE))
                move(scratch, file)
            yield picture

    if not has_proxies(film):
        film.analysis(report, frames := counted(keeping(), "Finding shots", len(source), report))
        for _ in frames:  # all of them, if the analysis was cached
            pass
