"""Jobs: a task, the worker process that does it, and its state on disk.

A job belongs to a folder, a project's or the one for models, which has one at a time.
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
from filelock import FileLock
from pydantic import TypeAdapter

from engines.errors import UserError
from sparkui.files import home, write_atomically
from sparkui.project.records import Record
from sparkui.render.progress import Progress
from sparkui.render.tasks import Task

SECONDS_TO_TIDY = 3  # that a cancelled worker gets before it is killed

_TASK: TypeAdapter[Task] = TypeAdapter(Task)


class Job(Record):
    kind: str  # of its task, which is saved apart because it may be large
    pid: int
    started: float  # tells the worker from a later process with the same pid
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    progress: Progress | None = None
    seconds_left: float | None = None
    message: str = ""  # how it ended
    waiting: bool = False  # its worker will take another

    @property
    def running(self) -> bool:
        return self.state == "running"


def submit(folder: Path, task: Task) -> None:
    with job_lock(folder):
        if (job := current_job(folder)) and job.running:
            raise UserError("Another job is running. Wait for it, or cancel it.")
        write_atomically(_latest_file(), os.fsencode(folder.resolve()))
        write_atomically(folder / "cache/task.json", _TASK.dump_json(task))
        worker = (job and job.waiting and _worker(job)) or _start_worker(folder)
        save_job(folder, Job(kind=task.kind, pid=worker.pid, started=worker.create_time()))


def current_job(folder: Path) -> Job | None:
    """The job that is running, or else the last one."""
    job = read_job(folder)
    # The second reading catches a worker that finished and left just after the first.
    if job and job.running and not _worker(job) and (job := read_job(folder)) and job.running and not _worker(job):
        return job.but(state="failed", message="It was interrupted. Start it again; finished work is kept.")
    return job


def cancel(folder: Path) -> None:
    job = current_job(folder)
    if job and job.running and (worker := _worker(job)):
        with suppress(psutil.NoSuchProcess):
            worker.terminate()
            if psutil.wait_procs([worker], timeout=SECONDS_TO_TIDY)[1]:
                worker.kill()
                worker.wait(SECONDS_TO_TIDY)
        with job_lock(folder):
            if (last := read_job(folder)) and last.running and last.pid == job.pid:
                save_job(folder, last.but(state="cancelled", message="Cancelled. Finished work is kept."))


def job_lock(folder: Path) -> FileLock:
    return FileLock(folder / ".job-lock")


def save_job(folder: Path, job: Job) -> None:
    write_atomically(job_file(folder), job.model_dump_json().encode())


def job_file(folder: Path) -> Path:
    return folder / "cache/job.json"


def read_task(folder: Path) -> Task:
    return _TASK.validate_json((folder / "cache/task.json").read_bytes())


def is_latest(folder: Path) -> bool:
    """No other folder has been given a job since this one."""
    return _latest_file().exists() and _latest_file().read_bytes() == os.fsencode(folder)


def read_job(folder: Path) -> Job | None:
    try:
        return Job.model_validate_json(job_file(folder).read_bytes())
    except (FileNotFoundError, ValueError):  # like all of the cache, it may be deleted, or left by another version
        return None


def _latest_file() -> Path:
    return home() / "cache/latest-job"


def _start_worker(folder: Path) -> psutil.Process:
    worker = psutil.Popen(
        [sys.executable, "-m", "sparkui.render.worker", str(folder.resolve())],
        cwd=Path(__file__).parents[2],  # so that it runs this very code, installed or not
        # Threads that spin while they wait take the cores from the page, and from the writing of frames.
        env={"OMP_WAIT_POLICY": "PASSIVE"} | os.environ | {"SPARKUI_HOME": str(home())},
        stdin=subprocess.DEVNULL,
    )
    Thread(target=worker.communicate, daemon=True).start()  # collects the process when it ends
    return worker


def _worker(job: Job) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(job.pid)
        # Linux works out starting times from the clock, which drifts.
        if abs(process.create_time() - job.started) < 5 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None
