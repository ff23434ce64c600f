import random
from fractions import Fraction

import numpy as np
import pytest
from films import HEIGHT, PATCH, WIDTH, number_of, numbered_frames, save_folder, save_video

from sparkui import UserError
from sparkui.media import open_source
from sparkui.media.cursor import Cursor

REORDERED = {"g": "12", "bf": "2"}
FORMATS = {
    "film.mp4": ("libx264", REORDERED),
    "film.mkv": ("libx264", {"x264-params": "keyint=12:open-gop=1:scenecut=0"}),
    "film.ts": ("mpeg2video", REORDERED),
    "film.mpg": ("mpeg2video", REORDERED),
    "film.avi": ("mpeg4", REORDERED),
    "h264.avi": ("libx264", REORDERED),
    "film.h264": ("libx264", REORDERED),
    "film.webm": ("libvpx-vp9", {"g": "12"}),
}


@pytest.mark.parametrize("name", FORMATS)
def test_any_frame_can_be_read_in_any_order(name, tmp_path):
    source = open_source(save_video(tmp_path / name, numbered_frames(40), *FORMATS[name]))
    order = random.Random(0).sample(range(40), 40)
    assert [number_of(source.frame(index)) for index in order] == order
    assert [number_of(frame) for frame in source.read(range(13, 40))] == list(range(13, 40))
    assert [time - source.times[0] for time in source.times] == [Fraction(number, 25) for number in range(40)]


def test_a_cursor_steps_jumps_and_goes_back(tmp_path):
    cursor = Cursor(open_source(save_video(tmp_path / "film.mp4", numbered_frames(40), options=REORDERED)))
    order = [5, 6, 6, 9, 39, 38, 0, 12]
    assert [number_of(cursor.frame(index)) for index in order] == order


def test_iframes_are_listed(tmp_path):
    options = {"x264-params": "keyint=10:scenecut=0"}
    assert open_source(save_video(tmp_path / "film.mp4", numbered_frames(25), options=options)).iframes == (0, 10, 20)


@pytest.mark.parametrize(
    ("matrix", "tagged", "zoom"),
    [("ITU709", True, 1), ("ITU601", True, 14), ("ITU601", False, 1), ("ITU709", False, 14)],
)
def test_color_follows_the_tag_or_else_the_size(matrix, tagged, zoom, tmp_path):
    frames = numbered_frames(1).repeat(zoom, axis=1).repeat(zoom, axis=2)
    frame = open_source(save_video(tmp_path / "film.mp4", frames, matrix=matrix, tagged=tagged)).frame(0)
    assert frame[-8 * zoom, 16 * zoom] * 255 == pytest.approx(PATCH, abs=2.5)


def test_pixels_are_made_square_and_frames_upright(tmp_path):
    frames = numbered_frames(2)
    wide = open_source(save_video(tmp_path / "wide.mp4", frames, pixel_shape=Fraction(4, 3)))
    assert wide.frame(0).shape == (HEIGHT, WIDTH * 4 // 3, 3)
    sideways = np.ascontiguousarray(np.rot90(frames, -1, axes=(1, 2)))
    upright = open_source(save_video(tmp_path / "turned.mp4", sideways, degrees=90))
    assert np.abs(upright.frame(1) * 255 - frames[1]).mean() < 4


def test_a_folder_is_read_in_natural_order_without_its_litter(tmp_path):
    folder = save_folder(tmp_path / "scans", numbered_frames(11))
    for litter in ("Thumbs.db", "._scan 1.png"):
        (folder / litter).write_bytes(b"\0\5")
    source = open_source(folder, Fraction(18))
    assert [number_of(frame) for frame in source.read(range(11))] == list(range(11))
    assert source.times[9] == Fraction(1, 2)


def test_a_playlist_is_not_followed_to_other_files(video):
    playlist = video.with_name("list.mp4")
    playlist.write_text(f"ffconcat version 1.0\nfile {video.name}\n")
    with pytest.raises(UserError, match="not a video"):
        open_source(playlist)
