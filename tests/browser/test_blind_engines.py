"""DC-VSR and StableVSR in the app."""

import re

import pytest
from checkpoints import make_dcvsr, make_stablevsr
from films import numbered_frames, save_folder
from playwright.sync_api import expect

from engines.registry import ENGINES
from sparkui.models.weights import adopt_weights

pytestmark = pytest.mark.browser


def test_both_render_and_gray_out_the_keyframe_controls(screen_of, tmp_path):
    for name, make in (("dcvsr", make_dcvsr), ("stablevsr", make_stablevsr)):
        adopt_weights(ENGINES[name], make(tmp_path / name))
    options = {"dcvsr": {"steps": 2}, "stablevsr": {"steps": 2}}
    screen = screen_of(save_folder(tmp_path / "film", numbered_frames(2)[:, :16, :16]), options=options)
    page = screen.page
    screen.tab("Propagate")
    screen.choose("Engine", "DC-VSR")
    expect(page.locator("#side")).to_contain_text("It is uncalibrated")
    screen.propagate()
    screen.choose("Engine", "StableVSR")
    expect(screen.status).to_contain_text("models get raft")
    screen.unfold("Engine's options")
    screen.choose("Optical flow", "dis")
    screen.propagate()
    expect(screen.status).to_contain_text("Propagated through 2 frames with StableVSR")
    screen.tab("Keyframes")
    for name in ("Add", "Upscale this frame", "Paint"):
        expect(screen.button(name)).to_be_disabled()
        expect(screen.button(name)).to_have_attribute("title", re.compile("StableVSR uses no keyframes"))
