"""Work that is spared: pixels that hold no detail, and keyframes that hold nothing for Lite."""

import json

import cv2
import numpy as np
import pytest
from films import colorfulness, pan, psnr, read_folder, read_video, save_folder, save_picture, save_video
from skimage import data

from sparkui import restore
from sparkui.film.detail import find_reduction
from sparkui.film.film import Film
from sparkui.media.pictures import pack, unpack
from sparkui.render import restoring
from sparkui.render.pace import read_paces
from sparkui.workbench.opening import open_path


def enlarged(width, count=5, photograph=None):
    views = pan(data.astronaut() if photograph is None else photograph, count, scale=4, step=3)
    return np.stack(
        [
            cv2.resize(cv2.GaussianBlur(view, (0, 0), 0.6), (width, width * 2 // 3), interpolation=cv2.INTER_CUBIC)
            for view in views
        ]
    )


def grainy(frames, amount=4):
    return np.uint8((frames + np.random.default_rng(0).normal(0, amount, (*frames.shape[:3], 1))).round().clip(0, 255))


def finest(frames):
    return np.stack([frame - cv2.GaussianBlur(frame, (0, 0), 0.7) for frame in np.float32(frames)])


def factor(folder, scale):
    return find_reduction(Film.of(open_path(folder)), scale).factor


def test_only_soft_film_and_scans_are_reduced(tmp_path):
    sharp = np.tile(data.astronaut()[None, :400], (1, 1, 3, 1))
    films = {
        "soft": grainy(enlarged(768, 1)),
        "sharp": sharp[:, :, :768],
        "scan": sharp,
        "soft scan": grainy(enlarged(1536, 1)),
    }
    found = {
        name: [factor(folder, scale) for scale in (1, 2, 4)]
        for name, frames in films.items()
        if (folder := save_folder(tmp_path / name, frames))
    }
    assert found == {"soft": [2, 2, 1], "sharp": [1, 1, 1], "scan": [2, 1, 1], "soft scan": [4, 4, 4]}


def test_soft_film_loses_its_noise_and_keeps_a_sharp_title(tmp_path):
    clean = enlarged(768)
    clean[:, 20:44, 20:80] = np.tile(np.uint8([[[230]], [[20]]]), (12, 1, 1))
    film = save_folder(tmp_path / "film", worn := grainy(clean))
    result = read_folder(restore(film, tmp_path / "out", scale=1, guidance=0))
    assert factor(film, 1) == 2
    assert finest(result)[:, 100:].std() < 0.7 * finest(worn)[:, 100:].std()
    assert psnr(result[:, 24:40, 24:76], clean[:, 24:40, 24:76]) > 25


def test_a_scan_keeps_its_grain_and_depth_however_it_is_read(tmp_path, monkeypatch):
    levels = grainy(enlarged(1152)).astype(np.uint16) * 256 + np.random.default_rng(1).integers(
        256, size=3, dtype=np.uint16
    )
    scan = save_video(tmp_path / "scan.mkv", levels, "ffv1", {"level": "3"}, "gbrp16le")
    result = read_video(restore(scan, tmp_path / "held.mkv", scale=1), "rgb48le")
    assert np.corrcoef(finest(result).ravel(), finest(levels).ravel())[0, 1] > 0.9
    assert len(np.unique(result)) > 10_000
    assert not np.array_equal(result, levels)
    monkeypatch.setattr(restoring, "MOST_HELD", 0)
    monkeypatch.setenv("SPARKUI_HOME", str(tmp_path / "other"))
    assert np.array_equal(read_video(restore(scan, tmp_path / "reread.mkv", scale=1), "rgb48le"), result)


def test_a_keyframe_is_carried_through_a_scan_at_its_full_size(tmp_path):
    truth = enlarged(1152)
    scan = save_folder(tmp_path / "scan", grainy(truth[..., 1:2].repeat(3, axis=3)))
    own = {"references": {2: save_picture(tmp_path / "own.png", truth[2])}, "keyframes": "none", "color_only": True}
    result = read_folder(restore(scan, tmp_path / "out", scale=1, **own))
    assert all(colorfulness(frame) > 0.85 * colorfulness(true) for frame, true in zip(result, truth, strict=True))


def test_the_bundled_upscalers_keyframes_are_not_made_yet_guidance_sharpens(video, tmp_path, home):
    blind, half, full = (read_folder(restore(video, tmp_path / f"{n}", scale=2, guidance=n / 2)) for n in range(3))
    assert not list(home.glob("cache/*/keyframes/*")) + list(home.glob("cache/*/agreement/*"))
    assert finest(full).std() > 1.02 * finest(blind).std()
    assert np.abs(half - (blind / 2 + full / 2)).mean() < 0.5
    record = json.loads((tmp_path / "2.sparkui.json").read_text())
    assert (record["shots"][0]["keyframes"], list(record["weights"])) == ({}, ["lite"])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("size", [(1, 1), (67, 3), (130, 45)])
def test_cached_frames_come_back_exact_and_damage_shows(dtype, size):
    color = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(*size, 3), dtype=dtype)
    for levels in (color, color[..., :1].repeat(3, axis=2)):
        content = pack(levels)
        assert np.array_equal(unpack(content), levels)
        with pytest.raises(ValueError, match=r"^$"):
            unpack(content[:-9] + bytes([content[-9] ^ 1]) + content[-8:])


def test_the_estimate_counts_every_stage_and_each_learns_its_own_pace(video, tmp_path, monkeypatch):
    monkeypatch.setattr("sparkui.render.estimate.first_pace", lambda *_: 1)

    def expected(name, **options):
        reports = []
        monkeypatch.setenv("SPARKUI_HOME", str(tmp_path / name))
        restore(video, tmp_path / f"{name}.mp4", progress=reports.append, **{"scale": 2} | options)
        left = [each.seconds_left for each in reports if each.stage == "Rendering"]
        assert left[-1] < 0.1 * left[0]
        return left[0]

    plain = expected("plain")
    assert expected("encoding", codec="h265") > plain
    assert expected("cleaning", prepare="dust") > plain
    assert expected("keyframes", strength=0.9) > 1.5 * plain
    monkeypatch.setattr("sparkui.render.estimate.SHORTEST_TIMING", 1e-6)
    expected("learning", strength=0.9, keyframes=[2, 8])
    assert read_paces().keys() >= {"upscaling 0", "lite with keyframes"}
