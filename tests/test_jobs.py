import time
from zipfile import ZipFile

import psutil
import pytest

from sparkui import UserError
from sparkui.render.jobs import cancel, current_job, submit
from sparkui.render.opening import open_sample
from sparkui.render.performing import perform
from sparkui.render.progress import quiet
from sparkui.render.tasks import Export, Pick, Propagate


def wait_for(project, condition=lambda job: not job.running):
    for _ in range(2400):
        if condition(job := current_job(project.folder)):
            return job
        time.sleep(0.05)
    pytest.fail(f"The job is still {job}")


def test_a_job_does_the_take_that_it_was_given(project):
    take = project.read().take.with_settings(scale=1).with_picks([0])
    project.edit_take("edit", lambda _: take)
    submit(project.folder, Propagate(take=take))
    project.edit_take("edit", lambda take: take.with_settings(guidance=2))
    assert wait_for(project).message == "Rendered 12 frames with Lite."
    document = project.read()
    assert (document.propagated.settings.guidance, document.take.settings.guidance) == (1, 2)
    assert document.take.waiting() == []


def test_a_cancelled_job_stops_and_leaves_nothing_half_written():
    project = open_sample()
    submit(project.folder, Export(take=project.read().take, format=".mp4 h264"))
    with pytest.raises(UserError, match="job is running"):
        submit(project.folder, Pick(rule="auto"))
    job = wait_for(project, lambda job: job.seconds_left and job.progress.stage == "Rendering")
    cancel(project.folder)
    assert current_job(project.folder).state == "cancelled"
    assert not psutil.pid_exists(job.pid)
    assert not list(project.folder.rglob(".partial*"))
    assert project.list_exports() == []


def test_a_killed_worker_is_noticed_and_blocks_nothing(project):
    submit(project.folder, Propagate(take=project.read().take))
    psutil.Process(current_job(project.folder).pid).kill()
    assert "interrupted" in wait_for(project).message
    submit(project.folder, Pick(rule="every:6"))
    assert wait_for(project).message == "Picked 2 keyframes in 1 shot."


def test_a_worker_takes_the_next_job_and_leaves_when_another_project_has_one(project):
    submit(project.folder, Pick(rule="every:6"))
    first = wait_for(project)
    submit(project.folder, Pick(rule="every:3"))
    assert (wait_for(project).pid, len(project.read().take.keyframes)) == (first.pid, 4)
    submit(open_sample().folder, Pick(rule="none"))
    assert wait_for(project, lambda job: not job.waiting).state == "done"
    submit(project.folder, Pick(rule="every:2"))
    assert wait_for(project).pid != first.pid


def test_a_failed_job_gives_the_remedy(project):
    submit(project.folder, Propagate(take=project.read().take.with_settings(engine="sparkvsr")))
    job = wait_for(project)
    assert job.state == "failed"
    assert "models get sparkvsr" in job.message


def test_an_export_never_replaces_an_earlier_one(project):
    for format in (".zip png", ".mkv ffv1", ".mkv ffv1"):
        perform(project, Export(take=project.read().take.with_settings(scale=1), format=format), quiet)
    names = {file.name for file in project.exports.iterdir()}
    films = {"film-restored.zip", "film-restored.mkv", "film-restored-2.mkv"}
    assert names == films | {f"{name}.sparkui.json" for name in films}
    assert ZipFile(project.exports / "film-restored.zip").namelist() == [f"{n:06}.png" for n in range(12)]
