"""The process that does one job: `python -m sparkui.render.worker PROJECT`."""

import signal
import sys
import time
from pathlib import Path

from engines.errors import UserError, describe
from sparkui.project.folder import Project
from sparkui.render.jobs import Job, current_job, save_job
from sparkui.render.progress import Progress, Report
from sparkui.render.tasks import perform

SECONDS_BETWEEN_SAVES = 0.25


def work(project: Project) -> None:
    with project.lock():  # whoever submitted the job holds this until it is saved
        job = current_job(project)
    assert job
    try:
        save_job(project, job.but(state="done", message=perform(project, job.task, _saving_progress(project, job))))
    except (UserError, OSError) as error:
        save_job(project, job.but(state="failed", message=describe(error)))
    except Exception as error:
        message = f"SparkUI failed with {error!r}. Finished work is kept, and the terminal has the details."
        save_job(project, job.but(state="failed", message=message))
        raise


def _saving_progress(project: Project, job: Job) -> Report:
    first: dict[str, tuple[float, int]] = {}  # when each stage had first done something, and how much
    saved = 0.0

    def report(progress: Progress) -> None:
        nonlocal saved
        now, left = time.monotonic(), None
        if progress.done:  # timed from here, since loading a model says nothing of the pace
            then, done = first.setdefault(progress.stage, (now, progress.done))
            if progress.done > done:
                left = (now - then) / (progress.done - done) * (progress.total - progress.done)
        if not progress.done or now - saved > SECONDS_BETWEEN_SAVES:
            save_job(project, job.but(progress=progress, seconds_left=left))
            saved = now

    return report


if __name__ == "__main__":
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit())  # unwinding removes whatever is half written
    work(Project(Path(sys.argv[1])))
