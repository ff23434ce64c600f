"""Three whole jobs, each from opening the film to downloading the result, with nothing but the page."""

import json
import re
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from films import (
    BEEP,
    beep_delay,
    colorfulness,
    gray,
    number_of,
    numbered_frames,
    pan,
    pulled_down,
    read_video,
    save_video,
)
from playwright.sync_api import expect
from skimage import data

pytestmark = pytest.mark.browser


def codecs(file):
    with av.open(str(file)) as container:
        return [stream.codec_context.name for stream in container.streams]


def test_an_archive_film_is_mended_retouched_compared_and_delivered_twice(screen, tmp_path):
    page, frames = screen.page, gray(pan(data.coffee(), 20, step=0)) // 2 + 40
    frames[:, 28:35, 44:51] = 250  # a stain, which stays in one place and so needs the brush
    frames[10, 52:54, 20:22] = 255  # dust
    flickering = np.uint8(np.resize([1, 0.8, 0.95, 0.7, 0.9], (20, 1, 1, 1)) * frames)
    screen.upload(
        save_video(tmp_path / "reel.mp4", np.pad(flickering, [(0, 0), (0, 0), (16, 16), (0, 0)]), sound="aac")
    )
    expect(screen.status).to_contain_text("mend black bars")

    screen.tab("Prepare")
    screen.press("Mend these")
    expect(page.locator("#title")).to_contain_text("94×64")
    expect(page.get_by_label("Left", exact=True)).to_have_value("17")
    page.get_by_label("Dust", exact=True).check()
    screen.press("Before and after")
    screen.press("Side by side")
    screen.go_to(8, "source")
    before, after = screen.halves()
    assert after.mean() > 1.15 * before.mean()

    screen.tab("Propagate")
    expect(page.get_by_label("Side B")).to_have_value("result")
    page.get_by_label("×2").check()
    expect(page.locator("#side")).to_contain_text("giving 188×128")
    screen.tab("Keyframes")
    screen.press("Upscale this frame")
    expect(screen.keyframe).to_contain_text("has been upscaled")
    screen.press("Heal")
    screen.wait_for(8, "keyframe")
    screen.drag(screen.stage, (0.495, 0.49))
    expect(screen.keyframe).to_contain_text("1 stroke")

    for name, guidance in (("Weak", "0.3"), ("Full", "1")):
        screen.tab("Propagate")
        page.get_by_label("Guidance as a number").fill(guidance)
        screen.keys("Enter")
        expect(page.locator("#summary")).to_contain_text(f"guidance {guidance} ")
        screen.propagate()
        screen.unfold("Takes")
        page.get_by_label("Name", exact=True).fill(name)
        screen.press("Keep this take")
        expect(page.locator("#takes")).to_contain_text(f"{name} (present)")
    screen.press("Look")
    page.get_by_label("Side A").select_option("Weak")
    screen.press("1:1")
    screen.go_to(12, "result")
    weak, full = (half[60:66, 90:96].mean() for half in screen.halves())
    assert weak > full + 20

    screen.tab("Export")
    for format, suffix, expected in (("ProRes", "mov", "prores"), ("H.264", "mp4", "h264")):
        screen.choose("Format", format)
        expect(page.locator("#export-summary")).to_contain_text("188×128, with sound")
        screen.press("Export film")
        result = read_video(file := screen.download(re.compile(rf"reel-Full\.{suffix} \d")))
        assert (codecs(file), result.shape) == ([expected, "aac"], (20, 128, 188, 3))
        assert beep_delay(file) == pytest.approx(BEEP, abs=0.03)
        assert result.mean(axis=(1, 2, 3)).std() < 3
        assert result[10, 104:108, 38:42].mean() == pytest.approx(result[12, 104:108, 38:42].mean(), abs=12)
        assert result[12, 60:66, 90:96].mean() == pytest.approx(full, abs=4)
    record = screen.download_by(page.get_by_role("link", name="record").first)
    assert json.loads(record.read_text())["shots"][0]["keyframes"]["8"]["strokes"] == 1


