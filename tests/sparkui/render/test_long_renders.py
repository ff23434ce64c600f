"""Parts, the cache's limit, and going on after a kill, a full disk or damage."""

import errno
import os
import random
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from films import beep_delay, frame_times, number_of, numbered_frames, read_folder, read_video, save_picture, save_video

from engines.lite import LITE
from sparkui import UserError, restore
from sparkui.common.progress import quiet
from sparkui.export import parts
from sparkui.film import storage
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import Propagate
from sparkui.models.engines import identify
from sparkui.render import renderer
from sparkui.workbench.opening import open_path

COUNT, PART = 60, 12
OPTIONS = {"scale": 1, "keyframes": "every:6", "strength": 0.9, "overwrite": True}  # so that keyframes are made


class Stop(BaseException):
    pass


@pytest.fixture(autouse=True)
def short_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_FRAMES", PART)


@pytest.fixture
def film(tmp_path):
    return save_video(tmp_path / "film.mp4", numbered_frames(COUNT), sound="aac")


@pytest.fixture
def run(film, tmp_path):
    return lambda **options: read_video(restore(film, tmp_path / "out.mkv", **OPTIONS | options))


@pytest.fixture
def whole(run, home):
    """The result of a render that nothing disturbed. It leaves no cache."""
    frames = run()
    shutil.rmtree(home)
    return frames


@pytest.fixture
def rendered(monkeypatch):
    """The first frames of the segments that are rendered from now on."""
    starts, restore_segment = [], renderer.restore_segment

    def noting(segment, *others):
        starts.append(segment.frames.start)
        return restore_segment(segment, *others)

    monkeypatch.setattr(renderer, "restore_segment", noting)
    return starts


