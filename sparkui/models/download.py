"""Download weights, going on from where an earlier attempt stopped, and check them."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from rich.filesize import decimal
from tqdm import tqdm

from engines.contract import Download, RemoteFile
from engines.errors import UserError
from sparkui.common.files import move, remove
from sparkui.common.progress import Progress, Report

SPARE_BYTES = 10**8  # for the files outside the hub, which are small


@dataclass(frozen=True)
class _Transfer:
    file: RemoteFile
    target: Path
    url: str
    repository: str | None  # None outside the hub
    size: int | None = None  # known beforehand only on the hub

    @property
    def partial(self) -> Path:
        return self.target.with_name(f"{self.target.name}.partial")

    @property
    def received(self) -> int:
        """The bytes to go on from. A file that can be checked in no way begins again."""
        length = self.partial.stat().st_size if self.partial.exists() else 0
        return length if (length <= self.size if self.size else self.file.sha256) else 0


def download(wanted: Download, folder: Path, report: Report) -> None:
    """Download what `folder` lacks. A file gets its name only once it is complete and has the right checksum."""
    folder.mkdir(parents=True, exist_ok=True)
    wrong = altered_files(wanted, folder, report)
    missing = [file for file in wanted.files if file in wrong or not (folder / file.name).exists()]
    on_hub = [_look_up(file, wanted, folder) for file in missing if not file.url]
    total = sum(transfer.size - transfer.received for transfer in on_hub if transfer.size)
    if (free := shutil.disk_usage(folder).free) < total + SPARE_BYTES:
        raise UserError(
            f"The download needs {decimal(total + SPARE_BYTES)} in {folder}, where {decimal(free)} is free. "
            "Make room, or set SPARKUI_HOME to a folder on a larger disk."
        )
    bar = _reporting_bar(total, report)
    for transfer in on_hub:
        _fetch(transfer, bar)
    # Last, because these hosts refuse more often, and their small files can be fetched by hand.
    for file in missing:
        if file.url:
            _fetch(_Transfer(file, folder / file.name, file.url, None), _reporting_bar(0, report))


def altered_files(wanted: Download, folder: Path, report: Report) -> list[RemoteFile]:
    """Return the files in `folder` whose checksums are not the published ones."""
    present = [file for file in wanted.files if (folder / file.name).exists()]
    altered = []
    for done, file in enumerate(present, start=1):
        report(Progress("Verifying", done - 1, len(present), file.name))
        if not _is_as_published(folder / file.name, file):
            altered.append(file)
        report(Progress("Verifying", done, len(present)))
    return altered


def _look_up(file: RemoteFile, wanted: Download, folder: Path) -> _Transfer:
    """Ask the hub for a file's size, its commit and, if we have none, its checksum."""
    repository, revision = file.repository or (wanted.repository, wanted.revision)
    transfer = _Transfer(file, folder / file.name, hf_hub_url(repository, file.name, revision=revision), repository)
    with _explaining(transfer):
        found = get_hf_file_metadata(transfer.url)
    sha256 = file.sha256 or (found.etag if re.fullmatch(r"[0-9a-f]{64}", found.etag or "") else None)
    url = hf_hub_url(repository, file.name, revision=found.commit_hash or revision)
    return replace(transfer, file=replace(file, sha256=sha256), url=url, size=found.size)


def _fetch(transfer: _Transfer, bar: type[tqdm]) -> None:  # type: ignore[type-arg]
    partial, file, start = transfer.partial, transfer.file, transfer.received
    partial.parent.mkdir(parents=True, exist_ok=True)
    # The user's token goes to the hub alone. The client drops it when the hub redirects to its storage.
    headers = build_hf_headers() if transfer.repository else None
    if transfer.size or not (start and _is_as_published(partial, file)):
        # hf_hub_download would throw an unfinished file away, and these are 5 GB each.
        with _explaining(transfer), partial.open("ab") as opened:
            opened.seek(opened.truncate(start))
            http_get(
                transfer.url, opened, resume_size=start, headers=headers, expected_size=transfer.size, tqdm_class=bar
            )
    if not _is_as_published(partial, file):
        remove(partial)
        raise UserError(
            f"{file.name} arrived with the wrong checksum, and was discarded. "
            f"Start the download again.{_by_hand(transfer)}"
        )
    move(partial, transfer.target)


@contextmanager
def _explaining(transfer: _Transfer) -> Iterator[None]:
    host = urlsplit(transfer.url).hostname
    try:
        yield
    except httpx2.HTTPError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status == httpx2.codes.RANGE_NOT_SATISFIABLE:
            remove(transfer.partial)
        cause = f"answered {status}" if status else f"could not be reached ({type(error).__name__})"
        raise UserError(
            f"The download of {transfer.file.name} stopped, as {host} {cause}. "
            f"{_remedy(status, transfer.repository)}{_by_hand(transfer)}"
        ) from error


def _remedy(status: int | None, repository: str | None) -> str:
    match status:
        case None:
            return "Check the connection and start it again; it goes on from where it was."
        case 401 if repository:
            return f"{repository} needs a valid login. Set HF_TOKEN or run “hf auth login”, and start it again."
        case 403 if repository:
            return f"Accept the terms on the page of {repository} with the account of your HF_TOKEN, and try again."
        case 404 if repository:
            return f"It is no longer in {repository}. Update SparkUI, or use a copy with “sparkui models get --from”."
        case 401 | 403:
            return "That host, or a firewall on the way, refuses the download."
        case 404:
            return "Its makers have moved it. Update SparkUI."
        case 429:
            return "Too many requests were made. Wait some minutes and start it again; it goes on from where it was."
    return "Start it again later; it goes on from where it was."


def _by_hand(transfer: _Transfer) -> str:
    return "" if transfer.repository else f" Or fetch {transfer.url} yourself, and save it as {transfer.target}."


def _reporting_bar(known_total: int, report: Report) -> type[tqdm]:  # type: ignore[type-arg]
    """Return a bar class for `http_get` that counts across files. With no `known_total`, it takes its file's size."""
    done, whole = 0, known_total

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, total: int | None = None, initial: int = 0, **_: object) -> None:
            nonlocal whole
            super().__init__(disable=True)
            whole = known_total or (total or 0) - initial
            self.update(0)

        def update(self, n: float | None = 1) -> None:
            nonlocal done
            done += int(n or 0)
            report(Progress("Downloading", max(min(done, whole), 0), max(whole, 0), decimal(max(whole, 0))))

    return Bar


def _is_as_published(file: Path, published: RemoteFile) -> bool:
    with file.open("rb") as opened:
        return not published.sha256 or hashlib.file_digest(opened, "sha256").hexdigest().startswith(published.sha256)
