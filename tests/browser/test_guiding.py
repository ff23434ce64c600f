"""Painting keyframes, and previewing how strongly they guide."""

import numpy as np
import pytest
from films import colorfulness, gray, pan, read_folder, save_folder, save_picture
from playwright.sync_api import expect
from screen import trimmed
from skimage import data

from sparkui import restore

pytestmark = pytest.mark.browser


def green(picture):
    return picture[..., 1].astype(int) - picture[..., 0] > 120


def center(mask):
    return np.argwhere(mask).mean(axis=0)


def test_a_stroke_moves_with_the_picture_and_is_undone(screen_of, tmp_path):
    screen = screen_of(save_folder(tmp_path / "film", gray(pan(data.astronaut(), 14, step=4))))
    screen.tab("Keyframes")
    screen.go_to(2)
    screen.press("Upscale this frame")
    expect(screen.keyframe).to_contain_text("has been upscaled")
    screen.press("Paint")
    screen.press("1:1")
    screen.page.get_by_label("Brush color").fill("#00ff00")
    screen.wait_for(2, "keyframe")
    before = screen.picture()
    screen.drag(screen.stage, (0.55, 0.45), (0.6, 0.5))
    expect(screen.keyframe).to_contain_text("Frame 2 has 1 stroke")
    screen.page.mouse.move(0, 0)
    screen.wait_for(2, "keyframe")
    painted = screen.picture()
    changed = (painted != before).any(axis=2)
    assert 1000 < green(painted).sum() < changed.sum() < 3000

    screen.propagate()
    screen.press("Look")
    screen.press("Result")
    screen.go_to(12, "result")
    later = green(screen.picture())
    assert later.sum() == pytest.approx(green(painted).sum(), rel=0.2)
    assert center(later) - center(green(painted)) == pytest.approx((0, -40), abs=2)

    screen.go_to(2)
    screen.press("Dropper")
    screen.page.get_by_label("Brush color").fill("#000000")
    screen.wait_for(2, "keyframe")
    screen.drag(screen.stage, (0.575, 0.475))
    expect(screen.page.get_by_label("Brush color")).to_have_value("#00ff00")
    screen.page.mouse.move(0, 0)

    screen.unfold("Upscaler's settings")
    screen.page.get_by_label("number input for Strength", exact=True).fill("0")
    expect(screen.button("Upscale all")).to_be_enabled()
    screen.press("Upscale this frame")
    weak = screen.wait_for_picture(lambda picture: not np.array_equal(picture, painted))
    assert center(green(weak)) == pytest.approx(center(green(painted)), abs=0.5)
    screen.page.locator("#versions button").first.click()
    screen.wait_for_picture(lambda picture: np.array_equal(picture, painted))
    screen.keys(*["Control+z"] * 4)
    screen.wait_for_picture(lambda picture: np.array_equal(picture, before))
    expect(screen.page.get_by_label("number input for Strength", exact=True)).to_have_value("1")
    screen.press("Redo")
    screen.wait_for_picture(lambda picture: np.array_equal(picture, painted))


def test_guidance_is_previewed_live_and_adopted_from_a_sweep(screen_of, tmp_path):
    faded = (pan(data.coffee(), 8, scale=2) * 0.5 + 60).astype(np.uint8)
    screen = screen_of(save_folder(tmp_path / "film", gray(faded[:, ::2, ::2])), scale=2)
    page, slider = screen.page, screen.page.get_by_label("Guidance", exact=True)
    screen.tab("Keyframes")
    screen.give_file(screen.button("Import pictures"), save_picture(tmp_path / "color.png", faded[0]))
    expect(screen.keyframe).to_contain_text("your own")
    screen.press("Result")
    screen.press("Box")
    screen.wait_for(0, "source")
    screen.drag(screen.stage, (0.25, 0.3), (0.75, 0.8))
    expect(screen.button("Undo")).to_have_attribute("title", "Undo the preview box (Ctrl+Z)")
    box = screen.project.read().box

    def rendered(guidance):
        options = {"guidance": guidance, "preview": range(8), "box": box, "overwrite": True}
        return read_folder(restore(screen.project.folder, tmp_path / "out", **options))

    def shown(how):
        page.locator(f".picture[data-shown={how}]").wait_for()
        return screen.picture()

    screen.tab("Propagate")
    screen.press("Preview")
    shown("rendered")
    screen.press("1:1")
    screen.keys("k")
    page.get_by_label("Frame", exact=True).fill("5")
    screen.keys("Enter")
    assert np.array_equal(shown("rendered"), rendered(1)[5])
    expect(page.locator(".guidance")).to_contain_text("Drag to see it live")

    screen.drag(slider, (0.5, 0.5), (0, 0.5), release=False)
    assert np.array_equal(shown("rendered"), rendered(0)[5])
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    track = slider.bounding_box()
    page.mouse.move(track["x"] + 0.3 * track["width"], track["y"], steps=10)
    live, guidance = shown("blended"), float(slider.input_value())
    page.wait_for_timeout(1500)  # longer than the page ever goes without asking for news
    assert requests == []
    page.mouse.up()
    final = shown("rendered")
    assert np.array_equal(final, rendered(guidance)[5])
    # They differ by rounding, and because a blind render's segments do not end at the keyframes.
    assert np.abs(live.astype(int) - final).mean() < 0.7 < np.abs(rendered(0)[5].astype(int) - final).mean() / 3

    screen.press("Sweep")
    expect(page.locator(".label").last).to_have_text("Guidance 1.5")
    shown("rendered")
    panes = [
        trimmed(pane[3:-3, 3:-3]) for row in np.array_split(screen.pixels(), 2) for pane in np.array_split(row, 2, 1)
    ]
    assert [colorfulness(pane) / colorfulness(panes[2]) for pane in panes] == pytest.approx([0, 0.5, 1, 1.5], abs=0.06)
    screen.drag(screen.stage, (0.75, 0.75))
    expect(page.locator("#summary")).to_contain_text("guidance 1.5")
    expect(screen.status).to_contain_text("8 frames to render")
