import re

import numpy as np
import pytest
from checkpoints import make_checkpoint
from films import (
    beep_delay,
    colorfulness,
    frame_times,
    gray,
    number_of,
    numbered_frames,
    psnr,
    read_folder,
    read_video,
    save_folder,
    save_picture,
    save_video,
    sound_packets,
)
from PIL import Image
from playwright.sync_api import expect
from screen import number_shown

from sparkui import restore
from sparkui.project.folder import list_projects

pytestmark = pytest.mark.browser


def test_the_sample_is_restored_compared_and_exported(screen, tmp_path):
    page = screen.page
    screen.press("Open the sample")
    expect(screen.status).to_contain_text("in 3 shots")
    screen.wait_for(24, "keyframe")
    assert page.evaluate("document.documentElement.scrollHeight") <= 900

    screen.press("Propagate")
    expect(screen.status).to_contain_text("left")
    screen.press("Cancel")
    expect(screen.status).to_contain_text("Cancelled")

    screen.go_to(30)
    screen.press("Propagate")
    expect(screen.button("Cancel")).to_be_enabled()
    page.reload()
    expect(screen.status).to_contain_text("Propagated through 120 frames with Lite. The result is up to date.")
    screen.wait_for(30, "result")
    source, result = screen.halves()
    assert colorfulness(source) < 1 < 15 < colorfulness(result)
    screen.press("Side by side")
    screen.wait_for(30)
    source, result = screen.halves()
    assert colorfulness(source) < 1 < 15 < colorfulness(result)
    screen.press("Result")
    screen.press("1:1")
    screen.wait_for(30)
    guided = screen.picture()

    screen.tab("Export")
    screen.press("Export film")
    expect(screen.status).to_contain_text("Exported sample-lite-x4.mp4")
    file = screen.download(re.compile(r"sample-lite-x4\.mp4 \d"))
    frames = read_video(file)
    assert frames.shape == (120, 480, 640, 3)
    assert np.argmax([psnr(frame, guided) for frame in frames]) == 30
    assert psnr(frames[30], guided) > 35
    assert colorfulness(frames[48]) < 1 < 15 < colorfulness(frames[47])
    assert sound_packets(file) == sound_packets(list_projects()[0].source)

    screen.tab("Propagate")
    page.get_by_label("Guidance as a number").fill("0")
    screen.keys("Enter")
    screen.wait_for(30, "stale")
    screen.press("Propagate")
    screen.wait_for(30, "result")
    blind = screen.picture()
    assert colorfulness(blind) < 1
    assert psnr(gray(blind), gray(guided)) < 30
    unguided = restore(list_projects()[0].source, tmp_path / "unguided", keyframes="none")
    assert np.array_equal(blind, read_folder(unguided)[30])
    screen.press("Undo")
    assert np.array_equal(screen.wait_for_picture(lambda picture: colorfulness(picture) > 1), guided)


def test_an_upload_is_scrubbed_and_its_keyframes_edited(screen, tmp_path):
    page = screen.page
    screen.upload(save_video(tmp_path / "Opa's reel #1.mp4", numbered_frames(50), options={"g": "12", "crf": "10"}))
    expect(screen.status).to_contain_text("Picked 3 keyframes")
    screen.tab("Keyframes")
    screen.unfold("All the film's keyframes")
    screen.press("Clear all but your own")
    expect(page.locator("#keyframe-count")).to_contain_text(": 0")
    screen.keys("Escape")

    timeline = page.locator(".timeline").bounding_box()
    page.mouse.move(timeline["x"] + 20, timeline["y"] + 55)
    page.mouse.down()
    page.mouse.move(timeline["x"] + timeline["width"] * 0.51, timeline["y"] + 55, steps=30)
    page.mouse.up()
    for key, frame in [("Shift", 25), ("ArrowLeft", 24), ("End", 49), ("Home", 0), ("ArrowRight", 1)]:
        page.keyboard.press(key)
        screen.wait_for(frame)
        assert number_shown(screen.picture()) == frame

    screen.press("Add")
    expect(screen.keyframe).to_contain_text("Frame 1 is a keyframe")
    screen.press("Remove")
    expect(screen.keyframe).to_contain_text("Frame 1 is not a keyframe")
    screen.go_to(37)
    screen.press("Upscale this frame")
    expect(screen.keyframe).to_contain_text("Frame 37 has been upscaled")
    picture = np.array(Image.open(screen.download("Download PNG")))
    assert (picture.shape, number_of(picture)) == ((256, 384, 3), 37)

    screen.give_file(screen.button("Import pictures"), save_picture(tmp_path / "cropped.png", picture[:100]))
    expect(page.locator("#keyframe-notice")).to_contain_text("cropped.png is 384×100")
    picture[100:160, 150:230] = (0, 255, 0)
    screen.give_file(screen.button("Import pictures"), save_picture(tmp_path / "painted.png", picture))
    expect(screen.keyframe).to_contain_text("Frame 37 has a picture of your own")
    page.reload()
    screen.wait_for(37, "keyframe")
    screen.press("Result")
    screen.press("1:1")
    screen.wait_for(37)
    assert np.array_equal(screen.picture(), picture)

    screen.tab("Propagate")
    page.get_by_label("×2").check()
    expect(page.locator("#summary")).to_contain_text("×2")
    screen.propagate()
    screen.go_to(40, "result")
    assert screen.picture().shape == (128, 192, 3)
    assert screen.picture()[65, 95] == pytest.approx((0, 255, 0), abs=20)
    screen.press("Fit")
    screen.press("Side by side")
    screen.wait_for(40)
    assert [number_shown(half) for half in screen.halves()] == [40, 40]


