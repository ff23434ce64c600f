"""The screen as a newcomer meets it: the next thing to do, on a small screen and a large one, and by keyboard."""

import re
import sys

import av
import make_pictures
import numpy as np
import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from films import gray, numbered_frames, pan, read_video, save_video
from playwright.sync_api import expect
from screen import pixels_of
from skimage import data

from sparkui.jobs.queue import Queue
from sparkui.project.folder import list_projects

pytestmark = pytest.mark.browser

STEPS = ["Prepare", "Keyframes", "Propagate", "Finish", "Export"]
TRANSITIONS_ENDED = "!document.getAnimations().some((each) => each instanceof CSSTransition)"
# Controls that lie outside the window or under another, and panels that would have to be scrolled.
OUT_OF_SIGHT = """(scope) => {
  const all = [...document.querySelectorAll(scope)].filter((part) => part.checkVisibility());
  const controls = all.flatMap((part) => [...part.querySelectorAll("button, summary, select, input, a")]);
  const hidden = controls.filter((each) => {
    const { left, right, top, bottom, width } = each.getBoundingClientRect();
    if (width < 2 || !each.checkVisibility({ visibilityProperty: true }) || each.closest("[aria-hidden]")) return false;
    if (getComputedStyle(each).pointerEvents === "none") return bottom > innerHeight;
    const corners = [[left + 3, (top + bottom) / 2], [right - 3, (top + bottom) / 2], [(left + right) / 2, bottom - 2]];
    const owner = each.closest("label, .wrap, .block") ?? each;
    const own = each.matches("button, summary") ? each : owner;
    const isCut = each.matches("button") && each.scrollWidth > each.clientWidth + 1;
    return isCut || corners.some((at) => !own.contains(document.elementFromPoint(...at)));
  });
  const lists = all.flatMap((part) => [part, ...part.querySelectorAll("#model-list div")]);
  const scrolls = (each) => getComputedStyle(each).overflowY === "auto" && each.scrollHeight > each.clientHeight + 1;
  const name = (each) => each.ariaLabel || each.id || each.textContent.trim().slice(0, 40) || each.type;
  return [...hidden, ...lists.filter(scrolls)].map(name);
}"""
FOCUSED = """() => {
  const part = document.activeElement;
  return [part.ariaLabel || part.textContent.trim(), getComputedStyle(part).outlineStyle];
}"""


@pytest.fixture(autouse=True)
def films(tmp_path, monkeypatch):
    """The user's home folder, with a pillarboxed, flickering print in it."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder := tmp_path / "user"))
    (folder / "Reels <1>").mkdir(parents=True)
    flickering = np.uint8(np.resize([1, 0.8, 0.95, 0.7], (16, 1, 1, 1)) * (gray(pan(data.coffee(), 16)) // 2 + 60))
    return save_video(folder / "print.mp4", np.pad(flickering, [(0, 0), (0, 0), (16, 16), (0, 0)]), sound="aac")


def prominent(screen):
    return screen.page.locator(":is(#footer, #side) .primary:visible")


def done(screen):
    return screen.page.locator("#side [role=tab][data-done]")


def serious_faults(page):
    """Those of axe's that are serious or critical."""
    found = Axe().run(page).response["violations"]
    return [
        (each["id"], node["html"][:160])
        for each in found
        for node in each["nodes"]
        if each["impact"] in ("serious", "critical")
    ]


def test_a_film_becomes_a_1080p_mp4_by_the_prominent_button_alone(screen):
    page = screen.page
    screen.press("print.mp4")
    expect(prominent(screen)).to_have_text(["Restore the film"])
    expect(screen.status).to_contain_text("mend black bars, flicker")
    expect(page.locator("#side [role=tab]")).to_have_text(STEPS)
    expect(page.get_by_role("tab", name="Prepare")).to_have_attribute("aria-selected", "true")
    prominent(screen).click()
    expect(prominent(screen)).to_have_text(["Export 1080p MP4"])
    expect(page.locator("#needs")).to_contain_text("Mended: black bars, flicker")
    expect(done(screen)).to_have_text(STEPS[:3])
    screen.wait_until(lambda: pixels_of(screen.timeline)[54, 4:60, 0], lambda row: row.min() > 20)  # no bars
    prominent(screen).click()
    expect(prominent(screen)).to_have_text(["Download"])
    expect(prominent(screen)).to_have_attribute("href", re.compile(r"/print-lite-x4-1080p\.mp4$"))
    file = screen.download_by(prominent(screen))
    with av.open(str(file)) as container:
        assert (container.streams.video[0].height, len(container.streams.audio)) == (1080, 1)
    assert read_video(file)[:, ::8, ::8].mean(axis=(1, 2, 3)).std() < 4
    expect(done(screen)).to_have_text([*STEPS[:3], "Export"])

    screen.press("Undo")
    expect(page.locator("#needs")).to_contain_text("Found: black bars, flicker")
    expect(prominent(screen)).to_have_text(["Propagate"])
    screen.press("Open…")
    expect(page.locator("#recent img")).to_have_js_property("naturalWidth", 128)
    screen.press("Reels <1>")
    expect(page.locator("#browser")).to_contain_text(re.compile("Reels <1>.*There is no video here", re.DOTALL))


