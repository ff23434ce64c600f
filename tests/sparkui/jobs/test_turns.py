"""Commands and the app's jobs in one queue."""

import logging
import subprocess
import sys
import time

from films import read_video
from serving import wait_for

from sparkui.common.progress import Progress, quiet
from sparkui.jobs.queue import Job, Queue, submit
from sparkui.jobs.reporting import saving_progress
from sparkui.jobs.tasks import Propagate
from sparkui.jobs.turns import turn_of_command
from sparkui.web.panels.queue import _row


def command(video, output):
    arguments = ["restore", video, "-o", output, "--engine=bypass"]
    return subprocess.Popen([sys.executable, "-m", "sparkui.cli", *arguments], stderr=subprocess.PIPE, text=True)


def states():
    return [job.state for job in Queue.of_renders().jobs()]


def test_the_app_and_another_command_wait_for_a_command_and_go_in_order(project, video, tmp_path):
    with turn_of_command(video, quiet) as report:
        job = submit(project, Propagate(take=project.read().take.with_settings(engine="bypass")))
        second = command(video, tmp_path / "out.mp4")
        assert any("Waiting for a render of film.mp4" in line for line in second.stderr)
        report(Progress("Rendering", 0, 12))
        assert states() == ["running", "waiting", "waiting"]
        assert Queue.of_renders().jobs()[0].progress.total == 12
        assert not Queue.of_renders().worker()
    assert wait_for(project, job).state == "done"
    second.communicate()
    assert len(read_video(tmp_path / "out.mp4")) == 12
    assert (ends := [job.ended for job in Queue.of_renders().jobs()]) == sorted(ends)
    assert not Queue.of_renders().worker()  # which would have stayed, with its engine loaded


def test_a_killed_command_holds_up_nothing_and_is_named_by_the_next(video, tmp_path, caplog):
    with turn_of_command(video, quiet):
        killed = command(video, tmp_path / "out.mp4")
        assert any("Waiting" in line for line in killed.stderr)
        killed.kill()
        killed.communicate()
    with caplog.at_level(logging.INFO, "sparkui"), turn_of_command(video, quiet):
        assert states() == ["done", "interrupted", "running"]
    assert "left unfinished" in caplog.text
    assert "out.mp4 --engine=bypass" in caplog.text
    command(video, tmp_path / "out.mp4").communicate()
    assert states() == ["done"] * 3


def test_a_waiting_command_can_be_cancelled_from_the_app(video, tmp_path):
    with turn_of_command(video, quiet):
        waiting = command(video, tmp_path / "out.mp4")
        assert any("Waiting" in line for line in waiting.stderr)
        Queue.of_renders().cancel(Queue.of_renders().jobs()[1].id)
        waiting.communicate(timeout=120)
        assert states() == ["running", "cancelled"]
    assert not (tmp_path / "out.mp4").exists()


def test_time_left_counts_later_stages_and_the_jobs_ahead(project):
    queue, job = Queue.of_renders(), Job(id=str(time.time_ns()), kind="export", title="a", seconds_left=600)
    report = saving_progress(queue, job)
    report(Progress("Upscaling keyframes", 0, 4))
    assert 590 < queue.saved()[0].seconds_left <= 600
    report(Progress("Rendering", 0, 100, seconds_left=120))
    assert _row(job, [queue.saved()[0], job])["detail"] == "Waiting · starts in about 12 min · takes about 10 min"
    assert _row(job, [job, job.replace(seconds_left=None)])["detail"].startswith("Waiting · starts in over 10 min")
