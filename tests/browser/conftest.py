import os
import re
import shutil
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import Error, expect, sync_playwright
from screen import Screen

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=120_000)  # renders are waited for, on any machine


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        try:
            launched = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("Chromium did not start. Run `.venv/bin/playwright install --with-deps chromium`.")
        yield launched


@pytest.fixture
def address(tmp_path):
    """Of the app, started as a user starts it, on a port of its own choosing."""
    environment = os.environ | {"GRADIO_TEMP_DIR": str(tmp_path / "gradio")}
    server = psutil.Popen([sys.executable, "-m", "app"], stderr=subprocess.PIPE, text=True, env=environment)
    try:
        yield next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()
        errors = server.communicate()[1]
    assert "Traceback" not in errors


@pytest.fixture
def screen(browser, address):
    page, faults = browser.new_page(viewport={"width": 1440, "height": 900}), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: address in request.url or faults.append(request.url))
    page.goto(address)
    yield Screen(page)
    page.close()
    assert faults == []
