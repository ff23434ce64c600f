"""The queues and their workers."""

import sys
from zipfile import ZipFile

import psutil
import pytest
from films import numbered_frames, read_video, save_video
from serving import wait_for

from sparkui.common.progress import quiet
from sparkui.jobs.perform import perform
from sparkui.jobs.queue import JobRequest, Queue, jobs_of, queue_for, submit
from sparkui.jobs.tasks import Analyze, Export, Pick, Propagate, RenderPreview, TryModel
from sparkui.workbench.opening import open_path


def is_rendering(job):
    return job.progress and job.progress.stage == "Rendering" and job.progress.done


def exporting(project, **settings):
    return submit(project, Export(take=project.read().take.with_settings(**settings), format=".mp4 h264"))


@pytest.fixture
def long(tmp_path):
    return open_path(save_video(tmp_path / "long.mp4", numbered_frames(200)))


def test_queued_jobs_do_what_they_were_given_and_a_failure_stops_no_other(project, long):
    failing = exporting(long, engine="sparkvsr")
    take = project.read().take.with_settings(scale=1).with_picks([0])
    project.edit_take("edit", lambda _: take)
    first, second = submit(project, Propagate(take=take)), exporting(project, scale=2)
    assert exporting(project, scale=2).id == second.id
    worker = Queue.of_renders().worker()
    project.edit_take("edit", lambda take: take.with_settings(guidance=2))
    project.edit("edit", lambda each: each.with_preparation(each.preparation.with_value("crop", (0, 0, 32, 32))))
    assert "models get sparkvsr" in wait_for(long, failing).message
    assert wait_for(project, first).message == "Propagated through 12 frames with Lite."
    assert wait_for(project, second).state == "done"
    assert read_video(project.exports / "film-lite-x2.mp4").shape == (12, 128, 192, 3)
    assert (project.read().propagated.settings.guidance, project.read().take.settings.guidance) == (1, 2)
    assert Queue.of_renders().worker() == worker


def test_a_preview_and_light_work_go_ahead_of_a_long_render_and_cancelling_frees_the_rest(project, long):
    render = wait_for(long, exporting(long), is_rendering)
    later, worker = exporting(project, scale=1), Queue.of_renders().worker()
    preview = submit(project, RenderPreview(take=project.read().take, frames=(0, 3), box=None, guidances=(1,)))
    assert wait_for(project, preview).state == "done"
    assert wait_for(long, render, lambda job: job.state == "running")
    assert wait_for(project, later, bool).state == "waiting"

    queue_for(long, render.kind).cancel(render.id)
    assert wait_for(long, render).state == "cancelled"
    assert not psutil.pid_exists(worker.pid)
    assert not list(long.folder.rglob(".partial*"))
    assert long.list_exports() == []
    assert wait_for(project, submit(project, Pick(rule="every:6"))).message == "Picked 2 keyframes in 1 shot."
    assert wait_for(project, later).state == "done"
    queue_for(long, render.kind).resume(render.id)
    assert not wait_for(long, render, bool).ended  # or the app would offer no Cancel


def test_a_dead_workers_renders_wait_to_be_continued(project):
    job = exporting(project, scale=1)
    Queue.of_renders().worker().kill()
    assert wait_for(project, job).state == "interrupted"
    other = submit(project, Propagate(take=project.read().take.with_settings(engine="bypass")))
    assert (wait_for(project, other).state, jobs_of(project)[0].state) == ("done", "interrupted")
    queue_for(project, job.kind).resume(job.id)
    assert wait_for(project, job).message == "Exported film-lite-x1.mp4."


def test_an_export_never_replaces_an_earlier_one(project):
    for format in (".zip png", ".mkv ffv1", ".mkv ffv1"):
        perform(project, Export(take=project.read().take.with_settings(scale=1), format=format), quiet)
    names = {file.name for file in project.exports.iterdir()}
    films = {"film-lite-x1-png.zip", "film-lite-x1.mkv", "film-lite-x1-2.mkv"}
    assert names == films | {f"{name}.sparkui.json" for name in films}
    assert ZipFile(project.exports / "film-lite-x1-png.zip").namelist() == [f"{n:06}.png" for n in range(12)]


def test_a_film_counts_as_analyzed_only_once_it_has_its_keyframes(project):
    seen = set()

    def look(_):
        seen.add((project.read().analyzed, bool(project.read().take.keyframes)))

    perform(project, Analyze(), look)
    assert seen == {(False, False), (True, True)}


@pytest.mark.skipif(sys.platform == "win32", reason="there, every test's Python is such a launcher")
def test_a_worker_that_a_launcher_starts_does_its_jobs(project, tmp_path, monkeypatch):
    (launcher := tmp_path / "python").write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    assert wait_for(project, submit(project, Pick(rule="every:6"))).state == "done"


def test_trying_a_model_waits_for_a_render_and_has_a_process_that_ends_with_it(project):
    queue, render = Queue.of_renders(), exporting(project, scale=1)
    renderer = queue.worker()
    queue.add(JobRequest(task=TryModel(action="fit", model="lite")))
    renderer.wait(120)
    assert wait_for(project, render).state == "done"
    if trier := queue.worker():
        trier.wait(120)
    assert [job.message for job in queue.jobs()] == ["Exported film-lite-x1.mp4.", "Lite runs on any CPU."]
    assert queue.worker() is None
