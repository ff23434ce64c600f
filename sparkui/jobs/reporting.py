"""Keep a running job's progress and time left in its queue."""

import time

from sparkui.common.progress import Progress, Report
from sparkui.jobs.queue import Job, Queue

SECONDS_BETWEEN_SAVES = 0.25
TELLING_SHARE, TELLING_SECONDS = 0.08, 30  # before either, the pace is mostly that of loading


class Preempted(BaseException):
    """An urgent job is waiting. The running one goes back into the queue, and later goes on from the cache."""


def saving_progress(queue: Queue, job: Job) -> Report:
    began, begun_at, saved = 0.0, 0, 0.0
    last: Progress | None = None
    due = time.monotonic() + (job.seconds_left or 0)  # as it was estimated, until the render has a better figure

    def report(progress: Progress) -> None:
        nonlocal began, begun_at, saved, last, due
        now = time.monotonic()
        if not last or last.stage != progress.stage or progress.done < last.done:
            began, begun_at = now, progress.done
        done, spent = progress.done - begun_at, now - began
        is_telling = done and (done >= TELLING_SHARE * progress.total or spent >= TELLING_SECONDS)
        left = spent / done * (progress.total - progress.done) if is_telling else None
        if progress.seconds_left is not None:
            left, due = progress.seconds_left, now
        elif due > now:  # later stages are still to come
            left = max(left or 0, due - now)
        stalled, last = last and last.done == progress.done, progress  # what follows may be a long silence
        if stalled or not progress.done or now - saved > SECONDS_BETWEEN_SAVES:
            queue.save(job.replace(progress=progress, seconds_left=left))
            saved = now
            may_yield = job.project and not job.urgent and progress.resumable
            if may_yield and any(other.urgent and other.active for other in queue.saved()):
                raise Preempted

    return report
