"""Nothing is destroyed or accepted by surprise."""

import shutil

import pytest
import torch
from films import numbered_frames, save_video
from playwright.sync_api import expect
from spandrel.architectures import Compact

from sparkui.common.progress import quiet
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import Propagate
from sparkui.project.folder import list_projects
from sparkui.workbench.opening import open_path

pytestmark = pytest.mark.browser


def test_a_missing_film_is_relinked_on_enter_and_another_only_when_confirmed(screen_of, video, tmp_path, faults):
    screen = screen_of(video, scale=1)
    path, said = screen.page.get_by_label("Path of a film to use where it is"), screen.page.locator("#opening-notice")
    moved = shutil.move(video, tmp_path / "moved.mp4")
    expect(screen.button("Relink")).to_be_visible(timeout=20_000)
    path.fill(str(save_video(tmp_path / "other.mp4", 255 - numbered_frames(12))))
    path.press("Enter")
    expect(said).to_contain_text("not the film that this project was made from")
    expect(screen.button("Relink anyway")).to_be_visible()
    path.fill(str(moved))
    path.press("Enter")
    expect(screen.page.locator("#title")).to_contain_text("moved.mp4")
    assert [project.source for project in list_projects()] == [moved]
    faults[:] = [fault for fault in faults if "404" not in str(fault)]  # of frames asked for while it was gone


def test_no_part_of_a_refused_crop_is_saved(screen_of, video):
    screen = screen_of(video)
    screen.tab("Prepare")
    screen.unfold("Crop and trim")
    (left := screen.page.get_by_label("Left", exact=True)).fill("")
    left.press_sequentially("500", delay=400)
    left.press("Enter")
    expect(screen.page.locator("#cropping-notice")).to_contain_text("leave at least 16")
    assert screen.project.read().preparation.crop is None
    screen.go_to(3)
    expect(screen.page.locator("#cropping-notice")).to_be_hidden()


def test_no_control_is_offered_before_it_has_the_projects_value(screen_of, video):
    screen, held = screen_of(video, scale=2), []
    screen.page.route("**/gradio_api/run/*", lambda route: held.append(route))
    screen.page.reload()
    screen.wait_for(0)
    screen.wait_until(lambda: held, bool)
    expect(screen.page.locator("#side")).to_be_hidden()
    screen.page.unroute("**/gradio_api/run/*")
    screen.tab("Propagate")
    assert screen.page.get_by_label("×2").is_checked()


def test_a_renamed_take_stays_in_the_comparison_and_a_deleted_one_gives_no_raw_error(screen_of, video):
    screen = screen_of(video)
    for name in ("First", "Second", "Third"):
        screen.project.edit("keeping", lambda document, name=name: document.with_take_kept(name))
    page, side = screen.page, screen.page.locator("[name=side]").first
    screen.unfold("Takes")
    side.select_option("take:First")
    page.locator("#takes label", has_text="First").click()
    page.get_by_label("Name", exact=True).fill("Soft")
    screen.press("Rename")
    expect(side).to_have_value("take:Soft")
    expect(page.get_by_role("radio", name="Soft")).to_be_checked()
    page.locator("#takes label", has_text="Second").click()
    screen.press("Delete")
    expect(page.locator("#takes label")).to_have_count(2)
    screen.press("Delete")
    expect(page.locator("#takes-notice")).to_contain_text("Choose a take in the list")
    assert list(screen.project.read().takes) == ["Soft", "Third"]


def test_clearing_asks_first_and_spares_other_projects(screen_of, video, tmp_path):
    other = open_path(save_video(tmp_path / "other.mp4", numbered_frames(3)))
    screen = screen_of(video, scale=1)
    for project in (other, screen.project):
        perform(project, Propagate(take=project.read().take.with_settings(engine="bypass")), quiet)
    screen.press("Queue…")
    screen.press("Clear this project's…")
    expect(screen.page.locator("#rendered-work")).to_contain_text("holds 12 rendered frames")
    assert list(screen.project.cache.glob("segments/*"))
    usage = screen.page.locator("#cache-usage")
    expect(usage).to_contain_text("Rendered work takes")  # or its first text would pass for the change
    before = usage.inner_text()
    screen.press("Clear it")
    expect(usage).not_to_contain_text(before.partition(" of its limit")[0])
    assert [bool(list(project.cache.glob("segments/*"))) for project in (other, screen.project)] == [True, False]


def test_a_model_file_is_tried_before_it_is_taken_and_can_be_forgotten(screen_of, video, tmp_path, home):
    screen = screen_of(video)
    page, said = screen.page, screen.page.locator("#weights-notice")
    torch.save({"weight": torch.ones(3)}, tmp_path / "junk.pth")
    torch.save(Compact.Compact(num_feat=8, num_conv=2).state_dict(), tmp_path / "mine.pth")
    screen.press("Models…")
    for name, words in (("junk.pth", "not a kind of upscaler"), ("mine.pth", "now among the upscalers")):
        page.get_by_label("Weights that you have").fill(str(tmp_path / name))
        page.keyboard.press("Enter")
        expect(said).to_contain_text(words)
    page.get_by_role("group", name="mine").get_by_text("Remove").click()
    expect(said).to_contain_text("no longer among the upscalers")
    assert [file.relative_to(home).as_posix() for file in home.rglob("*.pth")] == ["models/forgotten/mine.pth"]
