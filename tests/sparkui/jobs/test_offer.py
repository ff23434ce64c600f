"""The offer of Real-ESRGAN, and what follows from each answer."""

import json

import numpy as np
import pytest
from films import colorfulness, gray, pan, psnr, read_folder, save_folder
from makers import PATH, REAL_FILE, publishing_real_esrgan
from serving import wait_for
from skimage import data
from typer.testing import CliRunner

from engines.upscalers import files
from sparkui import restore
from sparkui.cli import cli
from sparkui.common.progress import quiet
from sparkui.jobs.offer import accept_offer, decline_offer, drop_held_task, is_holding, submit_or_hold
from sparkui.jobs.perform import perform
from sparkui.jobs.queue import jobs_of
from sparkui.jobs.tasks import Export, ExportKeyframes, Pick, Propagate, RestoreKeyframes
from sparkui.models.upscalers import resolve_upscaler
from sparkui.workbench.snapshot import read_snapshot

real = pytest.mark.skipif(not REAL_FILE, reason="REAL_ESRGAN does not name a file of the real weights")


@pytest.fixture(autouse=True)
def makers(tmp_path, monkeypatch):
    with publishing_real_esrgan(tmp_path, monkeypatch) as host:
        yield host


@pytest.fixture
def picked(project):
    project.edit_take(
        "edit", lambda take: take.with_settings(scale=2).with_picks([0, read_snapshot(project).film.time(8)])
    )
    return project


def ask(project, make_task):
    submit_or_hold(read_snapshot(project), make_task(project.read().take), None)


def propagating(take):
    return Propagate(take=take)


def upscalers_of(project):
    return {keyframe.spec and keyframe.spec.upscaler for keyframe in project.read().take.keyframes.values()}


@pytest.mark.parametrize(
    "make_task",
    [
        propagating,
        lambda take: RestoreKeyframes(take=take, times=[0]),
        lambda take: Export(take=take, format=".mp4 h264"),
        lambda _: ExportKeyframes(),
    ],
)
def test_whatever_makes_keyframes_waits_for_an_answer(make_task, picked, makers):
    ask(picked, make_task)
    assert is_holding(picked)
    drop_held_task(picked)
    assert (is_holding(picked), jobs_of(picked), makers.fetched) == (False, [], [])


@pytest.mark.parametrize("settings", [{"guidance": 0}, {"upscaler": "bundled"}, {"engine": "bypass"}])
def test_nothing_is_offered_where_it_would_not_be_used(settings, picked):
    picked.edit_take("edit", lambda take: take.with_settings(**settings))
    ask(picked, propagating)
    ask(picked, lambda _: Pick(rule="auto"))
    assert (is_holding(picked), len(jobs_of(picked))) == (False, 2)


def test_accepting_downloads_it_and_does_what_was_asked_with_one_look(picked, makers):
    perform(picked, RestoreKeyframes(take=picked.read().take, times=[0]), quiet)
    ask(picked, lambda take: Export(take=take, format=".mp4 h264"))
    accept_offer(picked)
    assert wait_for(picked, jobs_of(picked)[0]).message == "Exported film-lite-x2.mp4."
    assert (upscalers_of(picked), makers.fetched) == ({"realesrgan"}, [(PATH, 0)])
    record = json.loads((picked.exports / "film-lite-x2.mp4.sparkui.json").read_bytes())
    assert record["weights"].keys() == {"lite", "realesrgan"}


def test_a_failed_download_puts_nothing_in_its_place_and_the_offer_stays(picked, makers):
    makers.files.clear()
    ask(picked, propagating)
    accept_offer(picked)
    job = wait_for(picked, jobs_of(picked)[0])
    assert (job.state, upscalers_of(picked)) == ("failed", {None})
    assert "save it as" in job.message
    ask(picked, propagating)
    assert is_holding(picked)


def test_declining_does_what_was_asked_and_is_remembered(picked, makers, video, tmp_path, caplog):
    ask(picked, propagating)
    decline_offer(picked)
    assert wait_for(picked, jobs_of(picked)[0]).state == "done"
    ask(picked, lambda take: RestoreKeyframes(take=take, times=list(take.keyframes)))
    assert wait_for(picked, jobs_of(picked)[0]).state == "done"
    with caplog.at_level("INFO"):
        restore(video, tmp_path / "out.mp4", scale=1)
    assert (is_holding(picked), upscalers_of(picked), makers.fetched) == (False, {"bundled"}, [])
    assert "models get" not in caplog.text


def test_the_command_line_names_the_command_and_downloads_nothing(video, tmp_path, makers, caplog):
    with caplog.at_level("INFO"):
        restore(video, tmp_path / "out.mp4", scale=1)
    assert all(words in caplog.text for words in ("67 MB", "BSD-3-Clause", " models get realesrgan"))
    assert makers.fetched == []


def models(*arguments):
    return CliRunner().invoke(cli, ["models", *arguments], catch_exceptions=False).stdout


@real
def test_the_real_weights_pass_their_check():
    models("get", "realesrgan")
    assert "Real-ESRGAN works" in models("check", "realesrgan")


@real
@pytest.mark.parametrize("scale", [1, 2, 3, 4])
def test_the_real_weights_give_the_scene_at_every_scale_and_keep_it_gray(scale, tmp_path):
    models("get", "realesrgan")
    film = save_folder(tmp_path / "film", gray(pan(data.astronaut(), 3)))
    result = read_folder(restore(film, tmp_path / "out", scale=scale, keyframes=[1]))
    assert psnr(result, gray(pan(data.astronaut(), 3, scale))) > 22
    assert colorfulness(result) == 0


@real
def test_the_real_weights_leave_no_seam_between_tiles(monkeypatch):
    models("get", "realesrgan")
    picture, upscale = data.astronaut()[:96, 100:260] / np.float32(255), resolve_upscaler("realesrgan", {}).upscale
    whole = upscale(picture, 4)
    monkeypatch.setattr(files, "TILE", 96)
    assert psnr(255 * upscale(picture, 4), 255 * whole) > 38
