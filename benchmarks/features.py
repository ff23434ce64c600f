"""Time each feature on a small film and a large one. docs/benchmarks.md has the method and the figures."""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from footage import SAMPLE, make_film
from speed import run_command

import sparkui
from engines.imaging.pixels import Box, Size
from sparkui.jobs import tasks
from sparkui.jobs.queue import Queue, queue_for, submit, wait_for
from sparkui.media import open_source
from sparkui.media.pictures import encode, to_levels
from sparkui.media.transform import REPAIRS
from sparkui.workbench.opening import open_path
from sparkui.workbench.snapshot import read_snapshot

FILMS = {"small": (Size(320, 240), 4), "large": (Size(1920, 1080), 1)}  # with their scales
FRAMES = 16
ONLY_READING: dict[str, Any] = {"engine": "bypass", "scale": 1}
FINISHES: dict[str, tuple[str, dict[str, Any]]] = {
    "H.265": (".mp4", {"codec": "h265"}),
    "ProRes": (".mov", {}),
    "FFV1": (".mkv", {}),
    "PNG": ("", {}),
    "H.264 at medium quality": (".mp4", {"quality": "medium"}),
    "H.264 with Auto and gamma": (".mp4", {"grade": "auto,gamma=1.2"}),
    "H.264 at 1280x720": (".mp4", {"size": "1280x720"}),
    "H.264 interpolated to 25": (".mp4", {"rate": 25, "interpolate": True}),
    "H.264 as a reel": (".mp4", {"reel": True}),
}

Timings = Iterator[tuple[str, float]]


def seconds(work: Callable[..., object], *arguments: object, **keywords: object) -> float:
    began = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - began


def through_python(film: Path, scale: int, scratch: Path) -> Timings:
    def restore(suffix: str = ".mp4", **options: Any) -> float:
        return seconds(sparkui.restore, film, scratch / f"out{suffix}", overwrite=True, **{"scale": scale} | options)

    yield "analysis and a plain copy", restore(**ONLY_READING)
    for repair in REPAIRS:
        yield f"a copy with {repair}", restore(prepare=repair, **ONLY_READING)
    restore(scale=1, preview=range(1), box=(0, 0, 32, 32))  # so that no figure has the loading of torch in it
    yield "Lite", restore()
    for name, (suffix, options) in FINISHES.items():
        yield name, restore(suffix, **options)
    yield "scoring", seconds(sparkui.score, scratch / "out.mov", scratch / "out.mkv")
    shutil.copy(scratch / f"out/{FRAMES // 2:06}.png", own := scratch / "own.png")
    yield "Lite with your keyframe", restore(keyframes="none", references={FRAMES // 2: own})
    own.write_bytes(encode(to_levels(open_source(film).frame(0) * (1, 0.8, 0.6), deep=False)))
    yield "only its color", restore(keyframes="none", references={0: own}, color_only=True)


def through_command(film: Path, scale: int, scratch: Path) -> Timings:
    common: list[str | Path] = ["restore", film, "--scale", str(scale), "-o"]
    yield "Lite", run_command([*common, scratch / "first.mp4"], scratch / "command")[0]
    yield "ProRes", run_command([*common, scratch / "second.mov"], scratch / "command")[0]


def through_app(film: Path, scale: int, _scratch: Path) -> Timings:
    """Time the jobs that the app's buttons queue. The first in each queue starts its worker."""
    began, project = time.perf_counter(), open_path(film)
    read_snapshot(project).cursor.frame(0)
    yield "opening", time.perf_counter() - began

    def job(task: tasks.ProjectTask) -> float:
        began, ended = time.perf_counter(), wait_for(queue_for(project, task.kind), submit(project, task))
        assert ended.state == "done", ended.message
        return time.perf_counter() - began

    yield "analysis", job(tasks.Analyze())
    project.edit_take("scale", lambda take: take.with_settings(scale=scale))
    yield "a keyframe", job(tasks.RestoreKeyframes(take=(take := project.read().take), times=tuple(take.keyframes)[:1]))
    box = Box(0, 0, 512 // scale, 512 // scale)
    yield "a preview", job(tasks.RenderPreview(take=take, frames=(0, FRAMES), box=box, guidances=(1,)))
    yield "Lite", job(tasks.Propagate(take=take))
    yield "ProRes", job(tasks.Export(take=take, format=".mov prores"))
    for queue in (Queue.of_renders(), Queue.beside(project.folder)):
        queue.retire_worker()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--film", type=Path, default=SAMPLE, help="what the sources show")
    film, rows = parser.parse_args().film, dict[str, list[float]]()
    for size, scale in FILMS.values():
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            os.environ["SPARKUI_HOME"] = folder
            made = make_film(film, size, FRAMES, Path(folder))
            for way, timings in {"Python": through_python, "command": through_command, "app": through_app}.items():
                for name, taken in timings(made, scale, Path(folder)):
                    rows.setdefault(f"{way}: {name}", []).append(taken)
    print(f"{f'Seconds for {FRAMES} frames':40}", *(f"{name:>8}" for name in FILMS))
    for name, figures in rows.items():
        print(f"{name:40}", *(f"{each:8.1f}" for each in figures))


if __name__ == "__main__":
    main()
