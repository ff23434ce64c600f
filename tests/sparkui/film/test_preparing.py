"""Preparation in a project and on the command line: trim, crop, and the user's work staying in place."""

import json

import av
import numpy as np
import pytest
from films import (
    BEEP,
    beep_delay,
    copy,
    gray,
    number_of,
    pan,
    psnr,
    read_folder,
    read_video,
    save_folder,
    save_picture,
    with_extras,
)
from skimage import data

from sparkui import UserError, restore
from sparkui.common.progress import quiet
from sparkui.compare.sides import list_sides, show
from sparkui.film.needs import known_needs
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import Analyze, Propagate
from sparkui.project.keyframes import Stroke
from sparkui.render.estimate import pending
from sparkui.workbench.opening import open_path
from sparkui.workbench.retouching import add_stroke
from sparkui.workbench.round_trip import import_pictures
from sparkui.workbench.snapshot import read_snapshot
from sparkui.workbench.working_picture import working_picture

CROP = (16, 8, 64, 48)
TRUTH = pan(data.astronaut(), 12, scale=2)


def prepare(project, part, value):
    def change(document):
        chosen = document.preparation
        return document.with_preparation(
            chosen.with_enabled(part, False) if value is None else chosen.with_value(part, value)
        )

    project.edit("edit", change)


def picture(project, frame=5):
    return working_picture(read_snapshot(project), frame)


@pytest.fixture
def reel(tmp_path):
    """A gray pan that weaves, at ×2."""
    frames = [
        np.roll(frame, 2 * (-1) ** (n // 2 + n % 3), 0) for n, frame in enumerate(gray(pan(data.astronaut(), 12)))
    ]
    project = open_path(save_folder(tmp_path / "reel", frames))
    project.edit_take("edit", lambda take: take.with_settings(scale=2))
    return project


@pytest.mark.parametrize("name", ["out.mp4", "out.mov", "out.mkv"])
def test_a_trim_keeps_its_frames_with_their_sound_subtitles_and_chapters(name, video, tmp_path):
    output = copy(with_extras(video, tmp_path / "extras.mkv"), name, trim=range(6, 8))
    assert [number_of(frame) for frame in read_video(output)] == [6, 7]
    assert beep_delay(output) == pytest.approx(beep_delay(tmp_path / "extras.mkv") - 6 / 25, abs=0.005)
    with av.open(str(output)) as container:
        assert container.duration / av.time_base < 0.14
        assert [chapter["metadata"]["title"] for chapter in container.chapters()] == ["Reel 1"]
        assert any("Grüß".encode() in bytes(packet) for packet in container.demux(subtitles=0))


def test_sound_from_beyond_a_trim_is_left_out(video):
    assert BEEP > 4 / 25
    assert beep_delay(copy(video, "out.mp4", trim=range(4))) is None


def test_a_trim_changes_no_pixel_and_renders_only_what_it_keeps(tmp_path):
    project = open_path(save_folder(tmp_path / "reel", pan(data.astronaut(), 60, step=1)))
    project.edit_take("edit", lambda take: take.with_settings(scale=1, guidance=0))
    whole, film = read_snapshot(project).plan, read_snapshot(project).film
    prepare(project, "trim", (film.time(40), film.time(50)))
    assert read_snapshot(project).plan.segments == whole.segments[1:]
    perform(project, Propagate(take=project.read().take), quiet)
    snapshot = read_snapshot(project)
    assert (pending(snapshot.plan), show(snapshot, "result", 10), show(snapshot, "result", 45).kind) == (
        [],
        None,
        "result",
    )


def test_bars_are_cropped_by_name_and_the_record_says_so(tmp_path):
    frames = np.pad(pan(data.coffee(), 6, step=0) // 2 + 60, ((0, 0), (0, 0), (20, 20), (0, 0)))
    output = copy(save_folder(tmp_path / "reel", frames), "out", prepare="Crop, dust=0.25")
    assert np.array_equal(read_folder(output), frames[:, :, 21:-21])
    record = json.loads(output.with_name("out.sparkui.json").read_bytes())
    assert {name: each for name, each in record["preparation"]["repairs"].items() if each} == {
        "crop": [21, 0, 94, 64],
        "dust": 0.25,
    }


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"prepare": "dust,sharpen"}, "cannot take sharpen"),
        ({"prepare": {"dust": 3}}, "dust cannot be 3"),
        ({"prepare": ["steady=much"]}, "steady cannot be much"),
        ({"crop": (50, 0, 60, 60)}, "crop does not lie within the film's 96×64"),
        ({"trim": range(5, 20)}, "no frame 19"),
        ({"trim": range(5, 2)}, "must run in order"),
        ({"prepare": "dust", "raw": True}, "no preparation"),
    ],
)
def test_bad_preparation_is_refused(options, words, video):
    with pytest.raises(UserError, match=words):
        copy(video, "out.mp4", **options)


