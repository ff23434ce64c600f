"""The process that does one job: `python -m sparkui.render.worker FOLDER`."""

import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from engines.errors import UserError, describe
from sparkui.project.folder import Project
from sparkui.render.jobs import Job, current_job, job_lock, save_job
from sparkui.render.progress import Progress, Report
from sparkui.render.tasks import TendWeights, perform, tend

SECONDS_BETWEEN_SAVES = 0.25


def work(folder: Path) -> None:
    with job_lock(folder):  # whoever submitted the job holds this until it is saved
        job = current_job(folder)
    assert job
    task, report = job.task, _saving_progress(folder, job)
    try:
        message = tend(task, report) if isinstance(task, TendWeights) else perform(Project(folder), task, report)
        save_job(folder, job.but(state="done", message=message))
    except (UserError, OSError) as error:
        save_job(folder, job.but(state="failed", message=describe(error)))
    except Exception as error:
        message = f"SparkUI failed with {error!r}. Finished work is kept, and the terminal has the details."
        save_job(folder, job.but(state="failed", message=message))
        raise


def _saving_progress(folder: Path, job: Job) -> Report:
    began, saved = 0.0, 0.0
    last: Progress | None = None

    def report(progress: Progress) -> None:
        nonlocal began, saved, last
        now = time.monotonic()
        if not last or last.stage != progress.stage or progress.done < last.done:
            began = now
        left = (now - began) / progress.done * (progress.total - progress.done) if progress.done else None
        stalled, last = last and last.done == progress.done, progress  # what follows may be a long silence
        if stalled or not progress.done or now - saved > SECONDS_BETWEEN_SAVES:
            with suppress(PermissionError):  # Windows will not replace a file that a page is reading just then
                save_job(folder, job.but(progress=progress, seconds_left=left))
            saved = now

    return report


if __name__ == "__main__":
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit())  # unwinding removes whatever is half written
    work(Path(sys.argv[1]))
