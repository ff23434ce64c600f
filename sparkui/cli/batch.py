"""Restore several films into one folder. One that fails does not stop the rest."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from engines.errors import UserError, describe, listed
from sparkui.common.notices import log
from sparkui.media.formats import CODECS, CONTAINERS, SEQUENCES


def restore_each(
    sources: Sequence[Path], folder: str, codec: str | None, restore: Callable[[Path, str], object]
) -> None:
    if Path(folder).suffix.lower() in CONTAINERS or Path(folder).is_file():
        raise UserError(
            f"{folder} names a file, but there are several films. Give a folder, and --codec for the format."
        )
    ending = _ending(codec or "h264")
    names = [(source.resolve().name if source.is_dir() else source.stem) + ending for source in sources]
    for name in (name for name, count in Counter(map(str.casefold, names)).items() if count > 1):
        raise UserError(f"Two of the films would both be written to {name}. Rename one, or restore it by itself.")
    failed = []
    for number, (source, name) in enumerate(zip(sources, names, strict=True), start=1):
        log.info(f"Film {number} of {len(sources)}: {source}")
        try:
            restore(source, f"{Path(folder)}/{name}")
        except Exception as error:
            log.error(describe(error) if isinstance(error, UserError | OSError) else f"SparkUI failed with {error!r}.")
            failed.append(source.name)
    if failed:
        raise UserError(f"{len(failed)} of {len(sources)} films failed, for the reasons above: {listed(failed)}.")


def _ending(codec: str) -> str:
    if codec in SEQUENCES:
        return "/"
    if codec not in CODECS:
        raise UserError(f"There is no codec named {codec}. Choose from: {', '.join([*CODECS, *SEQUENCES])}.")
    return next(suffix for suffix, container in CONTAINERS.items() if codec in container.codecs)
