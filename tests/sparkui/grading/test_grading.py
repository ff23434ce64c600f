"""Grades, Auto and LUTs."""

import json
from itertools import product

import numpy as np
import pytest
from films import colorfulness, copy, gray, pan, psnr, read_video, save_video, two_shots
from skimage import data

from sparkui import UserError, restore
from sparkui.compare.sides import show
from sparkui.grading.cube import parse_cube
from sparkui.project.grade import Grade
from sparkui.workbench.edits import Mark, apply_edit
from sparkui.workbench.grades import PickGray, SetGrade
from sparkui.workbench.opening import open_path
from sparkui.workbench.snapshot import read_snapshot

ROWS = [f"{g:.6f} {r * b:.6f} {1 - b:.6f}" for b, g, r in product(np.linspace(0, 1, 5), repeat=3)]
CUBE = "\n".join(["LUT_3D_SIZE 5", *ROWS])
PICTURE = np.random.default_rng(0).random((8, 8, 3), np.float32)


def looked_up(picture):
    red, green, blue = np.moveaxis(picture, -1, 0)
    return np.stack([green, red * blue, 1 - blue], -1)


def lossless(file, frames):
    return save_video(file, frames, "ffv1", {"level": "3"}, "bgr0")


@pytest.mark.parametrize(
    "content",
    [
        CUBE.encode(),
        CUBE.encode("utf-16"),
        CUBE.replace(".", ",").encode(),
        f'# \xa9 Lab\nTITLE "#1 print"\n\nDOMAIN_MAX 1 1 1\n{CUBE} # end\n\n'.replace("\n", "\r\n").encode("cp1252"),
        CUBE.replace(" ", "\t").lower().encode("utf-8-sig"),
    ],
)
def test_a_lut_is_read_as_users_save_it(content):
    assert np.allclose(parse_cube(content, "look.cube").apply(PICTURE), looked_up(PICTURE), atol=1e-3)


def test_a_lut_may_have_a_domain_curves_or_both():
    halved = parse_cube(f"DOMAIN_MAX 2 2 2\n{CUBE}".encode(), "")
    assert np.allclose(halved.apply(PICTURE), looked_up(PICTURE / 2), atol=1e-3)
    assert np.allclose(parse_cube(b"LUT_1D_SIZE 2\n1 1 1\n0 0 0", "").apply(PICTURE), 1 - PICTURE)
    shaped = "\n".join(["LUT_1D_SIZE 2", "LUT_1D_INPUT_RANGE 0 2", "LUT_3D_SIZE 5", "1 1 1", "0 0 0", *ROWS])
    assert np.allclose(parse_cube(shaped.encode(), "").apply(PICTURE), looked_up(1 - PICTURE / 2), atol=1e-3)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no LUT_3D_SIZE"),
        (CUBE.rpartition("\n")[0], "124 rows of color, but its size calls for 125"),
        (CUBE.replace("0.250000", "nan", 1), "Line 7 "),
        ("LUT_3D_SIZE 100000", "from 2 to 160"),
        (f"DOMAIN_MAX 0 0 0\n{CUBE}", "range"),
    ],
)
def test_a_bad_lut_is_refused_by_name_before_any_rendering(video, home, text, words):
    (file := video.with_name("look.cube")).write_text(text)
    with pytest.raises(UserError, match=words) as refusal:
        copy(video, "out.mkv", lut=file)
    assert "look.cube" in str(refusal.value)
    assert not list(home.glob("cache/*/segments"))


