"""Jobs: tasks that wait in a queue on disk, for its one worker process.

All that needs an engine or an upscaler goes in the one queue for renders, whatever its project. Each project has
another for its lighter work, and so have downloads. No page or server holds any of this, so any of them can watch or
cancel a job that another began. A `sparkui restore` has a job in the queue for renders too, and does that job itself.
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
from sparkui.jobs.tasks import Command, ProjectTask, Task, is_render, is_urgent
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


class KnownProcess(Record):
    pid: int  # in a Windows virtual environment, a worker's is that of a launcher whose child does the work
    started: float  # tells it from a later process with the same pid
    token: str = ""  # by which a worker knows itself

    def find(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            # Linux works out starting times from the clock, which drifts.
            if abs(process.create_time() - self.started) < 5 and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None


class Job(Record):
    """A task's place and state in a queue."""

    id: str  # they sort in the order that they came
    kind: str  # of its order's task, which is saved apart because it may be large
    project: Path | None = None
    title: str = ""  # the name of its project or its film
    command: KnownProcess | None = None  # that does the job, in place of the worker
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

    @property
    def description(self) -> str:
        return f"a render of {self.title}" if self.title else "a check of a model"

    @property
    def is_long(self) -> bool:
        """Whether it is a render that is left to run, and so is listed, and offered again after a crash."""
        return bool(self.command or (is_render(self.kind) and self.project and not self.urgent))

    def finished(self, state: str, message: str, level: int = logging.INFO) -> "Job":
        return self.replace(state=state, message=printable(message), level=level, progress=None, ended=time.time())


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
        if not self._orphans(jobs := self.saved()):
            return jobs
        with self.lock():  # a job is saved just before its worker is started
            orphans = self._orphans(jobs := self.saved())
            return [_orphaned(job) if job in orphans else job for job in jobs]

    def next_job(self) -> Job | None:
        """Return the job whose turn it is. The caller holds the lock."""
        return min((job for job in self._mark_orphans() if job.active), key=in_turn, default=None)

    def add(self, request: JobRequest, project: Path | None = None, seconds: float | None = None) -> Job:
        """Queue a job and return it. A duplicate is not added, and a preview or propagation replaces a waiting one."""
        content, kind = request.model_dump_json().encode(), request.task.kind
        own = KnownProcess(pid=os.getpid(), started=psutil.Process().create_time()) if kind == "command" else None
        title = request.task.title if isinstance(request.task, Command) else printable(project.name if project else "")
        with self.lock():
            jobs = self._mark_orphans()
            for job in (job for job in jobs if (job.project, job.kind) == (project, kind)):
                is_same = job.state != "done" and read_cached(self._request_file(job), bytes) == content
                if is_same and job.active and not own:
                    return job
                if (is_same and not job.active) or (kind in ("preview", "propagate") and job.state != "running"):
                    self._forget(job)
            for job in [job for job in self.saved() if job.ended][:-ENDED_TO_KEEP]:
                self._forget(job)
            job = Job(id=str(time.time_ns()), kind=kind, project=project, urgent=is_urgent(request.task))
            write_atomically(self._request_file(job), content)
            self.save(job := job.replace(title=title, command=own, seconds_left=seconds))
            self.start_worker()
            return job

    def resume(self, wanted: str) -> None:
        """Put an unfinished job back in the queue."""
        with self.lock():
            for job in (job for job in self._mark_orphans() if job.id == wanted and job.unfinished):
                if (request := self.request(job)) and isinstance(request.task, Command):  # which queues itself anew
                    _start([sys.executable, "-m", "sparkui.cli", *request.task.arguments], request.task.folder)
                else:
                    self.save(job.replace(state="waiting", message="", progress=None, ended=0))
                    self.start_worker()

    def cancel(self, wanted: str) -> None:
        """Cancel a job. A running job's worker is ended, which frees its memory, and a new one takes the rest."""
        with self.lock():
            for job in (
                job for job in self._mark_orphans() if job.id == wanted and job.state not in ("done", "failed")
            ):
                doer = job.command.find() if job.command else self.worker() if job.state == "running" else None
                if job.active and doer:
                    _stop(doer)
                self.save(job.finished("cancelled", "Cancelled. Finished work is kept."))
            self.start_worker()

    def saved(self) -> list[Job]:
        """Return the jobs as last saved, which may be out of date if their worker has died."""
        found = (load_json(file, Job) for file in sorted(self.folder.glob("[!.]*.job")))
        return [job for job in found if job]

    def save(self, job: Job) -> None:
        save_json(self.folder / f"{job.id}.job", job)

    def request(self, job: Job) -> JobRequest | None:
        return load_json(self._request_file(job), JobRequest)

    def worker(self) -> psutil.Process | None:
        known = load_json(self._worker_file, KnownProcess)
        return known.find() if known else None

    def is_served_by(self, token: str) -> bool:
        known = load_json(self._worker_file, KnownProcess)
        return bool(known and known.token == token)

    def retire_worker(self) -> None:
        remove(self._worker_file)

    def hand_over(self) -> None:
        """Retire the present worker, and start a new one if any job is left."""
        with self.lock():
            self.retire_worker()
            self.start_worker()

    def lock(self) -> FileLock:
        return FileLock(self.folder / ".lock")

    def start_worker(self) -> None:
        """Start a worker if the next job needs one. The caller holds the lock."""
        job = min((job for job in self.saved() if job.active), key=in_turn, default=None)
        if job and not job.command and not self.worker():
            token, here = secrets.token_hex(8), Path(__file__).parents[2]  # so that it runs this very code
            worker = _start(
                [sys.executable, "-m", "sparkui.jobs.worker", str(self.folder), token, str(os.getpid())], here
            )
            save_json(self._worker_file, KnownProcess(pid=worker.pid, started=worker.create_time(), token=token))

    def _orphans(self, jobs: list[Job]) -> list[Job]:
        """Return the active jobs that no process is doing or will come to. A command hands on to those behind it."""
        active, worker = [job for job in jobs if job.active], self.worker()
        commands = [job for job in active if job.command and job.command.find()]
        served = [job for job in active if not job.command and (worker or (commands and job.state == "waiting"))]
        return [job for job in active if job not in commands + served]

    def _mark_orphans(self) -> list[Job]:
        """Mark a dead process's jobs, so that the next worker does not take them up unasked. Return all jobs."""
        for job in self._orphans(self.saved()):
            self.save(_orphaned(job))
        return self.saved()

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


def in_turn(job: Job) -> tuple[bool, bool, str]:
    """The key that sorts active jobs in the order that they will be done."""
    return job.state != "running", not job.urgent, job.id


def queue_for(project: Project, kind: str) -> Queue:
    return Queue.of_renders() if is_render(kind) else Queue.beside(project.folder)


def _orphaned(job: Job) -> Job:
    """Return the state of a job whose worker has died. Only a long render is offered again."""
    if job.is_long:
        return job.replace(state="interrupted", message=INTERRUPTED)
    return job.replace(state="failed", message="It was interrupted. Start it again.", ended=int(job.id) / 1e9)


def _start(command: list[str], folder: Path | str) -> psutil.Popen:
    process = psutil.Popen(
        command, cwd=folder, env=os.environ | {"SPARKUI_HOME": str(home())}, stdin=subprocess.DEVNULL
    )
    Thread(target=process.communicate, daemon=True).start()  # collects the process when it ends
    return process


def _stop(worker: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        family = [worker, *worker.children(recursive=True)]
        worker.terminate()
        psutil.wait_procs([worker], timeout=SECONDS_TO_TIDY)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(family, timeout=SECONDS_TO_TIDY)
