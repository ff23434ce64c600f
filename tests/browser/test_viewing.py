"""Seeking, playing, the timeline and comparisons."""

import random
from fractions import Fraction

import numpy as np
import pytest
import torch
from films import colorfulness, gray, numbered_frames, pan, save_folder, save_video
from PIL import Image
from playwright.sync_api import expect
from screen import decoded, halves, number_shown
from skimage import data
from spandrel.architectures import Compact

from sparkui.workbench.snapshot import read_snapshot

pytestmark = pytest.mark.browser

SHOTS_LANE, FILMSTRIP = 0.18, 0.4  # as shares of the timeline's height
RECORD = """async (canvas, count) => {
  const seen = [];
  for (let last; seen.length < count; await new Promise(requestAnimationFrame)) {
    if (canvas.dataset.frame !== last) seen.push([Number(last = canvas.dataset.frame), canvas.toDataURL()]);
  }
  return seen;
}"""
LAGS = """async (timeline, count) => {
  const [audio, lags] = [document.querySelector("audio"), []];
  while (lags.length < count) {
    await new Promise((resolve) => setTimeout(resolve, 150));
    await new Promise(requestAnimationFrame);
    lags.push(timeline.ariaValueNow / 25 - audio.currentTime);
  }
  return lags;
}"""
HIDE_AND_LISTEN = """(audio) => {
  window.requestAnimationFrame = () => 0;  // as in a hidden tab
  window.jumps = [];
  const { get, set } = Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, "currentTime");
  Object.defineProperty(audio, "currentTime", { get, set: (to) => (jumps.push(to), set.call(audio, to)) });
}"""
IS_AHEAD = """() => Math.abs(
  document.querySelector(".timeline").ariaValueNow - document.querySelector(".picture").dataset.frame) > 15"""
PRESS_A = """(stage) => {
  stage.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }));
  return stage.dataset.frame;
}"""


@pytest.fixture
def film(tmp_path):
    return save_video(tmp_path / "film.mp4", numbered_frames(60), options={"g": "25", "crf": "10"}, sound="aac")


def test_every_seek_and_every_frame_played_is_right_on_both_sides(screen_of, film):
    screen = screen_of(film, scale=2)
    screen.propagate()
    screen.press("Side by side")
    for frame in random.Random(0).sample(range(60), 30):
        screen.drag(screen.timeline, ((frame + 0.5) / 60, FILMSTRIP))
        screen.page.locator(f"[data-frame='{frame}'][data-current=true]").wait_for()
        assert [number_shown(half) for half in screen.halves()] == [frame, frame]
        screen.wait_for(frame, "result")
        assert [number_shown(half) for half in screen.halves()] == [frame, frame]

    for frame, key in ((20, "i"), (39, "o")):
        screen.go_to(frame)
        screen.keys(key)
    expect(screen.button("Undo")).to_have_attribute("title", "Undo the out point (Ctrl+Z)")
    for key, direction in (("l", 1), ("j", -1)):
        screen.keys(key)
        seen = screen.stage.evaluate(RECORD, 30)
        screen.keys("k")
        for frame, picture in seen:
            assert [number_shown(half) for half in halves(decoded(picture))] == [frame, frame]
        frames = [frame for frame, _ in seen]
        assert set(frames) <= set(range(20, 40))
        assert np.median(np.diff(frames) * direction % 20) < 10


def test_the_sound_loops_between_in_and_out_in_a_hidden_tab_too(screen_of, tmp_path):
    screen = screen_of(save_video(tmp_path / "film.mp4", numbered_frames(250), sound="aac"))
    expect(screen.button("Sound")).to_have_attribute("aria-pressed", "true")
    for frame, key in ((20, "i"), (39, "o")):
        screen.go_to(frame)
        screen.keys(key)
    expect(screen.button("Undo")).to_have_attribute("title", "Undo the out point (Ctrl+Z)")
    screen.page.locator("audio").evaluate(HIDE_AND_LISTEN)
    screen.keys("l")
    screen.page.wait_for_function("jumps.length > 2", polling=100)
    assert screen.page.evaluate("jumps.slice(0, 3)") == pytest.approx([0.8] * 3)


