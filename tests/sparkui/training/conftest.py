import shutil

import pytest
from films import pan, save_video
from real_weights import perceptual_weights
from skimage import data

from engines.perception import PERCEPTUAL
from sparkui.models.weights import adopt_weights


@pytest.fixture(scope="session")
def good(tmp_path_factory):
    """A sharp pan of 384×256."""
    return save_video(tmp_path_factory.mktemp("good") / "good.mp4", pan(data.astronaut(), 30, scale=4))


@pytest.fixture
def with_dists(tmp_path_factory):
    adopt_weights(PERCEPTUAL, folder := perceptual_weights(tmp_path_factory.mktemp("dists")))
    yield
    shutil.rmtree(folder)
