"""Curating footage, degrading it, and pairing two copies."""

from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest
from films import pan, psnr, save_folder, save_picture, save_video
from skimage import data

from engines.imaging.pixels import Size
from sparkui.common.progress import quiet
from sparkui.training.curating import curate, describe_curation, hold_out
from sparkui.training.footage import list_footage
from sparkui.training.material import Footage
from sparkui.training.pairing import match_clips

SIDE = Size(128, 128)


def clips_of(file):
    return list(curate(file, SIDE, SIDE, quiet))


def test_shots_that_are_short_soft_or_still_are_left_out_and_the_rest_cropped_to_its_motion(tmp_path):
    moving = np.stack([data.coffee()[:256, :384]] * 12)
    for number, frame in enumerate(moving):
        frame[150:230, 250 + 2 * number : 330 + 2 * number] = data.astronaut()[60:140, 180:260]
    soft = np.stack([cv2.GaussianBlur(frame, (0, 0), 7) for frame in pan(data.astronaut(), 12, scale=4)])
    still, short = pan(data.rocket(), 12, scale=4, step=0), pan(data.astronaut(), 6, scale=4)[:, ::-1]
    clips = clips_of(save_video(tmp_path / "film.mp4", np.concatenate([moving, soft, still, short])))
    assert [(clip.start, clip.fault) for clip in clips] == [(0, None), (12, "soft"), (24, "still"), (36, "short")]
    assert clips[0].box.left > 150
    assert clips[0].box.top > 60
    assert describe_curation(clips).startswith("Kept 1 clip of 12 frames in all. Left out as soft: 1 clip of 12 frames")


def test_a_large_soft_scan_is_reduced_until_it_is_sharp(tmp_path):
    (clip,) = clips_of(save_picture(tmp_path / "scan.png", cv2.GaussianBlur(data.astronaut(), (0, 0), 2)))
    assert (clip.fault, clip.reduction) == (None, 2)


def test_what_is_held_out_is_never_learned_from(good):
    (clip,) = clips_of(good)
    (learned,), (scored,) = hold_out([clip])
    assert (learned.start, learned.stop, scored.start, scored.stop) == (0, 21, 21, 30)
    learned, scored = hold_out([replace(clip, shot=shot, start=part) for shot in range(30) for part in (0, 1)])
    assert [each.shot for each in scored] == [5, 5, 15, 15, 25, 25]
    assert len(learned) == 54


def test_a_folder_of_frames_is_a_film_and_one_of_photographs_is_not(tmp_path):
    film = save_folder(tmp_path / "frames", pan(data.astronaut(), 10))
    unlike = [
        np.rot90(each[:256, :256], turn)
        for each in (data.astronaut(), data.coffee(), data.chelsea())
        for turn in range(4)
    ]
    photographs = save_folder(tmp_path / "photographs", unlike)
    (tmp_path / "notes.txt").write_text("reel 1")
    assert list(list_footage(tmp_path)) == [film, *sorted(photographs.iterdir())]


@pytest.mark.parametrize(
    ("degradation", "least", "most"), [("bicubic", 99, 1000), ("scan", 26, 60), ("two-rounds", 17, 30)]
)
def test_each_degradation_harms_as_it_should_and_repeats(good, degradation, least, most):
    footage = Footage(clips_of(good), Size(256, 192), degradation)
    pairs = [footage.pair(frames, np.random.default_rng(seed)) for seed, frames in enumerate([1, *[4] * 11])]
    assert {(pair.source.shape[1:], pair.truth.shape[1:]) for pair in pairs} == {((48, 64, 3), (192, 256, 3))}
    assert least < np.median([cv2.PSNR(pair.source, pair.scanned) for pair in pairs]) < most
    assert np.array_equal(footage.pair(4, np.random.default_rng(3)).source, pairs[3].source)


def test_each_kind_of_wear_is_in_the_source_alone_and_has_its_own_shape(good):
    def marks(kind):
        pair = Footage([], SIDE, "bicubic", [kind]).degrade(
            np.full((8, 256, 256, 3), 128, np.uint8), np.random.default_rng(0)
        )
        assert (pair.truth == 128).all()
        assert (pair.scanned == 128).all()
        return pair.source[..., 1].astype(int) - 128

    assert (marks("grain") != 0).mean() > 0.8
    assert 0 < (marks("dust") != 0).mean() < 0.1
    assert (np.ptp(marks("scratches"), axis=1).max(), np.ptp(marks("flicker"), axis=(1, 2)).max()) == (0, 0)
    assert np.ptp(marks("scratches"), axis=2).min() > 5
    assert np.ptp(marks("flicker")) > 2


def is_turned(pair, other, onward, down):
    return all(np.array_equal(one[::onward, ::down], two) for one, two in zip(pair[:3], other[:3], strict=True))


def test_a_poor_copy_is_matched_in_time_place_and_tone(tmp_path):
    frames = pan(data.astronaut(), 24, scale=4, step=5)
    for number, frame in enumerate(frames):  # or a shift could stand in for another frame
        frame[170:240, 300 - 9 * number : 370 - 9 * number] = data.chelsea()[80:150, 130:200]
    shown = [*range(3, 12), *range(14, 24)]  # it lacks the start, and two frames at a splice
    tighter = [
        cv2.resize(frame[10:246, 24 + at % 2 : 372 + at % 2], (174, 118), interpolation=cv2.INTER_AREA)
        for at, frame in enumerate(frames[shown])
    ]
    leader = [cv2.resize(frame, (174, 118)) for frame in pan(data.coffee(), 7)]
    poor = save_video(tmp_path / "poor.mp4", np.uint8(np.stack(leader + tighter) * (0.8, 0.7, 0.6) + 30))
    clips = clips_of(save_video(tmp_path / "good.mp4", frames))
    (clip,) = match_clips(clips, poor, 64, quiet)
    assert (clip.match.start, clip.match.frames) == (7, shown)
    pair = Footage([clip], SIDE, "scan", for_scoring=True).pair(19, np.random.default_rng(0))
    assert pair.scale == 2
    assert psnr(pair.source, pair.scanned) > 33
    plain, varied = (Footage([clip], SIDE, "scan", is_for_small_network=small) for small in (False, True))
    turns = set()
    for seed in range(12):
        one, other = (footage.pair(3, np.random.default_rng(seed)) for footage in (plain, varied))
        (turn,) = (turn for turn in product((1, -1), repeat=2) if is_turned(one, other, *turn))
        turns.add(turn)
    assert len(turns) > 2
    (unmatched,) = match_clips(clips, save_video(tmp_path / "other.mp4", pan(data.coffee(), 12, 2)), 64, quiet)
    assert unmatched.fault == "not found in the poor copy"
