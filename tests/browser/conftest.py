import os
import shutil

import pytest
from firefox import FirefoxScreen, launch_firefox
from playwright.sync_api import Error, expect, sync_playwright
from screen import Screen
from serving import Server

from sparkui.common.progress import quiet
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import Analyze
from sparkui.models.offer import remember_declined
from sparkui.workbench.opening import open_path

FIREFOX = os.environ.get("SPARKUI_TEST_FIREFOX")  # the path of one to use, in place of Chromium
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=120_000)  # renders are waited for, on any machine


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def browser(downloads):
    with sync_playwright() as playwright:
        if FIREFOX:
            yield launch_firefox(playwright, FIREFOX, downloads)
            return
        try:
            launched = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("Chromium did not start. Run `.venv/bin/playwright install --with-deps chromium`.")
        yield launched


@pytest.fixture
def offer_answered():
    remember_declined()


@pytest.fixture
def app(tmp_path, offer_answered):
    with Server(tmp_path) as app:
        yield app


@pytest.fixture
def faults():
    return []


@pytest.fixture
def new_screen(browser, app, faults, downloads):
    """Opens a tab. No tab may log an error, or send a request anywhere else."""
    context, address = browser.new_context(viewport={"width": 1440, "height": 900}), app.address
    context.set_default_timeout(60_000)
    # Gradio logs an error for each request that leaving a page breaks off, as any reload may.
    context.add_init_script("addEventListener('beforeunload', () => (console.error = () => {}))")
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: message.type == "error" and faults.append((message, message.location)))
    context.on("request", lambda request: address in request.url or faults.append(request.url))

    def new_screen():
        page = context.new_page()
        page.goto(address)
        return FirefoxScreen(page, downloads) if FIREFOX else Screen(page)

    yield new_screen
    found = list(faults)  # closing breaks off requests
    context.close()
    assert found == []


@pytest.fixture
def screen(new_screen):
    return new_screen()


@pytest.fixture
def screen_of(new_screen):
    """Opens a tab on a film that has been analyzed, with no keyframes and the given settings."""

    def screen_of(film, **settings):
        project = open_path(film)
        perform(project, Analyze(), quiet)
        project.amend(lambda document: document.replace(take=document.take.user_made_only().with_settings(**settings)))
        screen = new_screen()
        screen.project = project
        screen.wait_for(0)
        return screen

    return screen_of