def test_a_dvd_is_made_progressive_and_finished_after_the_app_is_killed(screen, app, faults, home, tmp_path):
    squeezed = np.stack([cv2.resize(frame, (162, 108)) for frame in numbered_frames(64)])
    stored = {"rate": Fraction(30000, 1001), "pixel_shape": Fraction(32, 27), "sound": "ac3"}
    dvd = save_video(
        tmp_path / "dvd.ts", pulled_down(squeezed), "mpeg2video", {"qmax": "2", "flags": "ildct"}, **stored
    )
    page = screen.page
    page.get_by_label("Path of a film").fill(str(dvd))
    screen.press("Open path")
    expect(screen.status).to_contain_text("It is read as film with 3:2 pulldown")
    expect(page.locator("#title")).to_contain_text("192×108 · 23.976 fps · 64 frames")
    screen.tab("Export")
    screen.press("Export film")
    while not any(home.glob("projects/dvd/cache/segments/[!.]*")):  # the page would tell too late, on a quick machine
        assert "failed" not in screen.status.inner_text()
        page.wait_for_timeout(20)

    assert faults == []
    app.kill()
    expect(page.locator(".message")).to_contain_text("not answering")
    expect(page.locator(".message")).to_have_css("background-color", "rgb(153, 27, 27)")
    app.start()
    expect(screen.status).to_contain_text("left unfinished")
    expect(page.locator("#export-summary")).to_contain_text(re.compile(r"It renders (?!64)\d+ frames"))
    faults.clear()  # of requests that found no app
    screen.press("Continue")
    screen.press("Queue…")
    expect(page.locator("#queued")).to_contain_text("Exported dvd-lite-x4.mp4")
    screen.press("Clear this project's…")
    screen.press("Clear it")
    expect(page.locator("#cache-usage")).to_contain_text("takes 0 bytes")
    screen.press("Close")

    result = read_video(file := screen.download(re.compile(r"dvd-lite-x4\.mp4 \d")))
    assert result.shape == (64, 432, 768, 3)
    assert [number_of(frame) for frame in result] == list(range(64))
    with av.open(str(file)) as container:
        assert container.streams.video[0].average_rate == Fraction(24000, 1001)
    assert codecs(file) == ["h264", "ac3"]


def test_one_shot_is_colorized_and_its_weakest_stretch_is_done_again(screen, tmp_path):
    shot = pan(data.astronaut(), 44, step=0)
    shot[24:32, 16:, 32:64] = pan(data.coffee(), 1)[0, 16:, 32:64]  # someone passes, whom neither keyframe shows
    screen.upload(save_video(tmp_path / "reel.mp4", gray(np.concatenate([pan(data.rocket(), 8), shot]))))
    page = screen.page
    expect(screen.status).to_contain_text("in 2 shots")
    screen.tab("Keyframes")
    screen.unfold("All the film's keyframes")
    screen.press("Clear all but your own")
    screen.keys("Escape")
    screen.go_to(20)
    screen.press("Shot")
    expect(screen.status).to_contain_text("from frame 8 to 51")

    def paint(frame, color, size):
        screen.press("Color")
        page.get_by_label("Brush color").fill(color)
        page.get_by_label("Size", exact=True).fill(size)
        screen.go_to(frame, "keyframe")
        screen.drag(screen.stage, (0.5, 0.6))
        expect(screen.keyframe).to_contain_text(f"Frame {frame} has 1 stroke")

    for frame in (10, 22):
        paint(frame, "#4060c0", "9")
    screen.propagate("Propagate in to out")
    expect(screen.status).to_contain_text("through 44 frames")

    expect(screen.timeline).to_have_attribute("data-weakest", re.compile(r"\d"))
    start, stop = map(int, screen.timeline.get_attribute("data-weakest").split(","))
    assert 32 <= start < stop <= 40
    screen.double_click(screen.timeline, 700, 105)
    expect(screen.status).to_contain_text(f"from frame {start} to {stop - 1}")
    screen.press("Shot")
    screen.press("Coverage")
    screen.go_to(start, "coverage")
    tinted = cv2.resize(screen.picture(), (96, 64))
    assert colorfulness(tinted[24:56, 40:56]) > 80 > 2 * colorfulness(tinted[:, :24])
    paint(start, "#c04040", "6.5")
    expect(screen.status).to_contain_text("44 frames to render")
    screen.propagate("Propagate in to out")

    screen.tab("Export")
    screen.unfold("Comparisons")
    screen.press("Export 8 to 51")
    source, result = np.split(read_video(screen.download("reel-comparison.mp4")), 2, axis=2)
    assert result.shape == (44, 256, 384, 3)
    assert colorfulness(source) < 2
    redness = (result[..., 0].astype(int) - result[..., 2])[:, 140:170, 180:204].mean(axis=(1, 2))
    assert redness[24:32].min() > 20 > -20 > redness[:14].max()