def test_playback_keeps_to_the_sound_and_a_key_marks_the_frame_that_is_seen(screen_of, film):
    screen = screen_of(film)
    expect(screen.button("Sound")).to_have_attribute("aria-pressed", "true")
    screen.page.locator("audio").evaluate("(audio) => audio.playbackRate = 0.5")  # which only the sound knows of
    screen.keys("l")
    lags = screen.timeline.evaluate(LAGS, 12)
    assert np.median(np.abs(lags)) < 2 / 25

    screen.page.route("**/frames/*.jpeg?*", lambda _: None)  # so the picture stands while the playhead goes on
    screen.page.wait_for_function(IS_AHEAD)
    seen = int(screen.stage.evaluate(PRESS_A))
    expect(screen.page.locator("#summary")).to_contain_text("1 keyframe")
    assert list(read_snapshot(screen.project).keyframes) == [seen]


def test_cuts_are_edited_on_the_timeline_and_by_key(screen_of, film):
    screen = screen_of(film)

    def expect_shots(*starts):
        screen.wait_until(
            lambda: read_snapshot(screen.project).shots,
            lambda shots: tuple(frames.start for frames, _ in shots) == starts,
        )

    screen.keys("Shift+ArrowRight", "c")
    expect_shots(0, 25)
    expect(screen.button("Cut")).to_have_attribute("aria-pressed", "true")
    screen.drag(screen.timeline, (25 / 60, SHOTS_LANE), (40 / 60, SHOTS_LANE))
    expect_shots(0, 40)
    box = screen.timeline.bounding_box()
    screen.double_click(screen.timeline, box["width"] * 10.5 / 60, box["height"] * SHOTS_LANE)
    expect_shots(0, 10, 40)
    expect(screen.button("Undo")).to_have_attribute("title", "Undo the new cut (Ctrl+Z)")
    screen.keys("PageDown", "ArrowRight", "m")
    expect_shots(0, 10, 41)
    screen.keys("Control+z", "Control+z")
    expect_shots(0, 40)
    screen.keys("Control+Shift+Z")
    expect_shots(0, 10, 40)

    screen.keys("End", "+", "+")
    expect(screen.timeline).to_have_attribute("data-start", "43")
    screen.drag(screen.timeline, (0.05, FILMSTRIP))
    screen.wait_for(44)
    screen.keys("Home", "c")
    expect(screen.page.locator(".message")).to_contain_text("starts a shot already")
    screen.press("Open…")
    expect(screen.page.locator("#recent")).to_contain_text("film")
    screen.keys("Escape")
    expect(screen.page.locator("#recent")).to_be_hidden()
    screen.keys("?")
    expect(screen.page.get_by_role("dialog", name="Help")).to_contain_text("Next cut")


def test_coverage_shows_what_a_keyframe_never_saw_and_suggests_another(screen_of, tmp_path):
    frames = gray(pan(data.astronaut(), 30, step=1))
    frames[18:, :, 48:] = gray(pan(data.coffee(), 1))[0, :, 48:]
    torch.save(Compact.Compact(num_feat=8, num_conv=2).state_dict(), upscaler := tmp_path / "larger.pth")
    screen = screen_of(save_folder(tmp_path / "film", frames), upscaler=str(upscaler))
    screen.project.amend(
        lambda document: document.replace(take=document.take.replace(shots={}).with_picks([Fraction(1, 3)]))
    )
    expect(screen.page.locator("#summary")).to_contain_text("1 keyframe")
    screen.press("Coverage")
    screen.go_to(20, "coverage")
    seen, unseen = (colorfulness(half) for half in screen.halves())
    assert unseen > 100 > 2 * seen
    screen.tab("Keyframes")
    screen.press("Suggest a keyframe")
    expect(screen.keyframe).to_contain_text("is a keyframe")
    assert max(read_snapshot(screen.project).keyframes) >= 18
    screen.go_to(20, "coverage")
    assert colorfulness(screen.halves()[1]) < 30


def test_a_film_is_scrubbed_before_it_has_been_analyzed(screen, film):
    screen.page.get_by_label("Path of a film").fill(f'"{film}" ')
    screen.keys("Enter")
    screen.press("Cancel")
    expect(screen.button("Propagate")).to_be_enabled()
    screen.go_to(33)
    assert number_shown(screen.picture()) == 33
    expect(screen.page.locator("#title")).to_contain_text("film.mp4")


