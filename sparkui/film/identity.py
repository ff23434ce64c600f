"""Tell a source that has changed from one that has only been moved or copied."""

from sparkui.common.files import checksum
from sparkui.common.progress import Progress, Report
from sparkui.film.film import Film
from sparkui.project.document import Document, SourceIdentity
from sparkui.project.takes import Take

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


def recognize(film: Film, identity: SourceIdentity | None, report: Report) -> SourceIdentity:
    """Return the source's identity, given the one last saved. The same film keeps its name in the cache."""
    found, size = film.source.fingerprint, film.unprepared.source.size
    if not identity:
        return SourceIdentity(name=found, fingerprint=found, size=size)
    if found == identity.name:  # Film.of gives it that name if it is as it was last seen
        return identity.replace(size=size)
    sha256 = source_checksum(film, report)
    name = identity.name if sha256 == identity.sha256 else found
    return SourceIdentity(name=name, fingerprint=found, sha256=sha256, size=size)


def with_identity(document: Document, identity: SourceIdentity) -> Document:
    fitted = document.fitted_to(identity.size) if identity.size else document
    updated = fitted.replace(seen=identity)
    return updated.with_every_take(Take.reset_upscaled) if is_another_film(document.seen, identity) else updated


def is_another_film(before: SourceIdentity | None, after: SourceIdentity) -> bool:
    return bool(before and before.name != after.name)
