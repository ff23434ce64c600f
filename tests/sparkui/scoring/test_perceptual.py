"""LPIPS and DISTS, on the real VGG-16. Their own small weights are not on the hub, so even ones stand in."""

import shutil

import cv2
import pytest
from films import save_folder
from real_weights import perceptual_weights
from skimage import data
from typer.testing import CliRunner

import sparkui
from engines.perception import PERCEPTUAL, distances
from sparkui.cli import cli
from sparkui.common.progress import quiet
from sparkui.compare.scores import read_scores, score_files
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import ScoreSides
from sparkui.models.weights import adopt_weights
from sparkui.workbench.opening import attach_truth, open_path
from sparkui.workbench.snapshot import read_snapshot

TRUTH = data.astronaut()[40:136, 150:278]
# What the authors' own code gives for it blurred, with the same even weights.
EXPECTED = pytest.approx((2.58, 0.351), rel=0.02)


@pytest.fixture
def films(tmp_path):
    blurred = cv2.GaussianBlur(TRUTH / 1, (0, 0), 1.5).round().astype("uint8")
    return save_folder(tmp_path / "result", [blurred, TRUTH]), save_folder(tmp_path / "truth", [TRUTH, TRUTH])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = perceptual_weights(tmp_path_factory.mktemp("weights"))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def installed(folder):
    adopt_weights(PERCEPTUAL, folder)


def test_the_command_gives_them_when_asked(films, installed):
    header, blurred, same, _ = CliRunner().invoke(cli, ["score", *map(str, films), "--perceptual"]).stdout.split()
    assert header == "frame,psnr,ssim,flicker,lpips,dists"
    assert tuple(map(float, blurred.split(",")[4:])) == EXPECTED
    assert same.endswith(",0.0000,0.0000")
    assert [len(each) for each in sparkui.score(*films)] == [3, 3]


def test_a_large_picture_is_measured_in_tiles(films, installed, monkeypatch):
    monkeypatch.setattr(distances, "LONGEST_SIDE", 96)
    assert sparkui.score_fully(*films)[0].lpips == pytest.approx(2.58, rel=0.15)


def test_the_app_keeps_them_when_it_scores_again(films, installed):
    attach_truth(project := open_path(films[0]), films[1], keep_copy=False)
    for perceptual in (False, True, False):
        perform(project, ScoreSides(perceptual=perceptual), quiet)
    assert read_scores(score_files(read_snapshot(project))["source"])[0][3:] == EXPECTED


def test_without_the_weights_the_error_names_the_download(films):
    with pytest.raises(sparkui.UserError, match="sparkui models get perceptual"):
        sparkui.score_fully(*films)