@pytest.mark.parametrize(("width", "height"), [(1366, 768), (2560, 1440)])
def test_everything_is_in_sight_and_accessible(screen, width, height):
    page, faults = screen.page, set()
    page.set_viewport_size({"width": width, "height": height})

    def look(scope, with_axe=True):
        page.wait_for_timeout(300)  # for Gradio to draw what was opened
        page.wait_for_function(TRANSITIONS_ENDED)
        faults.update(page.evaluate(OUT_OF_SIGHT, scope), serious_faults(page) if with_axe and width < 2000 else ())

    expect(screen.button("print.mp4")).to_be_visible()
    look("#opening")
    screen.press("Open the sample")
    expect(screen.status).to_contain_text("to render")
    screen.tab("Keyframes")
    for strength in range(4):
        expect(page.locator("#versions button")).to_have_count(1 + strength)
        list_projects()[0].edit_take("strength", lambda take, at=strength: take.with_settings(strength=at / 4))
        expect(page.locator("#summary")).to_contain_text(f"strength {strength / 4}")
        screen.press("Upscale this frame")
    expect(page.locator("#versions button")).to_have_count(5)
    expect(page.locator("#versions [aria-pressed=true]")).to_be_in_viewport(ratio=0.9)
    screen.go_to(3)
    for step in STEPS:
        screen.tab(step)
        look("#header, #side, #footer, .workbench")
        for switch in page.locator("#side summary:visible").all() if height < 1300 else ():
            switch.click()
            look(".fold")
    screen.tab("Keyframes")
    for tool in ("Reveal", "Color", "Select"):
        screen.press(tool)
        look(".workbench")
    screen.unfold("Takes")
    look("#header .fold")
    screen.keys("Escape")
    for opener, dialog, words in (("Models…", "#models", "DINOv2"), ("Queue…", "#queue", "Rendered work takes")):
        screen.press(opener)
        expect(page.locator(dialog)).to_contain_text(words)
        look(dialog)
        assert "`" not in page.locator(dialog).inner_text()
        screen.keys("Escape")
    assert not faults, "\n".join(map(str, faults))
    assert page.evaluate("document.documentElement.scrollHeight") <= height
    screen.press("Look")
    assert screen.stage.bounding_box()["height"] > 0.6 * height


def test_the_keyboard_reaches_everything_and_shows_where_it_is(screen_of, video):
    screen = screen_of(video, engine="bypass")
    page, reached = screen.page, {}
    expect(screen.button("Propagate")).to_be_enabled()
    wanted = ["Paint", "Timeline", "Legend", "Takes", "Models…", "Prepare", "Crop and trim", "Propagate"]
    for _ in range(120):
        screen.keys("Tab")
        name, outline = page.evaluate(FOCUSED)
        reached[name[:40]] = outline
        if prominent(screen).evaluate("(button) => button === document.activeElement"):
            break  # past the page's end, Firefox takes the keys for itself
    expect(prominent(screen)).to_be_focused()
    assert {name: reached.get(name) for name in wanted} == dict.fromkeys(wanted, "solid")
    screen.button("Models…").focus()
    screen.keys("Enter")
    expect(page.get_by_role("dialog", name="Models")).to_be_focused()
    screen.keys("Escape")
    expect(screen.button("Models…")).to_be_focused()
    screen.press("Legend")
    expect(page.locator("#legend")).to_be_visible()


def test_a_command_that_was_killed_is_offered_at_the_next_start(new_screen, tmp_path):
    film = save_video(tmp_path / "long.mp4", numbered_frames(60))
    command = psutil.Popen([sys.executable, "-m", "sparkui.cli", "restore", film.name, "-o", "out.mp4"], cwd=tmp_path)
    while command.poll() is None and not any(job.progress for job in Queue.of_renders().saved()):
        psutil.wait_procs([command], timeout=0.02)
    command.kill()
    command.wait()
    screen = new_screen()
    expect(screen.page.locator("#queued")).to_contain_text("long.mp4: From the command line")
    screen.press("Continue")
    expect(screen.page.locator("#queued")).to_contain_text("It has been written")
    assert len(read_video(tmp_path / "out.mp4")) == 60


def test_the_walk_through_can_be_followed(screen):
    stops = []
    make_pictures.walk_through(screen.page, lambda _page, name: stops.append(name))
    manual = (make_pictures.ASSETS.parent / "docs/walk-through.md").read_text(encoding="utf-8")
    assert re.findall(r"assets/(\S+\.jpg)", manual) == stops
    assert len(list_projects()[0].list_exports()) == 4  # two films and their records
