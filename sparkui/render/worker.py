"""The process that does a folder's jobs: `python -m sparkui.render.worker FOLDER`.

It stays for a while after each, with its engine loaded, so that the next preview starts at once.
"""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from engines.errors import UserError, describe
from sparkui.project.folder import Project
from sparkui.render.jobs import Job, is_latest, job_lock, read_job, read_task, save_job
from sparkui.render.performing import perform, tend
from sparkui.render.progress import Progress, Report
from sparkui.render.run import Loader
from sparkui.render.tasks import TendWeights

SECONDS_BETWEEN_SAVES = 0.25
SECONDS_TO_STAY = 120
SECONDS_BETWEEN_LOOKS = 0.05


def serve(folder: Path) -> None:
    loader, parent, idle_since = Loader(), os.getppid(), time.monotonic()
    while folder.exists():  # the lock would make it again
        with job_lock(folder):  # whoever submits a job holds this until it is saved
            job = read_job(folder)
            if not job or job.pid != os.getpid():
                return
            # It makes way for another folder's job, which may need the memory that it holds.
            wanted = time.monotonic() - idle_since < SECONDS_TO_STAY and is_latest(folder) and os.getppid() == parent
            if not (job.running or wanted):
                save_job(folder, job.but(waiting=False))
                return
        if job.running:
            _work(folder, job, loader)
            idle_since = time.monotonic()
        time.sleep(SECONDS_BETWEEN_LOOKS)


def _work(folder: Path, job: Job, loader: Loader) -> None:
    task, report = read_task(folder), _saving_progress(folder, job)
    try:
        said = tend(task, report) if isinstance(task, TendWeights) else perform(Project(folder), task, report, loader)
        save_job(folder, job.but(state="done", message=said, waiting=True))
    except (UserError, OSError) as error:
        save_job(folder, job.but(state="failed", message=describe(error)))
        sys.exit()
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
    serve(Path(sys.argv[1]))
