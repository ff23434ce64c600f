"""The process that does a queue's jobs: `python -m sparkui.jobs.worker FOLDER TOKEN SERVER_PID`.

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

from engines.errors import UserError, describe
from engines.runtime.hardware import memory_errors_for_user
from sparkui.common.memory import return_large_blocks
from sparkui.jobs.perform import perform, perform_on_model
from sparkui.jobs.queue import Job, Queue
from sparkui.jobs.reporting import Preempted, saving_progress
from sparkui.jobs.tasks import Command, ModelTask, is_render
from sparkui.project.folder import Project
from sparkui.render.cluster import RAY, renderer_for
from sparkui.render.renderer import Renderer

SECONDS_TO_STAY = 120
SECONDS_BETWEEN_LOOKS = 0.05


def serve(queue: Queue, token: str, server: int, renderer: Callable[[], Renderer]) -> None:
    """Do the queue's jobs. Once there are none, stop after a while, or at once if the `server` process has ended."""
    idle_since, is_fresh = time.monotonic(), True
    while queue.folder.exists():  # the lock would make it again
        with queue.lock():  # whoever starts a worker holds this until that is noted
            if not queue.is_served_by(token):
                return
            if (job := queue.next_job()) and not job.command:
                queue.save(job := job.replace(state="running"))
            elif job or time.monotonic() - idle_since > SECONDS_TO_STAY or not psutil.pid_exists(server):
                # A command whose turn it is needs the memory that this process holds.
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
            queue.save(job.finished("failed", message))
            queue.hand_over()  # this process may be unfit for more, as after an error in CUDA
            raise
        if is_alone:
            queue.hand_over()
            return
        idle_since, is_fresh = time.monotonic(), False


def _wait_for_news(queue: Queue) -> None:
    """Wait until the queue's folder changes, or a second at most, since a change within one clock tick is missed."""
    began = time.monotonic()
    with suppress(FileNotFoundError):
        seen = queue.folder.stat().st_mtime_ns
        while seen == queue.folder.stat().st_mtime_ns and time.monotonic() - began < 1:
            time.sleep(SECONDS_BETWEEN_LOOKS)


def _work(queue: Queue, job: Job, renderer: Callable[[], Renderer]) -> Job:
    """Do the job, and return it in its new state."""
    request, report = queue.request(job), saving_progress(queue, job)
    try:
        if not request:
            raise UserError("The job's file is missing or damaged. Start the job again.")
        if isinstance(request.task, ModelTask):
            return job.finished("done", perform_on_model(request.task, report))
        assert job.project
        assert not isinstance(request.task, Command)
        used = renderer() if is_render(job.kind) else None
        with memory_errors_for_user():
            outcome = perform(Project(job.project), request.task, report, used, request)
        return job.finished("done", outcome.text, outcome.level)
    except Preempted:
        return next(each for each in queue.saved() if each.id == job.id).replace(state="waiting")
    except (UserError, OSError) as error:
        return job.finished("failed", describe(error))


if __name__ == "__main__":
    return_large_blocks()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit())  # unwinding removes whatever is half written
    with ExitStack() as stack:
        folder, token, server = sys.argv[1:]
        renderer = cache(lambda: stack.enter_context(renderer_for(os.environ.get(RAY))))
        serve(Queue(Path(folder)), token, int(server), renderer)
