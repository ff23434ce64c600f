"""Preparing a film on the Source tab."""

import re

import numpy as np
import pytest
from films import numbered_frames, read_video, save_video
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_what_is_found_is_mended_compared_trimmed_and_exported(screen_of, tmp_path):
    gains = np.resize([1, 0.8, 0.95, 0.7, 0.9], (20, 1, 1, 1))
    frames = np.pad(np.uint8(gains * (numbered_frames(20) // 2 + 60)), ((0, 0), (0, 0), (16, 16), (0, 0)))
    screen = screen_of(save_video(tmp_path / "film.mp4", frames), scale=1, engine="bypass")
    page = screen.page
    screen.tab("Source")
    expect(page.locator("#needs")).to_contain_text("black bars, flicker")
    screen.press("Mend these")
    expect(page.locator("#title")).to_contain_text("94×64")
    expect(page.get_by_label("Left", exact=True)).to_have_value("17")

    screen.press("Before and after")
    screen.press("Side by side")
    screen.go_to(8, shown="source")
    before, after = screen.halves()
    assert after.mean() > 1.15 * before.mean()

    expect(page.get_by_label("Trim", exact=True)).to_be_disabled()
    screen.press("In")
    screen.press("Trim to in and out")
    expect(page.get_by_label("Trim", exact=True)).to_be_checked()
    page.get_by_label("Top", exact=True).fill("10")
    expect(page.locator("#title")).to_contain_text("94×54")
    screen.tab("Export")
    screen.press("Export film")
    result = read_video(screen.download(re.compile(r"restored\.mp4 ")))
    assert result.shape == (12, 54, 94, 3)
    assert result.mean(axis=(1, 2, 3)).std() < 3
