"""Films for timing, made from a user's own at the sizes that restorers bring."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from engines.imaging.pixels import Picture, Size, resize
from sparkui.common.files import sample_folder
from sparkui.media import open_source
from sparkui.media.formats import CODECS
from sparkui.media.source import Source
from sparkui.media.writing import write_frames, write_video

SAMPLE = sample_folder() / "sample.mp4"
GRAIN = 3 / 255


def make_film(film: Path, size: Size, count: int, folder: Path, is_scan: bool = False) -> Path:
    """Write the film at that size and length, with grain: as H.264, or as a folder of 10-bit DPX for a scan."""
    source = open_source(film)
    pictures = _pictures(source, size, count)
    if is_scan:
        write_frames(path := folder / "scan", pictures, deep=False, suffix=".dpx")
        return path
    timing = replace(source, times=tuple(frame / source.rate for frame in range(count)), sound_source=None)
    write_video(path := folder / "film.mp4", pictures, size, timing, CODECS["h264"].tuned("medium", None))
    return path


def _pictures(source: Source, size: Size, count: int) -> Iterator[Picture]:
    random = np.random.default_rng(0)
    for picture in islice(cycle(source.read(range(min(count, len(source))))), count):
        yield resize(picture, size) + GRAIN * random.standard_normal((size.height, size.width, 1), np.float32)
