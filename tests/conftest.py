import os
from contextlib import suppress

import psutil
import pytest
from films import numbered_frames, save_video

from sparkui.workbench.opening import open_path


def pytest_configure():
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # each core has a process of tests already


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARKUI_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("FAL_KEY", raising=False)
    yield tmp_path / "home"
    for child in psutil.Process().children(recursive=True):  # workers stay for more jobs
        with suppress(psutil.NoSuchProcess):
            if "sparkui.jobs.worker" in child.cmdline():
                child.kill()


@pytest.fixture
def video(tmp_path):
    """Twelve numbered frames of one shot, with sound."""
    return save_video(tmp_path / "film.mp4", numbered_frames(12), sound="aac")


@pytest.fixture
def project(video):
    return open_path(video)
