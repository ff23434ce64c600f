"""The process that does a queue's jobs: `python -m sparkui.render.jobs.worker FOLDER TOKEN SERVER_PID`.

It stays for a while after each, with its engine loaded, so that the next preview starts at once.
"""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import psutil

from engines.errors import UserError, describe, printable
from engines.hardware import explaining_out_of_memory
from sparkui.project.folder import Project
from sparkui.render.cluster import RAY, renderer_for
from sparkui.render.jobs.performing import perform, perform_on_model
from sparkui.render.jobs.queue import Job, Queue
from sparkui.render.jobs.tasks import ModelTask, is_render
from sparkui.render.jobs.upscaling import RESTORING
from sparkui.render.progress import Progress, Report
from sparkui.render.renderer import Renderer

SECONDS_BETWEEN_SAVES = 0.25
SECONDS_TO_STAY = 120
SECONDS_BETWEEN_LOOKS = 0.05
TELLING_SHARE, TELLING_SECONDS = 0.08, 30  # before either, the pace is mostly that of loading
RESUMABLE = (RESTORING, "Rendering", "Encoding")  # the stages that lose little by making way


class MakeWay(BaseException):
    """An urgent job is waiting. The running one goes back into the queue, and later goes on from the cache."""


def serve(queue: Queue, token: str, server: int, renderer: Callable[[], Renderer]) -> None:
    """Do the queue's jobs. Once there are none, stop after a while, or at once if the `server` process has ended."""
    idle_since, is_fresh = time.monotonic(), True
    while queue.folder.exists():  # the lock would make it again
        with queue.lock():  # whoever starts a worker holds this until that is noted
            if not queue.is_served_by(token):
                return
            if job := min((job for job in queue.saved() if job.active), key=lambda job: not job.urgent, default=None):
                queue.save(job := job.but(state="running"))
            elif time.monotonic() - idle_since > SECONDS_TO_STAY or not psutil.pid_exists(server):
                queue.retire_worker()
                return
        if not job:
            _wait_for_news(queue)
            continue
        # A trial measures the GPU's memory and fills it, so it gets a process of its own that ends with it.
        is_alone = job.kind == "trial"
        try:
            if is_fresh or not is_alone:
                queue.save(_work(queue, job, renderer))
        except Exception as error:
            message = f"SparkUI failed with {error!r}. Finished work is kept, and the terminal has the details."
            queue.save(job.ending("failed", message))
            queue.hand_over()  # this process may be unfit for more, as after an error in CUDA
            raise
        if is_alone:
            queue.hand_over()
            return
        idle_since, is_fresh = time.monotonic(), False


def _wait_for_news(queue: Queue) -> None:
    """A new job changes the folder. It waits a second at most, since a change within one tick can be missed."""
    began = time.monotonic()
    with suppress(FileNotFoundError):
        seen = queue.folder.stat().st_mtime_ns
        while seen == queue.folder.stat().st_mtime_ns and time.monotonic() - began < 1:
            time.sleep(SECONDS_BETWEEN_LOOKS)


def _work(queue: Queue, job: Job, renderer: Callable[[], Renderer]) -> Job:
    """Returns the job as it stands afterwards."""
    order, report = queue.order(job), _saving_progress(queue, job)
    try:
        if not order:
            raise UserError("What was asked for has been lost from the disk. Ask for it again.")
        if isinstance(order.task, ModelTask):
            return job.ending("done", perform_on_model(order.task, report))
        assert job.project
        used = renderer() if is_render(job.kind) else None
        with explaining_out_of_memory():
            return job.ending("done", printable(perform(Project(job.project), order.task, report, used, order)))
    except MakeWay:
        return next(each for each in queue.saved() if each.id == job.id).but(state="waiting")
    except (UserError, OSError) as error:
        return job.ending("failed", describe(error))


def _saving_progress(queue: Queue, job: Job) -> Report:
    began, begun_at, saved = 0.0, 0, 0.0
    last: Progress | None = None

    def report(progress: Progress) -> None:
        nonlocal began, begun_at, saved, last
        now = time.monotonic()
        if not last or last.stage != progress.stage or progress.done < last.done:
            began, begun_at = now, progress.done
        done, spent = progress.done - begun_at, now - began
        is_telling = done and (done >= TELLING_SHARE * progress.total or spent >= TELLING_SECONDS)
        left = spent / done * (progress.total - progress.done) if is_telling else None
        stalled, last = last and last.done == progress.done, progress  # what follows may be a long silence
        if stalled or not progress.done or now - saved > SECONDS_BETWEEN_SAVES:
            queue.save(job.but(progress=progress, seconds_left=left))
            saved = now
            may_yield = job.project and not job.urgent and progress.stage in RESUMABLE
            if may_yield and any(other.urgent and other.active for other in queue.saved()):
                raise MakeWay

    return report


if __name__ == "__main__":
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit())  # unwinding removes whatever is half written
    with ExitStack() as stack:
        folder, token, server = sys.argv[1:]
        renderer = cache(lambda: stack.enter_context(renderer_for(os.environ.get(RAY))))
        serve(Queue(Path(folder)), token, int(server), renderer)
