"""The app as a user works it."""

import base64
import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect


class Screen:
    def __init__(self, page):
        self.page = page
        self.status = page.locator("#status")
        self.stage = page.locator(".stage canvas")
        self.keyframe = page.locator("#keyframe-state")
        self.toast = page.locator(".toast-body")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def choose(self, label, option):
        self.page.get_by_label(label).click()
        self.page.get_by_role("option", name=option).click()

    def give_file(self, control, file):
        with self.page.expect_file_chooser() as chooser:
            control.click()
        chooser.value.set_files(file)

    def upload(self, file):
        self.give_file(self.page.get_by_text("Click to Upload"), file)

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=name).click()
        return download.value.path()

    def go_to(self, frame, shown=None):
        field = self.page.get_by_label("Frame", exact=True)
        field.fill(str(frame))
        field.blur()
        self.wait_for(frame, shown)

    def wait_for(self, frame, shown=None):
        """Until the stage has that frame, lossless, and its right side is what `shown` names."""
        right = "" if shown is None else f"[data-shown='{shown}']"
        expect(self.page.locator(f"canvas[data-frame='{frame}'][data-kind=png]{right}")).to_be_visible()

    def pixels(self):
        """What the stage shows, as RGBA. It is transparent where there is no picture."""
        encoded = self.stage.evaluate("(canvas) => canvas.toDataURL()").split(",")[1]
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))))

    def halves(self):
        """The pictures left and right of the middle line."""
        pixels = self.pixels()
        middle = pixels.shape[1] // 2
        return trimmed(pixels[:, : middle - 2]), trimmed(pixels[:, middle + 2 :])

    def picture(self):
        return trimmed(self.pixels())


def trimmed(pixels):
    drawn = pixels[..., 3] == 255
    return pixels[drawn.any(axis=1)][:, drawn.any(axis=0)][..., :3]
