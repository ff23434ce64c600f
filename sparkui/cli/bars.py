"""Progress bars in the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import rich.progress
from rich.console import Console
from rich.text import Text

from sparkui.common.progress import Progress, Report


class _TimeLeft(rich.progress.TimeRemainingColumn):
    def render(self, task: rich.progress.Task) -> Text:
        if task.finished or (left := task.fields.get("left")) is None:
            return super().render(task)
        return Text(str(timedelta(seconds=round(left))), "progress.remaining")


@contextmanager
def progress_bars() -> Iterator[Report]:
    bars = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}"),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        _TimeLeft(elapsed_when_finished=True),
        console=Console(stderr=True),
        speed_estimate_period=600,  # large engines deliver a window of frames at a time
    )
    tasks: dict[str, rich.progress.TaskID] = {}
    notes = {""}

    def report(progress: Progress) -> None:
        if (note := f"{progress.note} {progress.estimate}".strip()) not in notes:
            notes.add(note)
            bars.console.print(note, markup=False, highlight=False, soft_wrap=True)
        if progress.stage not in tasks:
            bars.start()
            tasks[progress.stage] = bars.add_task(progress.stage, total=progress.total)
        description = f"{progress.stage} {progress.detail}"
        bars.update(
            tasks[progress.stage],
            completed=progress.done,
            total=progress.total,
            description=description,
            left=progress.seconds_left,
        )

    try:
        yield report
    finally:
        if tasks:
            bars.stop()