def test_takes_are_compared_scored_and_returned_to(screen_of, tmp_path):
    truth = pan(data.astronaut(), 6, scale=2)
    screen = screen_of(save_folder(tmp_path / "film", gray(pan(data.astronaut(), 6))), scale=2)
    page = screen.page
    screen.propagate()
    screen.unfold("Takes")
    page.get_by_label("Name", exact=True).fill("<b>Lite</b>")
    screen.press("Keep this take")
    expect(page.locator("#takes")).to_contain_text("<b>Lite</b> (present)")
    screen.tab("Propagate")
    expect(page.get_by_label("Memory limit")).to_have_count(0)
    screen.unfold("This shot's own")
    screen.choose("This shot's engine", "Bypass")
    screen.keys("Escape")
    expect(page.get_by_label("Guidance", exact=True)).to_be_disabled()
    screen.propagate()

    page.get_by_label("Side A").select_option("<b>Lite</b>")
    screen.press("1:1")
    screen.press("Flip")
    screen.wait_for(0, "result")
    bypassed = screen.picture()
    screen.keys("f")
    expect(page.locator(".label").first).to_have_text("<b>Lite</b>")
    kept = screen.picture()
    screen.press("Difference")
    screen.wait_for(0)
    assert np.array_equal(screen.picture(), (4 * np.abs(kept.astype(int) - bypassed)).clip(0, 255))
    assert screen.picture().any()
    screen.press("Result")
    screen.wait_for(0)
    screen.stage.hover()
    page.mouse.wheel(0, round(-400 * np.log(3)))
    magnified = screen.wait_for_picture(lambda picture: len(picture) > 380)
    assert set(np.unique(magnified)) <= set(np.unique(bypassed))
    assert np.array_equal(magnified[1::3, 1::3], bypassed)

    screen.unfold("Takes")
    page.get_by_label("Path of the ground truth").fill(str(save_folder(tmp_path / "truth", truth)))
    screen.keys("Enter")
    expect(page.locator("#scores tr")).to_have_count(4)
    expected = 10 * np.log10(255**2 / np.mean((bypassed.astype(float) - truth[0]) ** 2))
    expect(page.locator(".label").first).to_contain_text(f"{expected:.2f} dB")

    screen.press("Wipe")
    screen.press("Slice")
    expect(page.locator(".slice span")).to_contain_text("Frames 0 to 5")
    screen.tab("Export")
    screen.unfold("Comparisons")
    screen.press("Export still")
    still = np.asarray(Image.open(screen.download("film-comparison-at0.png")))
    assert np.array_equal(still[30:], np.hstack([kept, bypassed])[30:])

    screen.unfold("Takes")
    expect(page.locator("#takes").get_by_role("radio")).to_be_checked()
    screen.press("Return to it")
    expect(page.locator("#takes")).to_contain_text("<b>Lite</b> (present)")
    assert screen.project.read().takes["Take 2"].shots[Fraction(0)].engine == "bypass"


def test_two_tabs_keep_each_others_edits(screen_of, new_screen, film):
    one, other = screen_of(film), new_screen()
    other.wait_for(0)
    for screen in (one, other):
        screen.tab("Propagate")
    # The second tab hears nothing of the first's edits until it has made its own.
    other.page.route("**/state?*", lambda route: route.fulfill(status=204))
    one.page.get_by_label("×2").check()
    one.go_to(10)
    one.keys("a")
    expect(one.page.locator("#summary")).to_contain_text("×2 · guidance 1 · 1 keyframe")
    other.unfold("Color")
    other.page.get_by_label("Take only color").check()
    other.go_to(20)
    other.keys("a")
    other.page.unroute("**/state?*")
    for screen in (one, other):
        expect(screen.page.locator("#summary")).to_contain_text("×2 · guidance 1 · 2 keyframes · color only")
        expect(screen.page.get_by_label("×2")).to_be_checked()
        expect(screen.page.get_by_label("Take only color")).to_be_checked()
