"""The app as a user works it."""

import base64
import io

import cv2
import numpy as np
from films import HEIGHT, WIDTH, number_of
from PIL import Image
from playwright.sync_api import expect


class Screen:
    def __init__(self, page):
        self.page = page
        self.status = page.locator("#status")
        self.stage = page.locator(".picture")
        self.timeline = page.locator(".timeline")
        self.keyframe = page.locator("#keyframe-state")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def drag(self, element, *points, release=True):
        """Through points given as shares of the element's width and height."""
        box, mouse = element.bounding_box(), self.page.mouse
        (first, *others) = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
        mouse.move(*first)
        mouse.down()
        for point in others:
            mouse.move(*point, steps=6)
        if release:
            mouse.up()

    def double_click(self, element, x, y):
        element.dblclick(position={"x": x, "y": y})

    def propagate(self, button="Propagate"):
        expect(self.status).to_contain_text("to render")
        self.press(button)
        expect(self.status).to_contain_text("up to date")

    def tab(self, name):
        for opened in self.page.locator("details[open]").all():
            opened.evaluate("(fold) => fold.open = false")
        self.page.get_by_role("tab", name=name).click()

    def unfold(self, name):
        """Opens a fold, such as Takes, unless it is open."""
        if (switch := self.page.locator("details", has_text=name)).get_attribute("open") is None:
            switch.click()

    def choose(self, label, option):
        self.page.get_by_label(label, exact=True).click()
        self.page.get_by_role("option", name=option).click()

    def give_file(self, control, file):
        with self.page.expect_file_chooser() as chooser:
            control.click()
        chooser.value.set_files(file)

    def upload(self, file):
        self.give_file(self.page.get_by_text("Click to Upload"), file)

    def download(self, name):
        return self.download_by(self.page.get_by_role("link", name=name).or_(self.button(name)))

    def download_by(self, control):
        with self.page.expect_download() as download:
            control.click()
        return download.value.path()

    def go_to(self, frame, shown=None):
        field = self.page.get_by_label("Frame", exact=True)
        field.fill(str(frame))
        field.press("Enter")
        field.blur()
        self.wait_for(frame, shown)

    def wait_for(self, frame, shown=None):
        """Until the stage has that frame, lossless, and its right side is what `shown` names."""
        right = "" if shown is None else f"[data-shown='{shown}']"
        self.page.locator(f"[data-frame='{frame}'][data-kind=png][data-current=true]{right}").wait_for()

    def wait_until(self, read, test):
        """For a change whose end the page does not announce. Returns the first reading that passes the test."""
        for _ in range(600):
            if test(found := read()):
                return found
            self.page.wait_for_timeout(100)
        raise AssertionError(f"It is still {found}")

    def wait_for_picture(self, test):
        return self.wait_until(self.picture, lambda picture: picture.size and test(picture))

    def pixels(self):
        """What the stage shows, as RGBA. It is transparent where there is no picture."""
        return pixels_of(self.stage)

    def halves(self):
        """The pictures left and right of the middle line."""
        return halves(self.pixels())

    def picture(self):
        return trimmed(self.pixels())


def pixels_of(canvas):
    return decoded(canvas.evaluate("(canvas) => canvas.toDataURL()"))


def decoded(url):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))))


def halves(pixels):
    middle = pixels.shape[1] // 2
    return trimmed(pixels[:, : middle - 2]), trimmed(pixels[:, middle + 2 :])


def number_shown(picture):
    return number_of(cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))


def trimmed(pixels):
    drawn = pixels[..., 3] == 255
    return pixels[drawn.any(axis=1)][:, drawn.any(axis=0)][..., :3]
