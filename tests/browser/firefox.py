"""Run the browser tests in a stock Firefox, which Playwright drives through WebDriver BiDi."""

from screen import Screen


def launch_firefox(playwright, program, downloads):
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,  # which would take the focus from the page
    }
    return playwright.firefox.launch(channel="moz-firefox", executable_path=program, firefox_user_prefs=preferences)


class FirefoxScreen(Screen):
    """Makes up for what Playwright cannot do there: find a download, open a second file chooser, double-click."""

    def __init__(self, page, downloads):
        super().__init__(page)
        self.downloads = downloads

    def download_by(self, control):
        earlier = set(self.downloads.iterdir())
        control.click()
        for _ in range(600):
            self.page.wait_for_timeout(100)
            files = list(set(self.downloads.iterdir()) - earlier)
            if len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size:
                return files[0]
        raise AssertionError("Nothing was downloaded.")

    def give_file(self, control, file):
        control.locator("xpath=ancestor::*[.//input[@type='file']][1]//input[@type='file']").first.set_input_files(file)

    def double_click(self, element, x, y):
        super().double_click(element, x, y)
        box = element.bounding_box()
        element.dispatch_event("dblclick", {"clientX": box["x"] + x, "clientY": box["y"] + y})
