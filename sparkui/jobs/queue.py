"""Jobs: tasks that wait in a queue on disk, for its one worker process.

All that needs an engine or an upscaler goes in the one queue for renders, whatever its project. Each project has
another for its lighter work, and so have downloads. No page or server holds any of this, so any of them can watch or
cancel a job that another began.
"""

import logging
import os
import secrets
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Literal

import psutil
from filelock import FileLock

from engines.errors import printable
from sparkui.common.files import home, load_json, read_cached, remove, save_json, write_atomically
from sparkui.common.progress import Progress
from sparkui.jobs.tasks import ProjectTask, Task, is_render, is_urgent
from sparkui.project.document import SourceOptions
from sparkui.project.folder import Project
from sparkui.project.preparation import PreparationSettings
from sparkui.project.records import Record

SECONDS_TO_TIDY = 3  # that a cancelled worker gets before it is killed
ENDED_TO_KEEP = 20
URGENCY = {"running": 0, "waiting": 1, "interrupted": 2}  # the order in which a page shows jobs
INTERRUPTED = "Press Continue to go on from the work that was done."


class JobRequest(Record):
    """A task, and how the source was read when the user asked for it."""

    task: Task
    download: str | None = None  # a model that the user agreed to download before the task
    reading: SourceOptions = SourceOptions()
    preparation: PreparationSettings = PreparationSettings()


class Job(Record):
    """A task's place and state in a queue."""

    id: str  # they sort in the order that they came
    kind: str  # of its order's task, which is saved apart because it may be large
    project: Path | None = None
    urgent: bool = False  # someone is sitting and waiting for it, so it goes ahead of those that are not
    state: Literal["waiting", "running", "done", "failed", "cancelled", "interrupted"] = "waiting"
    progress: Progress | None = None
    seconds_left: float | None = None
    message: str = ""  # how it ended
    level: int = logging.INFO  # of the message
    ended: float = 0

    @property
    def active(self) -> bool:
        return self.state in ("waiting", "running")

    @property
    def unfinished(self) -> bool:
        return not (self.active or self.state == "done")

    def finished(self, state: str, message: str, level: int = logging.INFO) -> "Job":
        return self.replace(state=state, message=printable(message), level=level, progress=None, ended=time.time())


class _Worker(Record):
    pid: int  # in a Windows virtual environment, that of a launcher whose child does the work
    started: float  # tells it from a later process with the same pid
    token: str = ""  # by which the worker knows itself


