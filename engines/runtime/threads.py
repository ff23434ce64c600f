"""Overlap the stages that frames pass through. None of them fills every core by itself."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from engines.imaging.pixels import Picture


def ahead(pictures: Iterator[Picture]) -> Iterator[Picture]:
    """Yield the pictures, making the next on another thread while the last is being used."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, pictures, None)
        while (picture := coming.result()) is not None:
            coming = thread.submit(next, pictures, None)
            yield picture
