import pytest
from films import numbered_frames, save_video

from sparkui.render.opening import open_path


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARKUI_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def video(tmp_path):
    """Twelve numbered frames of one shot, with sound."""
    return save_video(tmp_path / "film.mp4", numbered_frames(12), sound="aac")


@pytest.fixture
def project(video):
    return open_path(video)
