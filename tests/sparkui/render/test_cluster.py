"""Rendering through a real Ray cluster, on this machine's loopback."""

import shutil

import numpy as np
import psutil
import pytest
from films import numbered_frames, read_video, save_video

from sparkui import UserError, restore


def workers():
    return [each for each in psutil.Process().children(recursive=True) if each.name().startswith("ray::Worker")]


def test_two_workers_give_the_same_frames_as_none_even_if_one_is_killed(home, tmp_path):
    film, killed, listening = save_video(tmp_path / "film.mp4", numbered_frames(60)), [], set()
    options = {"scale": 2, "keyframes": "every:4"}
    alone = read_video(restore(film, tmp_path / "alone.mkv", **options))
    shutil.rmtree(home)

    def killing(progress):
        if progress.stage == "Rendering" and progress.done > progress.total / 2 and not killed:
            for process in psutil.Process().children(recursive=True):
                listening.update(each.laddr.ip for each in process.net_connections() if each.status == "LISTEN")
            killed.extend(workers())
            killed[0].kill()

    together = read_video(restore(film, tmp_path / "together.mkv", ray="local:2", progress=killing, **options))
    assert len(killed) == 2
    assert np.array_equal(together, alone)
    assert listening <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


@pytest.mark.parametrize("address", ["local:0", "local:two", "somewhere"])
def test_a_bad_address_is_refused_before_any_work(address, video, tmp_path):
    with pytest.raises(UserError, match="--ray cannot be"):
        restore(video, tmp_path / "out.mp4", ray=address)