def test_a_picture_and_a_stroke_stay_in_place_when_the_crop_changes(reel, tmp_path):
    import_pictures(read_snapshot(reel), [save_picture(tmp_path / "key.png", TRUTH[5])], 5)
    add_stroke(read_snapshot(reel), 5, Stroke(brush="paint", points=[(0.4, 0.5)], size=0.1, color=(0, 1, 0)))
    whole = picture(reel)
    prepare(reel, "crop", CROP)
    assert psnr(picture(reel) + 0.01, whole[16:112, 32:160]) > 60
    assert np.array_equal(read_folder(restore(reel.folder, tmp_path / "out"))[5], picture(reel))

    add_stroke(read_snapshot(reel), 5, Stroke(brush="paint", points=[(0.75, 0.25)], size=0.1, color=(0, 0, 1)))
    prepare(reel, "crop", None)
    changed = np.argwhere((picture(reel) != whole).any(axis=2))
    assert changed.mean(axis=0) == pytest.approx((16 + 24, 32 + 96), abs=1)
    assert np.ptp(changed, axis=0) == pytest.approx((13, 13), abs=1)


def test_a_picture_from_within_a_crop_is_surrounded_by_the_source_when_that_is_lifted(reel, tmp_path):
    plain = picture(reel)
    prepare(reel, "crop", CROP)
    truth = np.roll(TRUTH[5], 4, 0)  # where the weave has this frame
    import_pictures(read_snapshot(reel), [save_picture(tmp_path / "uncropped.png", truth)], 5)
    prepare(reel, "crop", None)
    plain[16:112, 32:160] = truth[16:112, 32:160]
    assert np.array_equal(picture(reel), plain)


def test_a_picture_moves_with_its_frame_when_that_is_steadied(reel, tmp_path):
    before = picture(reel)
    import_pictures(read_snapshot(reel), [save_picture(tmp_path / "key.png", 255 - before)], 5)
    prepare(reel, "steady", 1)
    steadied = 255 * read_snapshot(reel).film.enlarged(5, 2)[8:-8]
    assert psnr(255 - picture(reel)[8:-8], steadied) > 38 > 28 > psnr(before[8:-8], steadied)


def test_a_repair_outdates_the_upscalers_pictures_but_no_analysis_and_can_be_undone(reel):
    perform(reel, Analyze(), quiet)
    perform(reel, Propagate(take=reel.read().take), quiet)
    prepare(reel, "steady", 0.5)
    snapshot, stages = read_snapshot(reel), []
    assert "steady" in known_needs(snapshot.film).parts
    assert snapshot.document.take.waiting() == list(snapshot.document.take.keyframes) != []
    perform(reel, Analyze(), stages.append)
    assert stages == []
    assert list(list_sides(snapshot))[:2] == ["unprepared", "source"]
    before, after = show(snapshot, "unprepared", 5), show(snapshot, "source", 5)
    assert np.abs(after.read_quickly() - after.read()).mean() < np.abs(before.read() - after.read()).mean() / 3
    reel.undo()
    assert pending(read_snapshot(reel).plan) == []
