"""Give a command its turn in the queue for renders, so that it never shares a card with another render."""

import json
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engines.errors import UserError, describe, printable
from sparkui.common.notices import log
from sparkui.common.progress import Progress, Report
from sparkui.common.shell import sparkui_command
from sparkui.jobs.queue import Job, JobRequest, Queue
from sparkui.jobs.reporting import saving_progress
from sparkui.jobs.tasks import Command

SECONDS_BETWEEN_LOOKS = 0.2


@contextmanager
def turn_of_command(film: Path, report: Report) -> Iterator[Report]:
    """Wait until this process may render. Yields a reporter that also shows its progress in the app."""
    queue, line = Queue.of_renders(), json.dumps([str(Path.cwd()), *sys.argv[1:]])
    job = queue.add(JobRequest(task=Command(title=printable(film.name), line=line)))
    ending = ("cancelled", "It was stopped. Finished work is kept.", logging.INFO)
    try:
        _offer_interrupted(queue)
        saving = saving_progress(queue, job := _wait_for_turn(queue, job))

        def both(progress: Progress) -> None:
            report(progress)
            saving(progress)

        yield both
        ending = ("done", "It has been written.", logging.INFO)
    except (UserError, OSError) as error:
        ending = ("failed", describe(error), logging.ERROR)
        raise
    finally:
        with suppress(OSError), queue.lock():  # on a full disk, it will be found interrupted
            queue.save(job.finished(*ending))
            queue.start_worker()


def _wait_for_turn(queue: Queue, job: Job) -> Job:
    awaited = job.id
    while True:
        with queue.lock():
            first = queue.next_job() or job
            if first.id == job.id and not queue.worker():  # an idle worker leaves once it sees whose turn it is
                queue.save(job := job.replace(state="running"))
                return job
            queue.start_worker()
        if first.id not in (awaited, job.id):
            log.info(f"Waiting for {first.description}, so that the two do not share the memory.")
        awaited = first.id
        time.sleep(SECONDS_BETWEEN_LOOKS)


def _offer_interrupted(queue: Queue) -> None:
    for job in (job for job in queue.jobs() if job.state == "interrupted"):
        remedy = "start the app and press Continue"
        if (request := queue.request(job)) and isinstance(task := request.task, Command):
            remedy = f"run this in {task.folder}: {sparkui_command(*task.arguments)}"
        log.info(printable(f"A render of {job.title} was left unfinished. To go on with it, {remedy}"))