def test_mistakes_are_explained_on_the_page(screen, video, tmp_path):
    (tmp_path / "notes.mp4").write_text("Reel 3 is missing.")
    screen.upload(tmp_path / "notes.mp4")
    expect(screen.page.locator("#opening-notice")).to_contain_text("notes.mp4 is not a video")
    expect(screen.page.locator("#opening-notice")).not_to_contain_text(str(tmp_path))
    screen.upload(video)
    expect(screen.status).to_contain_text("Picked")
    screen.tab("Propagate")
    screen.choose("Engine", "SparkVSR")
    expect(screen.status).to_contain_text("SparkVSR has no weights")
    expect(screen.button("Propagate")).to_have_attribute("title", re.compile("SparkVSR has no weights"))
    screen.choose("Engine", "Lite")
    expect(screen.status).to_contain_text("to render")

    list_projects()[0].source.unlink()
    expect(screen.status).to_contain_text("film.mp4 does not exist")


def test_a_folder_gets_a_rate_and_sound_and_is_trimmed_cropped_and_exported(screen_of, video, tmp_path):
    folder = save_folder(tmp_path / "scans", numbered_frames(8))
    (folder / "scan 3.png").unlink()
    screen = screen_of(folder, scale=1)
    screen.tab("Prepare")
    for label, typed, place, words in [
        ("Frames a second", "18", "#title", "18 fps"),
        ("Path of the sound", str(video), "#source-facts", "with sound"),
    ]:
        expect(screen.page.locator("#source-notes")).to_contain_text("missing after scan 2.png")
        screen.unfold("How the film is read")
        with screen.page.expect_event("load"):
            screen.page.get_by_label(label).fill(typed)
            screen.keys("Enter")
        expect(screen.page.locator(place)).to_contain_text(words)
    expect(screen.page.get_by_label("Trim", exact=True)).to_be_disabled()
    screen.go_to(5)
    screen.press("Out")
    screen.unfold("Crop and trim")
    screen.press("Trim to in and out")
    expect(screen.page.get_by_label("Trim", exact=True)).to_be_checked()
    screen.page.get_by_label("Top", exact=True).fill("10")
    screen.page.keyboard.press("Enter")
    expect(screen.page.locator("#title")).to_contain_text("96×54")
    screen.tab("Export")
    screen.choose("Format", "ProRes")
    screen.press("Export film")
    file = screen.download(re.compile(r"scans-lite-x1\.mov \d"))
    assert read_video(file).shape == (6, 54, 96, 3)
    assert frame_times(file)[-1] == pytest.approx(6 / 18, abs=0.001)
    assert beep_delay(file) == pytest.approx(beep_delay(video), abs=0.002)


def test_weights_are_described_adopted_checked_and_removed(screen, tmp_path, home):
    page, (status, said) = screen.page, (screen.page.locator(f"#weights-{name}") for name in ("status", "notice"))
    screen.press("Models…")
    spark, lite = (page.get_by_role("group", name=name, exact=True) for name in ("SparkVSR", "Lite"))
    expect(spark).to_contain_text(re.compile("Not installed.*Follows keyframes.*23 GB", re.DOTALL))
    expect(spark.get_by_role("button")).to_have_text(["Will it fit?", "Download"])
    spark.get_by_text("Will it fit?").click()
    expect(status).to_contain_text("at 1440×1080")
    for folder, words in ((tmp_path, "cannot use those"), (make_checkpoint(tmp_path / "own", "sparkvsr"), "will use")):
        page.get_by_label("Weights that you have").fill(str(folder))
        screen.keys("Enter")
        expect(said).to_contain_text(f"SparkVSR {words}")
    spark.get_by_text("Remove").click()
    expect(spark).to_contain_text("Not installed")
    assert (tmp_path / "own/vae").exists()

    downloaded = make_checkpoint(home / "models/sparkvsr", "sparkvsr")
    page.once("dialog", lambda question: question.dismiss())
    spark.get_by_text("Remove").click()
    lite.get_by_text("Check").click()
    expect(status).to_contain_text("Lite works")
    assert downloaded.exists()
    page.once("dialog", lambda question: question.accept())
    spark.get_by_text("Remove").click()
    expect(said).to_contain_text("SparkVSR has been deleted")
    assert not downloaded.exists()


def test_a_moved_film_is_relinked(screen_of, video, tmp_path):
    screen = screen_of(video)
    screen.page.goto("about:blank")
    moved = video.rename(tmp_path / "moved.mp4")
    screen.page.go_back()
    expect(screen.page.locator("#opening-notice")).to_contain_text("film.mp4 does not exist")
    screen.page.get_by_label("Path of a film").fill(str(moved))
    screen.press("Relink")
    expect(screen.page.locator("#title")).to_contain_text("moved.mp4")
