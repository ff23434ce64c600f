"""Grading, protecting and delivering, from the browser alone."""

import av
import numpy as np
import pytest
from films import colorfulness, frame_times, numbered_frames, read_video, save_video, two_shots
from playwright.sync_api import expect
from screen import decoded

pytestmark = pytest.mark.browser

INVERTING = "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n"


def test_a_grade_shows_while_it_is_dragged_and_is_exported_as_shown(screen_of, tmp_path):
    cast = np.uint8(30 + two_shots(6, 6) * (0.8, 0.7, 0.55))
    screen = screen_of(save_video(tmp_path / "film.mp4", cast), engine="bypass", scale=2)
    page = screen.page
    screen.propagate()
    screen.tab("Finish")
    screen.press("Click on gray")
    screen.wait_for(0, "result")
    screen.stage.click()
    screen.press("Result")
    before = screen.wait_for_picture(lambda picture: colorfulness(picture) < 12).mean()

    screen.drag(page.get_by_label("Gamma"), (0.3, 0.5), (0.7, 0.5), release=False)
    screen.wait_for_picture(lambda picture: picture.mean() > before + 25)
    assert screen.project.read().take.grade.gamma == 1
    page.mouse.up()
    screen.press("This shot")
    screen.press("Auto")
    expect(screen.button("Auto")).to_have_attribute("aria-pressed", "true")
    (lut := tmp_path / "negative.cube").write_text(INVERTING)
    screen.give_file(screen.button("LUT…"), lut)
    expect(screen.button("✕ negative.cube")).to_be_visible()
    expect(screen.status).to_contain_text("up to date")

    screen.press("1:1")
    shown = {}
    for frame in (8, 2):
        screen.go_to(frame, "result")
        shown[frame] = screen.picture()
    assert np.ptp(decoded(page.locator(".grading canvas").evaluate("(canvas) => canvas.toDataURL()"))[..., 0]) > 200
    screen.tab("Export")
    screen.choose("Format", "FFV1")
    screen.press("Export film")
    exported = read_video(screen.download("film-bypass-x2-graded.mkv"))
    for frame, picture in shown.items():
        assert np.abs(picture.astype(int) - exported[frame]).max() <= 2
    assert np.corrcoef(exported[2, ::2, ::2].ravel(), cast[2].ravel())[0, 1] < -0.8


def test_a_speck_is_shown_as_removed_and_protected(screen_of, tmp_path):
    frames = two_shots(6, 6) // 2
    frames[2, 31:33, 47:49] = 255
    screen = screen_of(save_video(tmp_path / "film.mp4", frames))
    screen.go_to(2)
    screen.tab("Prepare")
    screen.page.get_by_label("This shot has its own repairs").check()
    expect(screen.button("Undo")).to_have_attribute("title", "Undo the shot's own repairs (Ctrl+Z)")
    screen.page.get_by_label("Dust", exact=True).check()
    screen.press("Protect")

    def middle(picture):
        return picture[len(picture) // 2, picture.shape[1] // 2].astype(int)

    screen.wait_for_picture(lambda picture: middle(picture)[0] - middle(picture)[1] > 150)
    screen.drag(screen.stage, (0.45, 0.5), (0.55, 0.5))
    screen.wait_for_picture(lambda picture: middle(picture)[1] - middle(picture)[0] > 30)
    chosen = screen.project.read().preparation
    assert not chosen.on
    assert [(shot.own.on, bool(shot.protected)) for shot in chosen.shots.values()] == [(("dust",), True)]


def test_repeats_are_dropped_and_a_marked_part_and_a_reel_are_delivered(screen_of, tmp_path):
    film = save_video(tmp_path / "film.mp4", numbered_frames(18)[np.arange(24) * 3 // 4], sound="aac", rate=24)
    screen = screen_of(film, engine="bypass")
    screen.tab("Prepare")
    expect(screen.page.locator("#needs")).to_contain_text("repeated frames")
    screen.page.get_by_label("Drop repeated frames").click()
    expect(screen.page.locator("#title")).to_contain_text("18 fps · 18 frames")
    screen.wait_for(0)
    screen.tab("Export")
    screen.choose("Preset", "broadcast")
    expect(screen.page.locator("#export-summary")).to_contain_text("1920×1080")
    size = screen.page.get_by_role("listbox", name="Size").or_(screen.page.get_by_role("combobox", name="Size"))
    size.fill("256x128")
    size.press("Enter")
    expect(screen.page.locator("#export-summary")).to_contain_text("256×128")
    screen.go_to(9)
    screen.press("In")
    screen.press("Export in to out")
    with av.open(str(screen.download("film-bypass-x2-9to17-128p-25fps.mov"))) as container:
        stream = container.streams.video[0]
        assert (stream.frames, stream.width, stream.metadata["timecode"]) == (12, 256, "10:00:00:00")
    screen.press("Clear in and out")
    expect(screen.button("Export in to out")).to_be_disabled()
    screen.press("Export reel")
    assert len(frame_times(screen.download("film-reel-bypass-x2-128p-25fps.mp4"))) == 25
