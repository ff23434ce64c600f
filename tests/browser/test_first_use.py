"""What a new user meets: the offer of Real-ESRGAN, and the doctor."""

import pytest
from films import numbered_frames, save_video
from makers import PATH, publishing_real_esrgan
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


@pytest.fixture
def offer_answered():
    """Not yet."""


@pytest.fixture(autouse=True)
def makers(tmp_path, monkeypatch):
    with publishing_real_esrgan(tmp_path, monkeypatch) as host:
        yield host


@pytest.fixture
def offered(screen, tmp_path):
    screen.upload(save_video(tmp_path / "film.mp4", numbered_frames(6)))
    expect(screen.status).to_contain_text("to render")
    screen.press("Propagate")
    expect(screen.page.locator("#offer")).to_contain_text("67 MB from its makers, under the BSD-3-Clause licence")
    return screen


def test_one_button_downloads_real_esrgan_and_propagates_with_it(offered, makers):
    assert makers.fetched == []
    offered.press("Download Real-ESRGAN and continue")
    expect(offered.status).to_contain_text("up to date")
    expect(offered.page.locator("#offer")).to_be_hidden()
    offered.tab("Keyframes")
    offered.press("Next keyframe")
    expect(offered.page.locator("#versions")).to_contain_text("Real-ESRGAN ×4")
    assert makers.fetched == [(PATH, 0)]


def test_declining_is_remembered_and_the_doctor_still_names_the_command(offered, makers):
    offered.press("Go back")
    expect(offered.page.locator("#offer")).to_be_hidden()
    offered.press("Propagate")
    offered.press("Continue without it")
    expect(offered.status).to_contain_text("up to date")
    offered.go_to(0)
    offered.tab("Keyframes")
    offered.press("Upscale this frame")
    expect(offered.page.locator("#versions")).to_contain_text("Bundled ×4")
    offered.press("Doctor…")
    expect(offered.page.locator("#findings code")).to_contain_text("models get realesrgan")
    expect(offered.page.locator("#findings")).to_contain_text("is free in")
    assert makers.fetched == []