def test_each_field_does_what_it_says_and_is_recorded_with_no_new_render(tmp_path, home):
    film = lossless(tmp_path / "film.mkv", frames := pan(data.coffee(), 2))
    (lut := tmp_path / "look.cube").write_text(CUBE)

    def graded(grade, **others):
        return read_video(copy(film, "out.mkv", grade=grade, overwrite=True, **others))

    levels = ((frames / 255 - 0.1) / 0.8).clip(0, 1) ** 0.5
    assert np.abs(graded("black=0.1, white=0.9, gamma=2") - 255 * levels).max() <= 1
    assert colorfulness(graded({"saturation": 0.5})) == pytest.approx(colorfulness(frames) / 2, rel=0.02)
    assert np.abs(graded("monochrome").astype(int) - gray(frames)).max() <= 1
    red, green, blue = graded("monochrome,tint=sienna").mean(axis=(0, 1, 2))
    assert red > green > blue
    assert (
        np.ptp(graded(f"gray=#{bytes(frames[0, 60, 40] // 2 + 60).hex()},white=1.5")[0, 60, 40])
        < np.ptp(frames[0, 60, 40]) / 2
    )
    assert np.abs(graded("gamma=2", lut=lut) - 255 * looked_up((frames / 255) ** 0.5)).max() <= 1
    recorded = json.loads((tmp_path / "out.mkv.sparkui.json").read_text())["grade"]
    assert (recorded["gamma"], recorded["lut"]["name"]) == (2, "look.cube")
    assert len(list(home.glob("cache/*/segments/*"))) == 1
    with pytest.raises(UserError, match="no contrast"):
        graded("contrast=2")


def test_auto_recovers_faded_color_steadily_and_leaves_bars_and_good_film(tmp_path):
    truth = pan(data.astronaut(), 8)
    faded = np.uint8(255 * ((0.28, 0.12, 0.14) + (0.62, 0.65, 0.55) * (truth / 255) ** (0.85, 1, 1.05)))
    faded[:, :, :12] = truth[:, :, :12] = 0
    result = read_video(copy(lossless(tmp_path / "faded.mkv", faded), "out.mkv", grade="auto"))
    assert psnr(result, truth) > psnr(faded, truth) + 7
    assert not result[:, :, :12].any()
    assert all(len(np.unique(result[..., 0][faded[..., 0] == level])) == 1 for level in (100, 150, 200))
    assert psnr(read_video(copy(lossless(tmp_path / "good.mkv", truth), "kept.mkv", grade="auto")), truth) > 27


@pytest.mark.parametrize("level", [0, 128, 255])
def test_auto_leaves_a_blank_shot(tmp_path, level):
    film = lossless(tmp_path / "film.mkv", np.full((2, 32, 48, 3), level, np.uint8))
    assert np.abs(read_video(copy(film, "out.mkv", grade="auto")).astype(int) - level).max() <= 1


def test_a_shots_grade_goes_before_the_films(tmp_path):
    film = lossless(tmp_path / "film.mkv", frames := two_shots(6, 6))
    result = read_video(copy(film, "out.mkv", grade="gamma=2", shot_grade={8: "white=1.5"}))
    assert np.abs(result - 255 * (frames / np.repeat([255, 382.5], 6)[:, None, None, None]) ** 0.5).max() <= 1


def test_a_click_makes_gray_and_a_grade_is_pasted_into_the_marked_shots(tmp_path):
    frames = np.uint8(np.concatenate([two_shots(4, 4)] * 2) * (0.9, 0.8, 0.6))
    project = open_path(lossless(tmp_path / "film.mkv", frames))
    project.edit_take("cuts", lambda take: take.with_cuts(map(read_snapshot(project).film.time, (4, 8, 12))))
    apply_edit(read_snapshot(project), SetGrade(kind="grade", frame=0, scope="film", grade=Grade(gamma=1.2)))
    apply_edit(read_snapshot(project), PickGray(kind="gray", frame=1, scope="shot", point=(0.5, 0.5)))
    apply_edit(read_snapshot(project), Mark(kind="mark", frames=(6, 10)))
    own = read_snapshot(project).shot_at(0)[1].grade
    apply_edit(read_snapshot(project), SetGrade(kind="grade", frame=0, scope="marked", grade=own))
    exported = read_video(restore(project.folder, tmp_path / "out.mkv", engine="bypass", scale=1))
    assert [colorfulness(exported[frame]) < 3 for frame in (0, 4, 8, 12)] == [True, True, True, False]
    assert np.abs(255 * show(read_snapshot(project), "result", 5).read().clip(0, 1) - exported[5]).max() <= 1
