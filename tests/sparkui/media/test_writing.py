from fractions import Fraction

import av
import numpy as np
import pytest
from films import (
    BEEP,
    PATCH,
    beep_delay,
    frame_times,
    number_of,
    numbered_frames,
    read_video,
    save_video,
    sound_packets,
)

from sparkui.media import open_source
from sparkui.media.formats import CODECS, CONTAINERS
from sparkui.media.writing import write_video


def copy(file, name, codec=None):
    source, output = open_source(file), file.with_name(name)
    codec = CODECS[codec or CONTAINERS[output.suffix].codecs[0]]
    write_video(output, source.read(range(len(source))), source.size, source, codec)
    return output


def test_h264_is_converted_as_it_is_tagged(video):
    output = copy(video, "out.mp4")
    with av.open(str(output)) as container:
        assert next(container.decode(video=0)).colorspace == 1
    frames = read_video(output)
    assert [number_of(frame) for frame in frames] == list(range(12))
    assert frames[:, -8, 16].mean(axis=0) == pytest.approx(PATCH, abs=2.5)


@pytest.mark.parametrize(("dtype", "stored", "read"), [(np.uint8, "bgr0", "rgb24"), (np.uint16, "gbrp16le", "rgb48le")])
def test_ffv1_loses_nothing(dtype, stored, read, tmp_path):
    frames = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(3, 33, 47, 3), dtype=dtype)
    output = copy(save_video(tmp_path / "in.mkv", frames, "ffv1", pixels=stored), "out.mkv")
    assert np.array_equal(read_video(output, read), frames)


def test_an_odd_size_gains_an_edge_in_h264(tmp_path):
    file = save_video(tmp_path / "in.mkv", numbered_frames(2)[:, :33, :47].copy(), "ffv1", pixels="bgr0")
    padded = np.pad(read_video(file), ((0, 0), (0, 1), (0, 1), (0, 0)), "edge")
    assert np.abs(read_video(copy(file, "out.mp4")).astype(int) - padded).mean() < 5


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.mov"])
def test_uneven_timing_is_kept(name, tmp_path):
    times = [Fraction(number, 25) for number in (0, 1, 2, 6, 7, 15, 16)]
    output = copy(save_video(tmp_path / "in.mkv", numbered_frames(7), times=times), name)
    assert frame_times(output) == pytest.approx(times, abs=0.001)


def test_sound_is_copied_untouched(video):
    assert sound_packets(copy(video, "out.mp4")) == sound_packets(video)


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv", "out.mov"])
@pytest.mark.parametrize(
    ("name", "sound", "picture_start", "sound_start"),
    [
        ("in.mp4", "aac", 0, 0),
        ("in.mov", "pcm_s16le", 0, 0),
        ("in.mkv", "flac", 0, 0.12),
        ("in.mkv", "flac", 1, 0),
        ("in.mkv", "libmp3lame", 0, 0),
        ("in.mkv", "libopus", 0, 0),
        ("in.ts", "mp2", 90, 90),
        ("in.ts", "ac3", 90, 89.6),
    ],
)
def test_sound_stays_in_sync(name, sound, picture_start, sound_start, output, tmp_path):
    times = [picture_start + Fraction(number, 25) for number in range(20)]
    file = save_video(tmp_path / name, numbered_frames(20), times=times, sound=sound, sound_start=sound_start)
    assert beep_delay(file) == pytest.approx(BEEP, abs=0.03)
    assert beep_delay(copy(file, output)) == pytest.approx(beep_delay(file), abs=0.005)
