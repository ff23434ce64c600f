"""Pictures and folders as scanners and editors save them, and video that is not shown as it is stored."""

import os
import struct
import sys
from fractions import Fraction

import av
import imagecodecs
import numpy as np
import pytest
import tifffile
from films import (
    copy,
    frame_times,
    gray,
    joined,
    number_of,
    numbered_frames,
    psnr,
    read_folder,
    read_video,
    save_folder,
    save_picture,
    save_video,
)
from PIL import Image

from sparkui import restore
from sparkui.media import open_source
from sparkui.media.stills import read_still
from sparkui.media.writing import write_frames
from sparkui.workbench.opening import open_path
from sparkui.workbench.snapshot import read_snapshot

FRAMES = numbered_frames(8)
FRAME = FRAMES[5]
ORIENTED = {  # how a picture is stored so as to be shown upright under each of EXIF's orientations
    1: FRAME,
    2: FRAME[:, ::-1],
    3: FRAME[::-1, ::-1],
    4: FRAME[::-1],
    5: FRAME.swapaxes(0, 1),
    6: np.rot90(FRAME),
    7: FRAME[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(FRAME, -1),
}


def at_depth(levels, dtype):
    return levels.astype(dtype) * (np.iinfo(dtype).max // 255)


def shown(file):
    return np.rint(255 * open_source(file).frame(0))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("storage", [{}, {"compression": "lzw", "byteorder": ">"}, {"tile": (32, 32), "bigtiff": True}])
def test_planar_and_inverted_tiffs_are_read_as_they_are_shown(dtype, storage, tmp_path):
    planes, negative = at_depth(FRAME, dtype).transpose(2, 0, 1), ~at_depth(gray(FRAME)[..., 0], dtype)
    tifffile.imwrite(tmp_path / "planar.tif", planes, photometric="rgb", planarconfig="separate", **storage)
    tifffile.imwrite(tmp_path / "inverted.tif", negative, photometric="miniswhite", **storage)
    assert np.array_equal(shown(tmp_path / "planar.tif"), FRAME)
    assert np.array_equal(shown(tmp_path / "inverted.tif"), gray(FRAME))


@pytest.mark.parametrize(("exif", "dpx"), list(zip((1, 2, 4, 3, 5, 6, 8, 7), range(8), strict=True)))
def test_tiff_and_dpx_stand_upright(exif, dpx, tmp_path):
    stored = np.ascontiguousarray(ORIENTED[exif])
    tifffile.imwrite(tmp_path / "in.tif", at_depth(stored, np.uint16), extratags=[(274, "H", 1, exif)])
    write_frames(tmp_path, [stored / np.float32(255)], deep=True, suffix=".dpx")
    content = bytearray((file := tmp_path / "000000.dpx").read_bytes())
    struct.pack_into("<H" if content.startswith(b"XPDS") else ">H", content, 768, dpx)
    file.write_bytes(content)
    assert np.array_equal(shown(tmp_path / "in.tif"), FRAME)
    assert np.array_equal(shown(file), FRAME)


def test_a_dpx_serves_as_a_keyframe(tmp_path):
    write_frames(tmp_path, [FRAME / np.float32(255)], deep=False, suffix=".dpx")
    film, references = save_folder(tmp_path / "in", gray(FRAMES)), {5: tmp_path / "000000.dpx"}
    assert psnr(read_folder(restore(film, tmp_path / "out", scale=1, references=references))[5], FRAME) > 45


@pytest.mark.parametrize("name", ["in.tif", "in.png", "in.webp"])
def test_each_page_is_a_frame(name, tmp_path):
    first, *rest = map(Image.fromarray, FRAMES)
    thumbnail = [first.resize((12, 8))] if name == "in.tif" else []
    first.save(tmp_path / name, save_all=True, append_images=[*thumbnail, *rest], lossless=True)
    assert np.array_equal(read_video(copy(tmp_path / name, "out.mkv")), FRAMES)


def test_a_folder_is_read_at_the_depth_of_its_deepest_picture(tmp_path):
    folder, deep = save_folder(tmp_path / "in", FRAMES[:2]), at_depth(FRAME, np.uint16) // 3
    (folder / "scan 3.png").write_bytes(imagecodecs.png_encode(deep))
    assert np.array_equal(read_still(max(copy(folder, "out").glob("*.png"))).levels, deep)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("name", ["adobergb", "srgb"])
def test_a_color_profile_is_converted_and_srgb_stays_exact(name, dtype, tmp_path):
    profile, levels = imagecodecs.cms_profile(name), at_depth(FRAME, dtype)
    stored = (
        levels
        if name == "srgb"
        else imagecodecs.cms_transform(
            levels, imagecodecs.cms_profile("srgb"), profile, colorspace="rgb", outcolorspace="rgb"
        )
    )
    tifffile.imwrite(tmp_path / "in.tif", stored, iccprofile=profile)
    read = read_still(tmp_path / "in.tif").levels
    assert read.dtype == dtype
    assert np.array_equal(read, levels) if name == "srgb" else psnr(shown(tmp_path / "in.tif"), FRAME) > 45
    assert name == "srgb" or psnr(stored / (np.iinfo(dtype).max // 255), FRAME) < 35


def test_a_gray_profile_leaves_it_gray_and_a_damaged_one_is_ignored(tmp_path):
    linear = imagecodecs.cms_profile("gray", gamma=1.0)
    for name, profile in (("linear.png", linear), ("damaged.png", linear[:100])):
        Image.new("L", (8, 8), 55).save(tmp_path / name, icc_profile=profile)
    assert np.unique(shown(tmp_path / "linear.png")).tolist() == [128]
    assert np.unique(shown(tmp_path / "damaged.png")).tolist() == [55]


@pytest.mark.parametrize(
    ("names", "places", "words"),
    [
        ({"f0.tif": 0, "f0.jpg": 7, "f1.TIF": 1, "f1.jpg": 7}, [0, 1], "Left out: f0.jpg, f1.jpg"),
        ({"f0.png": 0, "f1.png": 1, "f4.png": 4, "a poster.jpg": 7}, [0, 1, 4], "left out: a poster.jpg"),
        ({"f0.png": 0, "f1.png": 1, "f2.png": 2, "f1 (2).png": 7}, [0, 1, 2], "left out: f1 (2).png"),
        ({"I_9998.png": 0, "I_9999.png": 1, "I_0001.png": 2, "I_0003.png": 4}, [0, 1, 2, 4], "begins at I_9998.png"),
        ({"998.png": 0, "999.png": 1, "000.png": 2}, [0, 1, 2], "begins at 998.png"),
        ({"a.png": 0, "b.png": 1, "c.png": 2}, [0, 1, 2], ""),
        ({f"{reel}{n}.png": 3 * place + n for place, reel in enumerate("ab") for n in range(3)}, list(range(6)), ""),
    ],
)
def test_a_folders_frames_are_told_from_its_other_pictures(names, places, words, tmp_path, caplog):
    (folder := tmp_path / "scans").mkdir()
    for name, number in names.items():
        save_picture(folder / name, FRAMES[number])
    written = copy(folder, "out.mkv")
    assert [number_of(frame) for frame in read_video(written)] == places
    assert [round(24 * time) for time in frame_times(written)] == places
    assert words in caplog.text if words else "Warning" not in caplog.text


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_mirrored_video_is_shown_as_a_player_shows_it(degrees, tmp_path):
    """The display matrix turns the stored frame, and then mirrors it."""
    stored = np.ascontiguousarray(np.rot90(FRAMES[:, :, ::-1], -degrees // 90, axes=(1, 2)))
    assert psnr(shown(save_video(tmp_path / "in.mov", stored, degrees=degrees, mirrored=True)), FRAMES[0]) > 28


def test_a_clean_aperture_is_cropped_to(tmp_path):
    padded = np.pad(FRAMES[:1], ((0, 0), (0, 0), (16, 16), (0, 0)))
    content = bytearray((file := save_video(tmp_path / "in.mov", padded)).read_bytes())
    movie = content.rindex(b"moov")
    entry = content.index(b"stsd", movie) + 12
    end = entry + int.from_bytes(content[entry : entry + 4])
    for box in (entry, *(content.index(name, movie) - 4 for name in b"moov trak mdia minf stbl stsd".split())):
        content[box : box + 4] = (int.from_bytes(content[box : box + 4]) + 40).to_bytes(4)
    content[end:end] = struct.pack(">I4s8I", 40, b"clap", 96, 1, 64, 1, 0, 1, 0, 1)
    file.write_bytes(content)
    assert psnr(shown(file), FRAMES[0]) > 28
    assert av.logging.get_level() is None


@pytest.mark.parametrize("wide", [{"pixel_shape": Fraction(2)}, {}])
def test_frames_of_another_shape_stand_between_bars(wide, tmp_path, caplog):
    bright = np.full((12, 64, 96, 3), 200, np.uint8)
    later = bright if wide else bright[:, :32]
    parts = [(bright, {"pixel_shape": Fraction(1)}), (later, wide)]
    files = [save_video(tmp_path / f"{n}.ts", frames, **shape) for n, (frames, shape) in enumerate(parts)]
    result = read_video(copy(joined(tmp_path / "in.ts", files), "out.mkv"))
    assert [int((frame[:, 48, 0] > 100).sum()) for frame in result] == [64] * 12 + [32] * 12
    assert "another shape at frames 12-23" in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a name is always valid text")
def test_a_name_that_is_not_valid_text_is_opened_and_saved(video, tmp_path):
    (folder := tmp_path / os.fsdecode(b"B\xe4nder")).mkdir()
    film = video.rename(folder / os.fsdecode(b"Fr\xfchling.mp4"))
    assert copy(film, os.fsdecode(b"\xdcbung.mp4")).exists()
    assert open_path(film) == open_path(film)
    assert len(read_snapshot(open_path(film)).film.source) == 12
