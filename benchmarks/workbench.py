"""Time the app in Chromium, on generated films. docs/benchmarks.md has the method and the figures."""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from statistics import median

import av
import numpy as np
import psutil
from playwright.sync_api import Page, expect, sync_playwright
from skimage import data

from engines.imaging.pixels import Size, resize
from engines.objects import SAM2
from sparkui.jobs.queue import jobs_of, submit
from sparkui.jobs.tasks import Analyze, ProjectTask, RenderPreview, RestoreKeyframes
from sparkui.models.offer import remember_declined
from sparkui.models.weights import get_weights
from sparkui.project.document import Document
from sparkui.project.folder import Project
from sparkui.workbench.opening import open_path

FPS, SEEKS, CLICKS, FEATURE = 24, 30, 11, 130_000

# Each times one seek: from the input event to the first paint that has the new picture.
SEEK = """async (frame) => {
  const [input, canvas] = [document.querySelector("[name=frame]"), document.querySelector(".picture")];
  const began = performance.now();
  input.value = frame;
  input.dispatchEvent(new Event("change"));
  do await new Promise(requestAnimationFrame); while (canvas.dataset.frame !== `${frame}`);
  return performance.now() - began;
}"""
STOCK_SEEK = """async (frame) => {
  const [input, image] = [document.querySelector("[type=range]"), () => document.querySelector(".image-frame img")];
  const [before, began] = [image()?.src, performance.now()];
  input.value = frame;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  do await new Promise(requestAnimationFrame); while (image()?.src === before || !image()?.complete);
  return performance.now() - began;
}"""
FRAMES_SHOWN = """async (seconds) => {
  const [canvas, end] = [document.querySelector(".picture"), performance.now() + 1000 * seconds];
  let count = 0;
  for (let last = canvas.dataset.frame; performance.now() < end; await new Promise(requestAnimationFrame)) {
    if (canvas.dataset.frame !== last) [last, count] = [canvas.dataset.frame, count + 1];
  }
  return count / seconds;
}"""
# From the pointer's release to the first paint that has the new outline.
OUTLINED = """(count) => new Promise((resolve) => {
  const canvas = document.querySelector(".picture");
  canvas.addEventListener("pointerup", async () => {
    const began = performance.now();
    do await new Promise(requestAnimationFrame); while (canvas.dataset.outlined !== `0:${count}`);
    window.latency = performance.now() - began;
  }, { once: true });
  resolve(window.latency = null);
})"""
WHEEL = """async () => {
  const [canvas, gaps] = [document.querySelector(".timeline"), []];
  for (let turn = 0, last = performance.now(); turn < 240; turn += 1) {
    const move = turn % 3 ? { deltaY: turn < 120 ? -33 : 33 } : { deltaX: 40 };
    canvas.dispatchEvent(new WheelEvent("wheel", { ...move, clientX: 700 }));
    await new Promise(requestAnimationFrame);
    gaps.push(-last + (last = performance.now()));
  }
  return gaps;
}"""


def make_film(file: Path, size: Size, frames: int) -> Path:
    """A pan to and fro, in H.264 with an I-frame every 12."""
    picture = resize(data.astronaut(), size.times(2))
    with av.open(str(file), "w") as output:
        stream = output.add_stream("libx264", FPS, {"g": "12", "crf": "20", "preset": "veryfast"})
        stream.width, stream.height = size
        for frame in range(frames):
            left = size.width - abs(2 * frame % (2 * size.width) - size.width)
            view = np.ascontiguousarray(picture[: size.height, left : left + size.width])
            output.mux(stream.encode(av.VideoFrame.from_ndarray(view, format="rgb24")))
        output.mux(stream.encode(None))
    return file


@contextmanager
def serving(*arguments: object) -> Iterator[str]:
    server = psutil.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.PIPE, text=True)
    try:
        yield next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
    finally:
        stop([*server.children(recursive=True), server])


def stop(processes: list[psutil.Process]) -> None:
    for process in processes:
        process.kill()
    psutil.wait_procs(processes)


def seconds_for(project: Project, task: ProjectTask) -> float:
    began = time.perf_counter()
    submit(project, task)
    while (job := jobs_of(project)[0]).active:
        time.sleep(0.01)
    assert job.state == "done", job.message
    return time.perf_counter() - began


def show(page: Page, address: str, film: Path) -> None:
    open_path(film)
    page.goto(address)
    page.locator(".picture[data-kind=png]").wait_for()


def scrubbing(page: Page, address: str, film: Path) -> None:
    def latency(script: str) -> float:
        times = []
        for frame in random.Random(0).sample(range(1, 10 * FPS), SEEKS):
            times.append(page.evaluate(script, frame))
            page.wait_for_timeout(1000)  # each page comes to rest
        return float(median(times))

    seconds_for(open_path(film), Analyze())
    with serving(Path(__file__).with_name("stock_page.py"), film) as stock_address:
        page.goto(stock_address)
        page.locator("[type=range]").wait_for()
        stock = latency(STOCK_SEEK)
    show(page, address, film)
    ours = latency(SEEK)
    print(f"scrubbing: {ours:.0f} ms against {stock:.0f} ms, {ours / stock:.2f}")
    page.keyboard.press("Space")
    print(f"playing the source: {page.evaluate(FRAMES_SHOWN, 5):.1f} of {FPS} frames a second")