@dataclass(frozen=True)
class Queue:
    folder: Path

    @staticmethod
    def of_renders() -> "Queue":
        return Queue(home() / "queue")

    @staticmethod
    def beside(folder: Path) -> "Queue":
        """Return the queue for the lighter work of a project's folder, or of the models folder."""
        return Queue(folder.resolve() / "cache/jobs")

    def jobs(self) -> list[Job]:
        """Return the jobs, oldest first. Those of a dead worker are shown as interrupted or failed."""
        jobs = self.saved()
        if not any(job.active for job in jobs) or self.worker():
            return jobs
        with self.lock():  # a job is saved just before its worker is started
            return self.saved() if self.worker() else [_orphaned(job) for job in self.saved()]

    def add(self, request: JobRequest, project: Path | None = None, seconds: float | None = None) -> Job:
        """Queue a job and return it. A duplicate is not added, and a preview or propagation replaces a waiting one."""
        content, kind = request.model_dump_json().encode(), request.task.kind
        with self.lock():
            jobs = self._mark_orphans()
            for job in (job for job in jobs if (job.project, job.kind) == (project, kind)):
                is_same = job.state != "done" and read_cached(self._request_file(job), bytes) == content
                if is_same and job.active:
                    return job
                if is_same or (kind in ("preview", "propagate") and job.state != "running"):
                    self._forget(job)
            for job in [job for job in self.saved() if job.ended][:-ENDED_TO_KEEP]:
                self._forget(job)
            job = Job(id=str(time.time_ns()), kind=kind, project=project, urgent=is_urgent(request.task))
            write_atomically(self._request_file(job), content)
            self.save(job := job.replace(seconds_left=seconds))
            self._start_worker()
            return job

    def resume(self, wanted: str) -> None:
        """Put an unfinished job back in the queue."""
        with self.lock():
            for job in (job for job in self._mark_orphans() if job.id == wanted and job.unfinished):
                self.save(job.replace(state="waiting", message="", progress=None, ended=0))
                self._start_worker()

    def cancel(self, wanted: str) -> None:
        """Cancel a job. A running job's worker is ended, which frees its memory, and a new one takes the rest."""
        with self.lock():
            for job in (
                job for job in self._mark_orphans() if job.id == wanted and job.state not in ("done", "failed")
            ):
                if job.state == "running" and (worker := self.worker()):
                    _stop(worker)
                self.save(job.finished("cancelled", "Cancelled. Finished work is kept."))
            if any(job.active for job in self.saved()):
                self._start_worker()

    def saved(self) -> list[Job]:
        """Return the jobs as last saved, which may be out of date if their worker has died."""
        found = (load_json(file, Job) for file in sorted(self.folder.glob("[!.]*.job")))
        return [job for job in found if job]

    def save(self, job: Job) -> None:
        save_json(self.folder / f"{job.id}.job", job)

    def request(self, job: Job) -> JobRequest | None:
        return load_json(self._request_file(job), JobRequest)

    def worker(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            if known := load_json(self._worker_file, _Worker):
                process = psutil.Process(known.pid)
                # Linux works out starting times from the clock, which drifts.
                if abs(process.create_time() - known.started) < 5 and process.status() != psutil.STATUS_ZOMBIE:
                    return process
        return None

    def is_served_by(self, token: str) -> bool:
        known = load_json(self._worker_file, _Worker)
        return bool(known and known.token == token)

    def retire_worker(self) -> None:
        remove(self._worker_file)

    def hand_over(self) -> None:
        """Retire the present worker, and start a new one if any job is left."""
        with self.lock():
            self.retire_worker()
            if any(job.active for job in self.saved()):
                self._start_worker()

    def lock(self) -> FileLock:
        return FileLock(self.folder / ".lock")

    def _mark_orphans(self) -> list[Job]:
        """Mark a dead worker's jobs, so that the next worker does not take them up unasked. Return all jobs."""
        for job in () if self.worker() else self.saved():
            if job.active:
                self.save(_orphaned(job))
        return self.saved()

    def _start_worker(self) -> None:
        if self.worker():
            return
        token = secrets.token_hex(8)
        worker = psutil.Popen(
            [sys.executable, "-m", "sparkui.jobs.worker", str(self.folder), token, str(os.getpid())],
            cwd=Path(__file__).parents[2],  # so that it runs this very code, installed or not
            env=os.environ | {"SPARKUI_HOME": str(home())},
            stdin=subprocess.DEVNULL,
        )
        Thread(target=worker.communicate, daemon=True).start()  # collects the process when it ends
        known = _Worker(pid=worker.pid, started=worker.create_time(), token=token)
        save_json(self._worker_file, known)

    def _forget(self, job: Job) -> None:
        for file in self.folder.glob(f"{job.id}.*"):
            remove(file)

    def _request_file(self, job: Job) -> Path:
        return self.folder / f"{job.id}.request"

    @property
    def _worker_file(self) -> Path:
        return self.folder / "worker"


def submit(project: Project, task: ProjectTask, seconds: float | None = None, download: str | None = None) -> Job:
    """Queue a project's task. `seconds` is its expected duration, and `download` names a model to fetch first."""
    document = project.read()
    request = JobRequest(task=task, download=download, reading=document.reading, preparation=document.preparation)
    return queue_for(project, task.kind).add(request, project.folder.resolve(), seconds)


def wait_for(queue: Queue, job: Job) -> Job:
    """Wait until the job is no longer active, and return it."""
    while job.active:
        time.sleep(0.1)
        job = next((each for each in queue.jobs() if each.id == job.id), job.finished("cancelled", ""))
    return job


def jobs_of(project: Project) -> list[Job]:
    """Return a project's jobs: running, waiting, interrupted, and then those that have ended, latest first."""
    renders = [job for job in Queue.of_renders().jobs() if job.project == project.folder.resolve()]
    jobs = renders + Queue.beside(project.folder).jobs()
    return sorted(jobs, key=lambda job: (URGENCY.get(job.state, len(URGENCY)), -job.ended))


def queue_for(project: Project, kind: str) -> Queue:
    return Queue.of_renders() if is_render(kind) else Queue.beside(project.folder)


def _orphaned(job: Job) -> Job:
    """Return the state of a job whose worker has died. Only a long render is offered again."""
    if not job.active:
        return job
    if is_render(job.kind) and job.project and not job.urgent:
        return job.replace(state="interrupted", message=INTERRUPTED)
    return job.replace(state="failed", message="It was interrupted. Start it again.", ended=int(job.id) / 1e9)


def _stop(worker: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        family = [worker, *worker.children(recursive=True)]
        worker.terminate()
        psutil.wait_procs([worker], timeout=SECONDS_TO_TIDY)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(family, timeout=SECONDS_TO_TIDY)
