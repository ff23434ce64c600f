"""Color a gray film by object with nothing but the page, and the real SAM 2.1."""

import re

import numpy as np
import pytest
from films import gray, passing_ball, read_video, save_video
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

FRAMES, BALL = passing_ball(7, step=8)


def click_picture(screen, across, down, **options):
    """At shares of the picture, which is fitted into the stage."""
    box = screen.stage.bounding_box()
    width = min(box["width"], box["height"] * 1.5)
    place = {"x": box["width"] / 2 + (across - 0.5) * width, "y": box["height"] / 2 + (down - 0.5) * width / 1.5}
    screen.stage.click(position=place, **options)


def share_of_ball(picture, frame, is_colored):
    rows, columns = (
        np.linspace(0, side - 1, new).astype(int) for side, new in zip(picture.shape, (128, 192), strict=False)
    )
    colored = is_colored(picture[rows][:, columns].astype(int))
    return (colored & BALL[frame]).sum() / (colored | BALL[frame]).sum()


def is_red(picture):
    return picture[..., 0] - picture[..., 2] > 25


def is_blue(picture):
    return picture[..., 2] - picture[..., 0] > 25


def test_an_object_is_clicked_colored_followed_recolored_and_exported(screen_of, tmp_path):
    screen = screen_of(save_video(tmp_path / "reel.mp4", gray(FRAMES)), scale=1)
    page, panel = screen.page, screen.page.locator(".regions")
    screen.press("Select")
    screen.wait_for(0, "regions")
    click_picture(screen, 30 / 192, 70 / 128)
    expect(page.locator(".message")).to_contain_text("Download the model")
    screen.press("Download SAM 2.1 (156 MB)")
    expect(panel).to_contain_text("Click an object")

    click_picture(screen, 30 / 192, 70 / 128)
    expect(screen.stage).to_have_attribute("data-outlined", "0:1")
    page.get_by_label("Region's name").fill("<b>Ball</b>")
    screen.keys("Enter")
    expect(screen.button("<b>Ball</b>")).to_have_attribute("aria-pressed", "true")
    screen.press("Swatch #9c3030")
    screen.wait_for_picture(lambda picture: share_of_ball(picture, 0, is_red) > 0.7)

    screen.go_to(5, "regions")
    expect(screen.stage).to_have_attribute("data-outlined", "5:1")
    screen.wait_for_picture(lambda picture: share_of_ball(picture, 5, is_red) > 0.7)
    screen.propagate()

    page.get_by_label("Region's color", exact=True).fill("#3050c0")
    expect(screen.button("Swatch #3050c0")).to_have_attribute("aria-pressed", "true")
    screen.press("Result")
    screen.wait_for(5, "result")
    screen.wait_for_picture(lambda picture: share_of_ball(picture, 5, is_blue) > 0.7)
    expect(screen.status).to_contain_text("up to date")

    screen.tab("Export")
    screen.press("Export film")
    result = read_video(screen.download(re.compile(r"reel-lite-x1\.mp4 \d")))
    assert min(share_of_ball(picture, frame, is_blue) for frame, picture in enumerate(result)) > 0.7


def test_without_the_model_a_brushed_region_confines_paint_and_takes_the_droppers_color(screen_of, tmp_path):
    screen = screen_of(save_video(tmp_path / "reel.mp4", FRAMES), scale=1)
    screen.press("Select")
    screen.wait_for(0, "regions")
    screen.press("Brush")
    click_picture(screen, 0.8, 0.5)
    expect(screen.stage).to_have_attribute("data-outlined", "0:1")
    screen.press("Take the region's color from the picture")
    click_picture(screen, 30 / 192, 70 / 128)
    expect(screen.page.locator(".swatches button")).to_have_count(11)
    red, green, blue = bytes.fromhex(screen.project.read().take.regions[1].color[1:])
    assert red > green + 50 > blue + 100

    screen.press("Paint")
    screen.wait_for(0, "keyframe")
    screen.page.get_by_label("Brush color").fill("#00ff00")
    screen.page.get_by_label("Confine to a region").select_option(label="In Region 1")
    screen.drag(screen.stage, (0.05, 0.5), (0.95, 0.5))
    expect(screen.keyframe).to_contain_text("1 stroke")

    def is_confined(picture):
        green = np.flatnonzero((picture[..., 1].astype(int) - picture[..., 0] > 150).any(axis=0)) / picture.shape[1]
        return green.size and 0.68 < green.min() < green.max() < 0.92

    screen.wait_for_picture(is_confined)
