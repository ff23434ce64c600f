"""Keyframes from a paid service, against a stand-in for it."""

import shutil

import cv2
import fal_client.client
import numpy as np
import pytest
from fal import KEY, picture_reply, queueing
from films import colorfulness, gray, pan, psnr, read_folder, save_folder
from skimage import data

from engines.upscalers import prompted
from sparkui import UserError, restore
from sparkui.common.progress import quiet
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import ExportKeyframes, Propagate, RestoreKeyframes, SendFrame
from sparkui.workbench.opening import open_path
from sparkui.workbench.snapshot import read_snapshot
from sparkui.workbench.working_picture import working_picture

TRUTH = pan(data.astronaut(), 5, scale=4)
# As image models do: another size, a little cropped and moved.
EDITED = cv2.resize(TRUTH[2, 2:-5, 7:-3], (1024, 680), interpolation=cv2.INTER_CUBIC)


@pytest.fixture
def fal(monkeypatch):
    with queueing(lambda _: picture_reply(EDITED)) as fal:
        monkeypatch.setattr(fal_client.client, "QUEUE_URL_FORMAT", f"{fal.address}/")
        monkeypatch.setenv("FAL_KEY", KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield fal


@pytest.fixture
def film(tmp_path):
    return save_folder(tmp_path / "film", gray(pan(data.astronaut(), 5)))


def send(film, **options):
    options = {"upscaler": "nano-banana", "keyframes": [2], "overwrite": True} | options
    return read_folder(restore(film, film.with_name("out"), **options))


def test_a_frame_comes_back_aligned_and_its_color_spreads(fal, film, home):
    result = send(film, upscaler_options={"task": "Colorize it.", "content": "An astronaut, 1995"})
    (request,) = fal.requests
    assert fal.stored == 0
    assert request["prompt"] == "Colorize it.\nThe frame shows: An astronaut, 1995"
    assert (request["resolution"], request["num_images"], request["sync_mode"]) == ("1K", 1, True)
    inside = np.s_[8:-8, 10:-8]
    assert psnr(result[2][inside], TRUTH[2][inside]) > 33 > 22 > psnr(cv2.resize(EDITED, (384, 256)), TRUTH[2])
    assert colorfulness(result[4]) > 0.8 * colorfulness(TRUTH[4])

    shutil.rmtree(home / "cache")
    send(film, upscaler_options={"task": "Colorize it.", "content": "An astronaut, 1995"}, guidance=0.5)
    assert len(fal.requests) == 1
    assert not any(KEY.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_nothing_is_sent_but_by_the_one_action(fal, film, tmp_path):
    with pytest.raises(UserError, match="paid for"):
        send(film, keyframes=None)
    project = open_path(film)
    project.edit_take("edit", lambda take: take.with_settings(upscaler="nano-banana").with_picks([0]))
    take = project.read().take
    for task in (RestoreKeyframes(take=take, times=[0]), Propagate(take=take), ExportKeyframes()):
        perform(project, task, quiet)
    restore(project.folder, tmp_path / "project", keyframes=[1, 3])
    assert fal.requests == []

    assert perform(project, SendFrame(take=take, frame=2), quiet).text == "Frame 2 has its new picture."
    assert colorfulness(working_picture(read_snapshot(project), 2)) > 30
    project.edit_take("edit", lambda take: take.with_settings(scale=2))
    perform(project, Propagate(take=project.read().take), quiet)
    assert len(fal.requests) == 1
    assert KEY not in project.file.read_text()


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (
            (422, {"detail": [{"loc": ["body"], "msg": "It was flagged.", "type": "content_policy_violation"}]}),
            "refused: It was flagged. Change the prompts",
        ),
        ((403, {"detail": "Exhausted balance."}), "Exhausted balance. Check your account"),
        ((200, {"images": [], "description": "I cannot do that."}), "no picture. It said: I cannot"),
        ((200, {}), "no picture"),
        ((200, {"images": [{"url": "data:image/png;base64,AAAA"}]}), "no picture"),
        (None, "no picture in 0.2 s"),
    ],
)
def test_a_failure_is_an_error_and_never_a_keyframe(answer, words, fal, film, monkeypatch):
    monkeypatch.setattr(prompted, "SECONDS_TO_WAIT", 0.2)
    fal.answer = lambda _: answer
    with pytest.raises(UserError, match=words):
        send(film)
    assert (len(fal.requests), fal.cancelled) == (1, answer is None)
    assert not film.with_name("out").exists()


@pytest.mark.parametrize(("key", "words"), [("", "Set FAL_KEY"), ("id:wrong", "Check FAL_KEY")])
def test_a_missing_or_wrong_key_is_named(key, words, fal, film, monkeypatch):
    monkeypatch.setenv("FAL_KEY", key)
    with pytest.raises(UserError, match=words):
        send(film)
    assert fal.requests == []


def test_a_lost_reply_is_never_paid_for_twice(fal, film):
    fal.loses_replies = True
    with pytest.raises(UserError, match="may have been charged"):
        send(film)
    assert len(fal.requests) == 1
