"""Keep the rendered work of all films within one limit, by evicting what has gone unused longest.

Only segments, engines' latents and the encoded parts of exports are evicted, and none that a job has claimed.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from rich.filesize import decimal

from engines.errors import UserError
from sparkui.common.files import (
    discard,
    has_ended,
    home,
    process_name,
    read_cached,
    remove,
    remove_partials,
    write_atomically,
)
from sparkui.common.progress import plural
from sparkui.project.folder import list_projects

DISK_GB = 10**9  # as disks are sold
DEFAULT_LIMIT = 100 * DISK_GB
DISK_SHARE = 0.8  # of what is free, at most, whatever the limit
KINDS = ("latents", "segments", "parts")
UNFINISHED = "export"  # begins the claims that outlast their process, so that an export can go on from its parts


@dataclass(frozen=True)
class Item:
    path: Path
    size: int
    used: float


def read_limit() -> int:
    return read_cached(_limit_file(), int) or DEFAULT_LIMIT


def set_limit(gigabytes: float) -> None:
    if not 0 < gigabytes < 10**9:
        raise UserError(f"The cache's limit cannot be {gigabytes:g} GB. Give a number above 0.")
    write_atomically(_limit_file(), str(max(round(gigabytes * DISK_GB), 1)).encode())


def free_space(cache: Path) -> int:
    return shutil.disk_usage(next(folder for folder in (cache, *cache.parents) if folder.exists())).free


def list_caches() -> list[Path]:
    """Return the cache folders of all projects, and of films that were given to the command."""
    return [*(project.cache for project in list_projects()), *filter(Path.is_dir, home().glob("cache/*"))]


def list_items(caches: Iterable[Path]) -> Iterator[Item]:
    for path in (path for cache in caches for kind in KINDS for path in (cache / kind).glob("[!.]*")):
        with suppress(FileNotFoundError):  # another process has just evicted it
            yield Item(path, sum(file.stat().st_size for file in os.scandir(path)), path.stat().st_mtime)


def describe_cache() -> str:
    used = decimal(sum(item.size for item in list_items(list_caches())))
    return f"Rendered work takes {used} of its limit of {decimal(read_limit())}. {decimal(free_space(home()))} is free."


def describe_rendered(cache: Path) -> str:
    """Return what clearing one film's rendered work would lose."""
    items = list(list_items([cache]))
    frames = sum(len(list(item.path.glob("*.tif"))) for item in items if item.path.parent.name == "segments")
    parts = sum(item.path.parent.name == "parts" for item in items)
    return (
        f"This project holds {plural(frames, 'rendered frame')} and {plural(parts, 'encoded part')}, in "
        f"{decimal(sum(item.size for item in items))}. What is cleared must be rendered again. "
        "Keyframes, exports and other projects are not touched."
    )


def claim(cache: Path, paths: Iterable[Path], name: str = "") -> None:
    """Keep these from eviction until this process claims others or ends. Or, under a name, until that claims others."""
    file, names = cache / "claims" / (name or process_name()), sorted({path.name for path in paths})
    with _lock():
        if names:
            write_atomically(file, json.dumps(names).encode())
        else:
            remove(file)


def mark_used(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.utime(path)


def evict(cache: Path) -> None:
    """Delete the least recently used work until the limit holds. Parts go last, as each stands for many segments."""
    caches = {cache.resolve(), *(each.resolve() for each in list_caches())}
    items = sorted(list_items(caches), key=lambda item: (item.path.parent.name == "parts", item.used))
    with _lock():
        claimed = {name for each in caches for name in _claimed(each)}
        # An export that is under way does not count, or a long one would leave no room even for a preview.
        total = sum(item.size for item in items if not (item.path.parent.name == "parts" and item.path.name in claimed))
        excess = total - min(read_limit(), DISK_SHARE * (total + free_space(cache)))
        for item in items:
            if excess > 0 and item.path.name not in claimed:
                with suppress(PermissionError):  # another program has it open, which is no reason to stop a render
                    discard(item.path)
                    excess -= item.size


def clear(caches: Iterable[Path]) -> int:
    """Remove all rendered work but what a running job needs, and return how many bytes that was."""
    removed = 0
    with _lock():
        for cache in caches:
            remove_all_partials(cache)
            claimed = _claimed(cache)
            claims = list((cache / "claims").glob("[!.]*"))
            if all(file.name.startswith(UNFINISHED) for file in claims):  # no job is running on this film
                claimed.clear()
                for file in claims:
                    remove(file)
            for item in [item for item in list_items([cache]) if item.path.name not in claimed]:
                discard(item.path)
                removed += item.size
    return removed


def remove_all_partials(cache: Path) -> None:
    for folder in cache.glob("*"):
        remove_partials(folder)


def _claimed(cache: Path) -> set[str]:
    names: set[str] = set()
    for file in (cache / "claims").glob("[!.]*"):
        if has_ended(file.name):
            remove(file)
        else:
            names.update(read_cached(file, json.loads) or ())
    return names


def _lock() -> FileLock:
    return FileLock(home() / ".cache-lock")


def _limit_file() -> Path:
    return home() / "cache-limit"