def cached(kind):
    return [item for item in storage.list_items(storage.list_caches()) if item.path.parent.name == kind]


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "h264"), ("a.mp4", "h265"), ("a.mov", None), ("a.mkv", "h264")])
def test_joined_parts_keep_every_frame_its_time_and_the_sound(name, codec, tmp_path):
    times = [Fraction(number + number // 7, 25) for number in range(2 * PART + 1)]
    film = save_video(tmp_path / "uneven.mp4", numbered_frames(len(times)), times=times, sound="aac")
    output = restore(film, tmp_path / name, engine="bypass", scale=1, codec=codec)
    assert len(cached("parts")) == 3
    assert [number_of(frame) for frame in read_video(output)] == list(range(len(times)))
    assert np.diff(frame_times(output)) == pytest.approx(np.diff(np.float64(times)), abs=0.001)
    assert beep_delay(output) == pytest.approx(beep_delay(film), abs=0.002)


def test_a_film_far_larger_than_the_limit_is_rendered_and_goes_on_from_its_parts(whole, run, rendered, film, tmp_path):
    storage.set_limit(1e-6)
    most = 0

    def stopping(progress):
        nonlocal most
        most = max(most, len(cached("segments")))
        if len(cached("parts")) >= 3:
            raise Stop

    with pytest.raises(Stop):
        run(progress=stopping)
    assert most <= 7 < COUNT // 6
    restore(film, tmp_path / "other", engine="bypass", scale=1, preview=range(2), box=(0, 0, 16, 16))
    rendered.clear()
    assert np.array_equal(run(), whole)
    assert min(rendered) >= 3 * PART - 6


def test_one_changed_keyframe_costs_only_its_parts_even_with_no_segment_left(run, rendered, tmp_path):
    before = run()
    for item in cached("segments"):
        shutil.rmtree(item.path)
    rendered.clear()
    assert np.array_equal(run(), before)
    assert rendered == []
    run(keyframes=[*range(0, COUNT, 6), 27])
    assert rendered == [18, 24, 27, 30]


def test_eviction_takes_the_oldest_and_spares_keyframes_and_what_is_claimed(film):
    project = open_path(film)
    take = project.read().take.with_settings(scale=1, strength=0.9).with_picks(Fraction(n, 25) for n in (10, 30, 50))
    perform(project, Propagate(take=take), quiet)
    pictures = sorted([*project.keyframes.iterdir(), *(project.cache / "keyframes").iterdir()])
    for age, item in enumerate(items := cached("segments")):
        os.utime(item.path, (age, age))
    storage.claim(project.cache, [items[0].path])
    storage.set_limit((sum(item.size for item in items) - 1) / storage.DISK_GB)
    storage.evict(project.cache)
    assert [item.path.exists() for item in items] == [True, False, True, True]
    storage.clear(storage.list_caches())
    assert [item.path.exists() for item in items] == [True, False, False, False]
    assert all(picture.exists() for picture in pictures)
    storage.set_limit(1e-6)
    with pytest.raises(UserError, match=r"limit is 1\.0 kB\. Export it"):
        perform(project, Propagate(take=take), quiet)


@pytest.mark.parametrize("seed", range(3))
def test_a_full_disk_loses_nothing(seed, whole, run, monkeypatch, tmp_path):
    (tmp_path / "out.mkv").write_bytes(b"an earlier export")
    room = random.Random(seed).randrange(5, 110)

    def filling(_):
        nonlocal room
        if (room := room - 1) < 0:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", filling)
        with pytest.raises(OSError, match="No space"):
            run()
    assert (tmp_path / "out.mkv").read_bytes() == b"an earlier export"
    assert not list(tmp_path.rglob(".partial*"))
    assert np.array_equal(run(), whole)


def test_whatever_in_the_cache_is_cut_short_is_made_again(run, home):
    options, choose = {"keyframes": "auto", "prepare": "deflicker"}, random.Random(0)
    whole = run(**options)
    for _ in range(2):
        files = [file for file in sorted(home.glob("cache/**/*")) if file.is_file()]
        by_kind = {(file.relative_to(home).parts[2:3], file.suffix): file for file in choose.sample(files, len(files))}
        assert len(by_kind) >= 9
        for file in (*by_kind.values(), *home.glob("cache/*/parts/*/video.mkv")):
            os.truncate(file, choose.randrange(file.stat().st_size or 1))
        assert np.array_equal(run(**options), whole)


def test_a_frame_that_has_rotted_is_rendered_again_and_no_other(run, rendered, film, tmp_path):
    whole = run()
    frame = cached("segments")[0].path / "000002.tif"
    frame.write_bytes((content := frame.read_bytes())[:200] + bytes(50) + content[250:])
    rendered.clear()
    assert np.array_equal(read_folder(restore(film, tmp_path / "frames", **OPTIONS)), whole)
    assert len(rendered) == 1


def test_a_render_that_is_killed_at_random_moments_ends_as_one_that_is_not(whole, film, home, tmp_path):
    output, choose = tmp_path / "killed.mkv", random.Random(0)
    command = [
        sys.executable,
        "-m",
        "app",
        "restore",
        film,
        "-o",
        output,
        "--scale=1",
        "--keyframes=every:6",
        "--strength=0.9",
    ]
    for kind, count in (("keyframes", 2), ("segments", 5)):
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while len(list(home.glob(f"cache/*/{kind}/[!.]*"))) < count and process.poll() is None:
                time.sleep(0.005)
            time.sleep(choose.uniform(0, 0.03))
            process.kill()
        assert not output.exists()
    kept = {item.path: item.path.stat().st_ino for item in cached("segments")}
    subprocess.run(command, check=True, capture_output=True)
    assert np.array_equal(read_video(output), whole)
    assert {path: path.stat().st_ino for path in kept} == kept
    assert not list(tmp_path.rglob(".partial*"))


def test_several_films_go_into_a_folder_past_a_bad_one(video, tmp_path):
    (bad := tmp_path / "notes.avi").write_text("Reel 3 is missing.")
    still = save_picture(tmp_path / "still.png", numbered_frames(1)[0])
    command = [
        *(sys.executable, "-m", "app"),
        "restore",
        "--engine=bypass",
        "--codec=prores",
        "-o",
        tmp_path / "all",
    ]
    done = subprocess.run([*command, video, bad, still], capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (
        1,
        "1 of 3 films failed, for the reasons above: notes.avi.",
    )
    assert [len(read_video(tmp_path / "all" / name)) for name in ("film.mov", "still.mov")] == [12, 1]
    done = subprocess.run([*command, video, tmp_path / "Film.avi"], capture_output=True, text=True)
    assert "both be written to film.mov" in done.stderr


def test_installing_again_costs_no_rendered_work(tmp_path):
    def installed(folder):
        (tmp_path / folder).mkdir()
        copy = shutil.copyfile(LITE.weights.bundled, tmp_path / folder / "blind.safetensors")
        os.utime(copy, (len(folder), len(folder)))
        return replace(LITE, weights=replace(LITE.weights, bundled=copy)), copy

    before, newer = identify(*installed("old")), installed("newer")
    assert identify(*newer) == before
    newer[1].write_bytes(b"other weights")
    assert identify(*newer) != before
