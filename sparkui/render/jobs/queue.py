"""Jobs: tasks that wait in a queue on disk, for its one worker process.

All that needs an engine or an upscaler goes in the one queue for renders, whatever its project. Each project has
another for its lighter work, and so have downloads. No page or server holds any of this, so any of them can watch or
cancel a job that another began.
"""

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

from sparkui.files import home, read_cached, remove, write_atomically
from sparkui.project.document import Reading
from sparkui.project.folder import Project
from sparkui.project.preparing import Preparing
from sparkui.project.records import Record
from sparkui.render.jobs.tasks import ProjectTask, Task, is_render, is_urgent
from sparkui.render.progress import Progress

SECONDS_TO_TIDY = 3  # that a cancelled worker gets before it is killed
ENDED_TO_KEEP = 20
INTERRUPTED = "Press Continue to go on from the work that was done."


class Order(Record):
    """A task, and how the source was read when the user asked for it."""

    task: Task
    download: str | None = None  # a model that the user agreed to download before the task
    reading: Reading = Reading()
    preparation: Preparing = Preparing()


class Job(Record):
    id: str  # they sort in the order that they came
    kind: str  # of its order's task, which is saved apart because it may be large
    project: Path | None = None
    urgent: bool = False  # someone is sitting and waiting for it, so it goes ahead of those that are not
    state: Literal["waiting", "running", "done", "failed", "cancelled", "interrupted"] = "waiting"
    progress: Progress | None = None
    seconds_left: float | None = None
    message: str = ""  # how it ended
    ended: float = 0

    @property
    def active(self) -> bool:
        return self.state in ("waiting", "running")

    @property
    def unfinished(self) -> bool:
        return not (self.active or self.state == "done")

    def ending(self, state: str, message: str) -> "Job":
        return self.but(state=state, message=message, progress=None, ended=time.time())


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
        """Of a project, or of the models."""
        return Queue(folder.resolve() / "cache/jobs")

    def jobs(self) -> list[Job]:
        """The oldest first."""
        jobs = self.saved()
        if not any(job.active for job in jobs) or self.worker():
            return jobs
        with self.lock():  # a job is saved just before its worker is started
            return self.saved() if self.worker() else [_left(job) for job in self.saved()]

    def add(self, order: Order, project: Path | None = None, seconds: float | None = None) -> Job:
        """One that is in the queue already is not added again, and a preview or a propagation replaces the last."""
        content, kind = order.model_dump_json().encode(), order.task.kind
        with self.lock():
            jobs = self._settled()
            for job in (job for job in jobs if (job.project, job.kind) == (project, kind)):
                is_same = job.state != "done" and read_cached(self._order_file(job), bytes) == content
                if is_same and job.active:
                    return job
                if is_same or (kind in ("preview", "propagate") and job.state != "running"):
                    self._forget(job)
            for job in [job for job in self.saved() if job.ended][:-ENDED_TO_KEEP]:
                self._forget(job)
            job = Job(id=str(time.time_ns()), kind=kind, project=project, urgent=is_urgent(order.task))
            write_atomically(self._order_file(job), content)
            self.save(job := job.but(seconds_left=seconds))
            self._wake()
            return job

    def go_on(self, wanted: str) -> None:
        """With a job that did not finish."""
        with self.lock():
            for job in (job for job in self._settled() if job.id == wanted and job.unfinished):
                self.save(job.but(state="waiting", message="", progress=None, ended=0))
                self._wake()

    def cancel(self, wanted: str) -> None:
        """A running job's worker is ended, which frees all of its memory. Another takes the rest of the queue."""
        with self.lock():
            for job in (job for job in self._settled() if job.id == wanted and job.state not in ("done", "failed")):
                if job.state == "running" and (worker := self.worker()):
                    _stop(worker)
                self.save(job.ending("cancelled", "Cancelled. Finished work is kept."))
            if any(job.active for job in self.saved()):
                self._wake()

    def saved(self) -> list[Job]:
        """As they were last written, which is not the truth if their worker has died."""
        found = (read_cached(file, Job.model_validate_json) for file in sorted(self.folder.glob("[!.]*.job")))
        return [job for job in found if job]

    def save(self, job: Job) -> None:
        write_atomically(self.folder / f"{job.id}.job", job.model_dump_json().encode())

    def order(self, job: Job) -> Order | None:
        return read_cached(self._order_file(job), Order.model_validate_json)

    def worker(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            if known := read_cached(self._worker_file, _Worker.model_validate_json):
                process = psutil.Process(known.pid)
                # Linux works out starting times from the clock, which drifts.
                if abs(process.create_time() - known.started) < 5 and process.status() != psutil.STATUS_ZOMBIE:
                    return process
        return None

    def is_served_by(self, token: str) -> bool:
        known = read_cached(self._worker_file, _Worker.model_validate_json)
        return bool(known and known.token == token)

    def retire_worker(self) -> None:
        remove(self._worker_file)

    def hand_over(self) -> None:
        """Retire the present worker, and start a new one if any job is left."""
        with self.lock():
            self.retire_worker()
            if any(job.active for job in self.saved()):
                self._wake()

    def lock(self) -> FileLock:
        return FileLock(self.folder / ".lock")

    def _settled(self) -> list[Job]:
        """What a dead worker left is marked so, or the next would take it up unasked."""
        for job in () if self.worker() else self.saved():
            if job.active:
                self.save(_left(job))
        return self.saved()

    def _wake(self) -> None:
        if self.worker():
            return
        token = secrets.token_hex(8)
        worker = psutil.Popen(
            [sys.executable, "-m", "sparkui.render.jobs.worker", str(self.folder), token, str(os.getpid())],
            cwd=Path(__file__).parents[3],  # so that it runs this very code, installed or not
            # Threads that spin while they wait take the cores from the page, and from the writing of frames.
            env={"OMP_WAIT_POLICY": "PASSIVE"} | os.environ | {"SPARKUI_HOME": str(home())},
            stdin=subprocess.DEVNULL,
        )
        Thread(target=worker.communicate, daemon=True).start()  # collects the process when it ends
        known = _Worker(pid=worker.pid, started=worker.create_time(), token=token)
        write_atomically(self._worker_file, known.model_dump_json().encode())

    def _forget(self, job: Job) -> None:
        for file in self.folder.glob(f"{job.id}.*"):
            remove(file)

    def _order_file(self, job: Job) -> Path:
        return self.folder / f"{job.id}.order"

    @property
    def _worker_file(self) -> Path:
        return self.folder / "worker"


def submit(project: Project, task: ProjectTask, seconds: float | None = None, download: str | None = None) -> Job:
    """`seconds` is how long it is expected to take. `download` names a model to fetch first."""
    document = project.read()
    order = Order(task=task, download=download, reading=document.reading, preparation=document.preparation)
    return queue_for(project, task.kind).add(order, project.folder.resolve(), seconds)


def wait_for(queue: Queue, job: Job) -> Job:
    """The job as it stands once it is no longer active."""
    while job.active:
        time.sleep(0.1)
        job = next((each for each in queue.jobs() if each.id == job.id), job.ending("cancelled", ""))
    return job


def jobs_of(project: Project) -> list[Job]:
    """The one that matters most comes first: a running one, then one that waits, and then the last to have ended."""
    renders = [job for job in Queue.of_renders().jobs() if job.project == project.folder.resolve()]
    jobs = renders + Queue.beside(project.folder).jobs()
    return sorted(
        jobs, key=lambda job: (job.state != "running", not job.active, job.state != "interrupted", -job.ended)
    )


def queue_for(project: Project, kind: str) -> Queue:
    return Queue.of_renders() if is_render(kind) else Queue.beside(project.folder)


def _left(job: Job) -> Job:
    """Only a long render is worth offering again."""
    if not job.active:
        return job
    if is_render(job.kind) and job.project and not job.urgent:
        return job.but(state="interrupted", message=INTERRUPTED)
    return job.but(state="failed", message="It was interrupted. Start it again.", ended=int(job.id) / 1e9)


def _stop(worker: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        family = [worker, *worker.children(recursive=True)]
        worker.terminate()
        psutil.wait_procs([worker], timeout=SECONDS_TO_TIDY)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(family, timeout=SECONDS_TO_TIDY)
