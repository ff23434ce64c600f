"""Take the pictures for the README and docs/walk-through.md, by doing in Chromium what the walk-through says."""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import psutil
from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from sparkui.models.offer import remember_declined

ASSETS = Path(__file__).parents[1] / "assets"
CUP = [  # color, size on the brush's slider, and the way across the viewer
    ("#8a6a50", 7.6, [(0.1, 0.95), (0.1, 0.3), (0.14, 0.1), (0.25, 0.02)]),
    ("#8a6a50", 7.6, [(0.76, 0.02), (0.84, 0.25), (0.88, 0.6), (0.84, 0.98)]),
    ("#803028", 7.3, [(0.28, 0.28), (0.22, 0.5), (0.25, 0.75), (0.4, 0.92), (0.6, 0.92), (0.76, 0.75), (0.74, 0.4)]),
    ("#803028", 7.3, [(0.35, 0.55), (0.42, 0.72), (0.52, 0.66), (0.6, 0.56)]),
    ("#c09a68", 7, [(0.44, 0.34), (0.53, 0.35)]),
]


def press(page: Page, *names: str) -> None:
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()


def go_to(page: Page, frame: int) -> None:
    page.get_by_label("Frame", exact=True).fill(str(frame))
    page.get_by_label("Frame", exact=True).blur()
    page.locator(f"[data-frame='{frame}'][data-kind=png][data-current=true]").wait_for()


def propagate(page: Page, button: str) -> None:
    press(page, button)
    expect(page.locator("#status")).to_contain_text("up to date")


def paint(page: Page, color: str, size: float, points: list[tuple[float, float]]) -> None:
    page.get_by_label("Brush color").fill(color)
    page.locator("#viewer").get_by_label("Size").fill(f"{size:g}")
    box = page.locator(".picture").bounding_box()
    assert box
    for number, (across, down) in enumerate(points):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=6)
        if not number:
            page.mouse.down()
    page.mouse.up()


def take(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(3000)  # for thumbnails and panels, which announce nothing
    Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(ASSETS / name, quality=85, optimize=True)


def step(page: Page, name: str) -> None:
    page.get_by_role("tab", name=name).click()


def export(page: Page, button: str) -> None:
    press(page, button)
    with page.expect_download():
        page.locator("#footer").get_by_role("link", name="Download").click()


def walk_through(page: Page, stop: Callable[[Page, str], object]) -> None:
    """Do what the walk-through says, and call `stop` with the name of each of its pictures."""
    press(page, "Open the sample")
    propagate(page, "Restore the film")
    go_to(page, 33)
    stop(page, "screen.jpg")
    export(page, "Export 1080p MP4")

    step(page, "Keyframes")
    go_to(page, 88)
    press(page, "Upscale this frame")
    expect(page.locator("#keyframe-state")).to_contain_text("has been upscaled")
    press(page, "Color")
    page.get_by_label("Auto mask").check()
    go_to(page, 88)
    for stroke in CUP:
        paint(page, *stroke)
    expect(page.locator("#keyframe-state")).to_contain_text(f"{len(CUP)} strokes")
    stop(page, "walk-through/paint.jpg")

    step(page, "Propagate")
    press(page, "Sweep")
    page.locator(".picture[data-shown=rendered]").wait_for()
    stop(page, "walk-through/sweep.jpg")

    press(page, "Look")
    propagate(page, "Propagate")
    press(page, "Coverage")
    go_to(page, 118)
    stop(page, "walk-through/coverage.jpg")

    press(page, "Look")
    step(page, "Finish")
    press(page, "Auto")
    expect(page.locator("#summary")).to_contain_text("graded")
    step(page, "Export")
    press(page, "Side by side")
    export(page, "Export film")
    stop(page, "walk-through/export.jpg")


def before_and_after(page: Page, home: Path) -> None:
    go_to(page, 42)
    page.get_by_label("Side A").select_option("unprepared")
    page.get_by_text("Comparisons and keyframes").click()
    press(page, "Undo")
    expect(page.locator("#summary")).not_to_contain_text("graded")
    press(page, "Export still")
    expect(page.locator("#status")).to_contain_text("comparison")
    (still,) = home.glob("projects/*/exports/*.png")
    Image.open(still).save(ASSETS / "before-after.jpg", quality=90)


def main() -> None:
    expect.set_options(timeout=120_000)
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        os.environ["SPARKUI_HOME"] = home
        remember_declined()
        app = psutil.Popen([sys.executable, ASSETS.with_name("app.py")], stderr=subprocess.PIPE, text=True)
        try:
            quiet = ["--disable-background-networking", "--disable-component-update"]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.set_default_timeout(120_000)
            page.goto(next(found[0] for line in app.stderr if (found := re.search(r"http://\S+", line))))
            walk_through(page, take)
            before_and_after(page, Path(home))
        finally:
            for process in (*app.children(recursive=True), app):
                process.kill()


if __name__ == "__main__":
    main()