def previewing(page: Page, address: str, film: Path) -> None:
    """Both are timed with the worker running and the keyframes restored, as they are by the time of a preview."""
    project = open_path(film)
    seconds_for(project, Analyze())
    take = project.read().take
    seconds_for(project, RestoreKeyframes(take=take, times=tuple(take.keyframes)))
    second = RenderPreview(take=project.read().take, frames=(FPS, 2 * FPS), box=None, guidances=(1,))
    guided, blind = (
        seconds_for(project, second.replace(box=(176, 116, 128, 128), guidances=(each,))) for each in (1, 0)
    )
    whole = seconds_for(project, second)
    print(f"preview: {guided:.1f} s against {whole:.1f} s for whole frames, {guided / whole:.2f}")
    print(f"with the blind pass for the live slider: {guided + blind:.1f} s, {(guided + blind) / whole:.2f}")

    show(page, address, film)
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("p")
    expect(page.locator(".guidance")).to_contain_text("live")
    page.get_by_label("Guidance", exact=True).hover()
    page.mouse.down()
    requests: list[object] = []
    page.on("request", lambda request: requests.append(request))
    track, labels = page.get_by_label("Guidance", exact=True).bounding_box(), set()
    assert track
    for step in range(40):
        page.mouse.move(track["x"] + track["width"] * step / 40, track["y"])
        page.wait_for_timeout(100)
        labels.add(page.locator(".label").nth(1).inner_text())
    print(f"dragging guidance: {len(requests)} requests, {len(labels)} values shown")
    page.mouse.up()


def selecting(page: Page, address: str, film: Path) -> None:
    """Each click makes a new region, which is then given a color."""
    get_weights(SAM2, lambda _: None)
    seconds_for(open_path(film), Analyze())
    show(page, address, film)
    began = time.perf_counter()
    page.keyboard.press("q")
    expect(page.locator(".regions")).to_contain_text("Click an object")
    print(f"from choosing the tool to the embedding: {time.perf_counter() - began:.1f} s")
    stage, places, times = page.locator(".picture"), random.Random(0), []
    for count in range(1, CLICKS + 1):
        page.evaluate(OUTLINED, count)
        stage.click(position={"x": places.uniform(250, 600), "y": places.uniform(150, 450)})
        times.append(page.wait_for_function("window.latency").json_value())
        page.locator(".swatches button").nth(count % 9).click()
        page.wait_for_timeout(1500)
    print(f"a click to its outline: {median(times):.0f} ms, and {max(times):.0f} at worst")


def feature(page: Page, address: str, film: Path) -> None:
    def as_analyzed(document: Document) -> Document:
        cuts, keyframes = ([Fraction(frame, FPS) for frame in range(step, FEATURE, step)] for step in (90, 20))
        return document.replace(take=document.take.with_cuts(cuts).with_picks(keyframes), analyzed=True)

    began, project = time.perf_counter(), open_path(film)
    project.amend(as_analyzed)
    show(page, address, film)  # it is being analyzed all the while
    print(f"opening it, to the first frame: {time.perf_counter() - began:.1f} s")
    seeks = [page.evaluate(SEEK, frame) for frame in random.Random(0).sample(range(FEATURE), SEEKS)]
    print(f"scrubbing: {median(seeks):.0f} ms")
    gaps = sorted(page.evaluate(WHEEL))
    print(f"timeline of {FEATURE:,} frames: {median(gaps):.0f} ms a redraw, {gaps[len(gaps) * 95 // 100]:.0f} at 95%")
    page.evaluate(SEEK, 1)  # which is no keyframe yet
    began = time.perf_counter()
    page.keyboard.press("a")
    seek = page.evaluate(SEEK, FEATURE // 2)
    page.locator("[data-command=undo][aria-disabled=false]").wait_for()
    print(f"adding a keyframe there: {time.perf_counter() - began:.1f} s, and a seek meanwhile: {seek:.0f} ms")
    assert jobs_of(project)[0].active, "The analysis ended too soon to be measured against."


def main() -> None:
    trials = {
        "scrubbing": (scrubbing, Size(960, 720), 10 * FPS),
        "previewing": (previewing, Size(480, 360), 3 * FPS),
        "selecting": (selecting, Size(720, 540), 3 * FPS),
        "feature": (feature, Size(64, 48), FEATURE),
    }
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ |= {"SPARKUI_HOME": scratch, "GRADIO_TEMP_DIR": scratch}
        remember_declined()
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        expect.set_options(timeout=300_000)
        with serving("-m", "app") as address:
            for name in sys.argv[1:] or trials:
                trial, size, frames = trials[name]
                with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                    trial(page, address, make_film(Path(scratch, f"{name}.mp4"), size, frames))
        stop([child for child in psutil.Process().children() if "sparkui.jobs.worker" in child.cmdline()])


if __name__ == "__main__":
    main()
