"""Tell a source that has changed from one that has only been moved or copied."""

from sparkui.files import checksum
from sparkui.project.document import Document, Seen
from sparkui.project.takes import Take
from sparkui.render.film import Film
from sparkui.render.progress import Progress, Report

CHANGED = (
    "The source is not the film that this project was made from. Its cuts and your own pictures are kept at their "
    "times, so check them. The rest will be made again."
)


def source_checksum(film: Film, report: Report) -> str:
    report(Progress("Taking checksums", 0, 1))
    found = checksum(sorted(file.path for file in film.source.files))
    for file in film.source.files:
        file.check()
    report(Progress("Taking checksums", 1, 1))
    return found


def recognize(film: Film, seen: Seen | None, report: Report) -> Seen:
    """What a project that has `seen` its source should know of it now. The same film keeps its name in the cache."""
    found, size = film.source.fingerprint, film.unprepared.source.size
    if not seen:
        return Seen(name=found, fingerprint=found, size=size)
    if found == seen.name:  # Film.of gives it that name if it is as it was last seen
        return seen.but(size=size)
    sha256 = source_checksum(film, report)
    return Seen(name=seen.name if sha256 == seen.sha256 else found, fingerprint=found, sha256=sha256, size=size)


def with_seen(document: Document, seen: Seen) -> Document:
    fitted = document.fitted_to(seen.size) if seen.size else document
    return fitted.but(seen=seen).with_every_take(Take.remade if is_another(document.seen, seen) else lambda take: take)


def is_another(before: Seen | None, now: Seen) -> bool:
    return bool(before and before.name != now.name)
