"""Jobs: a task, the worker process that does it, and its state on disk. A project has one at a time.

No page and no server holds any of it, so any of them can watch or cancel a job that another began.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Literal

import psutil

from engines.errors import UserError
from sparkui.files import home, write_atomically
from sparkui.project.document import Record
from sparkui.project.folder import Project
from sparkui.render.progress import Progress
from sparkui.render.tasks import Task

SECONDS_TO_TIDY = 3  # that a cancelled worker gets before it is killed


class Job(Record):
    task: Task
    pid: int
    started: float  # tells the worker from a later process with the same pid
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    progress: Progress | None = None
    seconds_left: float | None = None
    message: str = ""  # how it ended

    @property
    def running(self) -> bool:
        return self.state == "running"


def submit(project: Project, task: Task) -> None:
    with project.lock():
        if (job := current_job(project)) and job.running:
            raise UserError("This project has a job running. Wait for it, or cancel it.")
        worker = psutil.Popen(
            [sys.executable, "-m", "sparkui.render.worker", str(project.folder.resolve())],
            cwd=Path(__file__).parents[2],  # so that it runs this very code, installed or not
            env=os.environ | {"SPARKUI_HOME": str(home())},
            stdin=subprocess.DEVNULL,
        )
        save_job(project, Job(task=task, pid=worker.pid, started=worker.create_time()))
    Thread(target=worker.communicate, daemon=True).start()  # collects the process when it ends


def current_job(project: Project) -> Job | None:
    """The job that is running, or else the last one."""
    job = _read(project)
    # The second reading catches a worker that finished and left just after the first.
    if job and job.running and not _worker(job) and (job := _read(project)) and job.running and not _worker(job):
        return job.but(state="failed", message="It was interrupted. Start it again; finished work is kept.")
    return job


def cancel(project: Project) -> None:
    job = current_job(project)
    if job and job.running and (worker := _worker(job)):
        with suppress(psutil.NoSuchProcess):
            worker.terminate()
            if psutil.wait_procs([worker], timeout=SECONDS_TO_TIDY)[1]:
                worker.kill()
                worker.wait(SECONDS_TO_TIDY)
        with project.lock():
            if (last := _read(project)) and last.running and last.pid == job.pid:
                save_job(project, last.but(state="cancelled", message="Cancelled. Finished work is kept."))


def save_job(project: Project, job: Job) -> None:
    write_atomically(_file(project), job.model_dump_json().encode())


def _file(project: Project) -> Path:
    return project.cache / "job.json"


def _read(project: Project) -> Job | None:
    try:
        return Job.model_validate_json(_file(project).read_bytes())
    except (FileNotFoundError, ValueError):  # like all of the cache, it may be deleted, or left by another version
        return None


def _worker(job: Job) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(job.pid)
        # Linux works out starting times from the clock, which drifts.
        if abs(process.create_time() - job.started) < 5 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None
