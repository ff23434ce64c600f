"""Download weights, going on from where an earlier attempt stopped, and check them."""

import hashlib
import shutil
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.file_download import http_get
from rich.filesize import decimal
from tqdm import tqdm

from engines.contract import Download, RemoteFile
from engines.errors import UserError
from sparkui.render.progress import Progress, Report

SPARE_BYTES = 10**8  # for the files outside the hub, which are small


def download(wanted: Download, folder: Path, report: Report) -> None:
    """A file gets its name only once it is whole and has the right checksum."""
    folder.mkdir(parents=True, exist_ok=True)
    wrong = altered_files(wanted, folder, report)
    missing = [file for file in wanted.files if file in wrong or not (folder / file.name).exists()]
    urls = {
        file: file.url or hf_hub_url(file.repository or wanted.repository, file.name, revision=wanted.revision)
        for file in missing
    }
    try:
        sizes = {file: None if file.url else get_hf_file_metadata(urls[file], token=False).size for file in missing}
        total = sum(size - _length(_partial(folder, file)) for file, size in sizes.items() if size)
        if (free := shutil.disk_usage(folder).free) < total + SPARE_BYTES:
            raise UserError(
                f"The download needs {decimal(total + SPARE_BYTES)} in {folder}, where {decimal(free)} is free. "
                "Make room, or set SPARKUI_HOME to a folder on a larger disk."
            )
        bar = _reporting_bar(total, report)
        for file in missing:
            _fetch(urls[file], sizes[file], file, folder, bar)
    except httpx2.HTTPError as error:
        raise UserError(
            f"The download stopped: {str(error).splitlines()[0] if str(error) else type(error).__name__}. "
            "Check the connection and start it again; it goes on from where it was."
        ) from error


def altered_files(wanted: Download, folder: Path, report: Report) -> list[RemoteFile]:
    """Those that are in `folder`, but are not as published."""
    present = [file for file in wanted.files if (folder / file.name).exists()]
    altered = []
    for done, file in enumerate(present, start=1):
        report(Progress("Verifying", done - 1, len(present), file.name))
        if not _is_as_published(folder / file.name, file):
            altered.append(file)
        report(Progress("Verifying", done, len(present)))
    return altered


def _fetch(url: str, size: int | None, file: RemoteFile, folder: Path, bar: Any) -> None:
    partial = _partial(folder, file)
    partial.parent.mkdir(parents=True, exist_ok=True)
    start = _length(partial) if size and _length(partial) <= size else 0
    # hf_hub_download would throw an unfinished file away, and these are 5 GB each.
    with partial.open("ab") as opened:
        opened.seek(opened.truncate(start))
        http_get(url, opened, resume_size=start, expected_size=size, tqdm_class=bar)
    if not _is_as_published(partial, file):
        partial.unlink()
        raise UserError(f"{file.name} arrived with the wrong checksum, and was discarded. Start the download again.")
    partial.replace(folder / file.name)


def _reporting_bar(total: int, report: Report) -> type:
    done = 0

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, **_: object) -> None:
            super().__init__(disable=True)

        def update(self, n: float | None = 1) -> None:
            nonlocal done
            done += int(n or 0)
            report(Progress("Downloading", min(done, total), total, decimal(total)))

    return Bar


def _partial(folder: Path, file: RemoteFile) -> Path:
    return folder / f"{file.name}.partial"


def _length(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _is_as_published(file: Path, published: RemoteFile) -> bool:
    with file.open("rb") as opened:
        return not published.sha256 or hashlib.file_digest(opened, "sha256").hexdigest().startswith(published.sha256)
