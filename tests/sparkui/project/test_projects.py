import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from films import colorfulness, number_of, numbered_frames, psnr, read_folder, save_picture, save_video
from PIL import Image

from sparkui import UserError, restore
from sparkui.common.progress import quiet
from sparkui.compare.sides import show
from sparkui.jobs.perform import perform
from sparkui.jobs.tasks import Analyze, Pick, Propagate
from sparkui.media.pictures import read_levels
from sparkui.models.upscalers import upscale_spec
from sparkui.project.folder import Project, list_projects
from sparkui.project.keyframes import Keyframe, Version
from sparkui.project.takes import Take
from sparkui.render.estimate import pending
from sparkui.workbench.opening import open_copy, open_path, open_sample, relink
from sparkui.workbench.round_trip import import_pictures
from sparkui.workbench.snapshot import read_snapshot

NOISE = np.random.default_rng(0).integers(255, size=(64, 96, 3), dtype=np.uint8)


def import_picture(project, frame, file):
    import_pictures(read_snapshot(project), [file], frame)
    return project.folder / read_snapshot(project).keyframes[frame].picture


def test_a_moved_project_without_its_cache_gives_the_same_result(video, tmp_path):
    project = open_copy(video)
    import_picture(project, 3, save_picture(tmp_path / "key.png", NOISE))
    project.edit_take("edit", lambda take: take.with_picks([Fraction(9, 25)]).with_settings(scale=1, guidance=0.5))
    perform(project, Propagate(take=project.read().take), quiet)
    document, before = project.read(), read_folder(restore(project.folder, tmp_path / "before"))

    for gone in (video, tmp_path / "key.png"):
        gone.unlink()
    shutil.rmtree(project.cache)
    moved = Project(project.folder.rename(tmp_path / "elsewhere"))
    assert np.array_equal(read_folder(restore(moved.folder, tmp_path / "after")), before)
    assert moved.read() == document


def test_a_failed_save_leaves_the_last_one(project, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        project.edit_take("edit", lambda take: take.with_settings(guidance=2))
    assert project.read().take.settings.guidance == 1
    assert not list(project.folder.glob(".partial*"))


def test_edits_at_the_same_time_are_all_kept(project):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: project.edit_take("edit", lambda take: take.with_picks([Fraction(n, 25)])), range(12)))
    assert len(project.read().take.keyframes) == 12


def test_the_upscaler_never_undoes_what_the_user_did_meanwhile():
    picked = Take().with_picks([1])
    late = {1: Version(picture="upscaled.png", origin=upscale_spec(picked.settings))}
    for take in (Take(), Take(keyframes={1: Keyframe().with_version(Version(picture="own.png", origin="imported"))})):
        assert take.with_restored(late, before=picked) == take.with_awaited_versions(late, upscale_spec) == take
    assert picked.with_settings(strength=0.5).with_awaited_versions(late, upscale_spec).waiting() == [1]
    assert picked.with_restored(late, before=picked) == picked.with_awaited_versions(late, upscale_spec)
    assert picked.with_awaited_versions(late, upscale_spec).keyframes[1].picture == "upscaled.png"


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "L"])
def test_an_imported_picture_is_kept_exactly(mode, project, tmp_path):
    picture = Image.fromarray(NOISE).convert(mode)
    picture.save(tmp_path / "key.png")
    assert np.array_equal(read_levels(import_picture(project, 0, tmp_path / "key.png")), picture.convert("RGB"))


def test_opening_a_film_again_returns_to_its_project(project, video):
    assert open_path(video) == open_path(project.folder) == project
    assert list_projects() == [project]


def test_a_project_kept_elsewhere_is_listed_once_it_has_been_opened(project, tmp_path):
    elsewhere = Project(shutil.copytree(project.folder, tmp_path / "elsewhere"))
    assert open_path(elsewhere.file) == elsewhere
    assert list_projects() == [elsewhere, project]
    shutil.rmtree(elsewhere.folder)
    assert list_projects() == [project]


def test_a_refused_film_leaves_no_project(tmp_path):
    with pytest.raises(UserError):
        open_copy(tmp_path / "lost.mp4")
    assert list_projects() == []


def test_a_newer_document_is_refused_by_name_and_left_alone(project):
    project.file.write_text('{"version": 3}')
    with pytest.raises(UserError, match=r"project\.json has format 3, from a newer SparkUI"):
        project.edit_take("edit", Take.user_made_only)
    assert project.file.read_text() == '{"version": 3}'


@pytest.mark.parametrize("content", ["", '{"vers', '{"version": 1, "source": 3}', "[]"])
def test_a_damaged_document_falls_back_to_the_last_good_save_and_says_so(content, project):
    project.edit_take("edit", lambda take: take.with_picks([0]))
    saved = project.read()
    project.file.write_text(content)
    assert (read_snapshot(project).document, "last good save" in read_snapshot(project).warning) == (saved, True)
    project.edit_take("edit", lambda take: take.with_settings(guidance=2))
    assert (project.folder / "project.damaged.json").read_text() == content
    (project.folder / "project.damaged.json").unlink()
    assert project.read_with_warning() == (saved.replace(take=saved.take.with_settings(guidance=2)), "")
    for name in ("project.json", "project.spare.json"):
        (project.folder / name).write_text(content)
    with pytest.raises(UserError, match="is damaged"):
        project.read()


def test_a_moved_source_is_relinked_and_keeps_what_was_rendered(project, video, tmp_path):
    perform(project, Analyze(), quiet)
    perform(project, Propagate(take=project.read().take.with_settings(scale=1)), quiet)
    moved = shutil.copyfile(video, tmp_path / "renamed.mp4")
    video.unlink()
    with pytest.raises(UserError, match=r"film\.mp4 does not exist.*relink"):
        read_snapshot(project)
    relink(project, moved)
    assert "Warning" not in perform(project, Analyze(), quiet).text
    assert pending(read_snapshot(project).propagated) == []


def test_another_film_is_relinked_only_when_confirmed_and_its_crop_follows(project, video, tmp_path):
    perform(project, Analyze(), quiet)
    project.edit("crop", lambda was: was.with_preparation(was.preparation.with_value("crop", (16, 8, 72, 48))))
    smaller = save_video(tmp_path / "smaller.mp4", numbered_frames(12)[:, ::2, ::2].copy())
    with pytest.raises(UserError, match="not the film that this project was made from"):
        relink(project, smaller)
    assert project.source == video
    assert "Warning" in relink(project, smaller, anyway=True).text
    assert project.read().preparation.crop == (8, 4, 36, 24)
    assert "Propagated" in perform(project, Propagate(take=project.read().take), quiet).text


def test_a_smaller_film_in_the_sources_place_opens_in_spite_of_a_crop(project, video):
    project.edit("crop", lambda was: was.with_preparation(was.preparation.with_value("crop", (16, 8, 72, 48))))
    save_video(video, numbered_frames(12)[:, ::2, ::2].copy())
    assert read_snapshot(project).film.source.size == (48, 32)


def test_a_typo_in_a_document_is_named(project):
    project.file.write_text(project.file.read_text().replace('"guidance"', '"guidence"'))
    assert "at take.settings.guidence, there is no such field" in read_snapshot(project).warning


def test_a_changed_source_is_noticed(project, video, tmp_path, caplog):
    perform(project, Analyze(), quiet)
    perform(project, Propagate(take=project.read().take), quiet)
    save_video(video, 255 - numbered_frames(12))
    result = read_folder(restore(project.folder, tmp_path / "out", scale=1))
    assert "not the film that this project was made from" in caplog.text
    assert psnr(result, 255 - numbered_frames(12)) > 25
    with pytest.raises(UserError, match="not the film"):
        perform(project, Propagate(take=project.read().take), quiet)
    assert project.read().take.waiting() == list(project.read().take.keyframes) != []


def test_a_result_goes_stale_and_comes_back(project, tmp_path):
    def shown(frame):
        result = show(read_snapshot(project), "result", frame)
        return result and result.kind

    project.edit_take("edit", lambda take: take.with_settings(scale=1))
    import_picture(project, 3, save_picture(tmp_path / "key.png", numbered_frames(4)[3]))
    assert (shown(3), shown(4)) == ("keyframe", None)
    perform(project, Propagate(take=project.read().take), quiet)
    assert (shown(3), shown(4)) == ("result", "result")
    project.edit_take("edit", lambda take: take.with_settings(guidance=0.5))
    assert shown(4) == "stale"
    project.edit_take("edit", lambda take: take.with_settings(guidance=1))
    assert shown(4) == "result"


def test_the_sample_has_three_shots_sound_and_a_keyframe():
    project = open_sample()
    perform(project, Pick(rule="none"), quiet)
    snapshot = read_snapshot(project)
    assert list(snapshot.film.shots(snapshot.document.take)) == [range(48), range(48, 84), range(84, 120)]
    assert snapshot.film.source.has_sound
    assert [frame for frame, keyframe in snapshot.keyframes.items() if keyframe.is_user_made] == [24]


def test_a_project_of_format_1_opens_whole(tmp_path, caplog):
    """Its files stay as they were saved, whatever later versions would write."""
    project = open_path(shutil.copytree(Path(__file__).parents[2] / "data/format-1", tmp_path / "old"))
    snapshot = read_snapshot(project)
    assert (snapshot.film.kept, snapshot.film.source.size, snapshot.marked) == (range(1, 11), (96, 48), range(2, 12))
    assert [(frames.start, shot.engine) for frames, shot in snapshot.shots] == [(0, None), (9, "bypass")]
    assert {frame: each.state(1) for frame, each in snapshot.keyframes.items()} == {3: "painted", 7: "restored"}
    assert (len(snapshot.keyframes[3].versions), snapshot.document.take.settings.options) == (
        2,
        {"lite": {"tolerance": 2}},
    )
    assert (snapshot.document.format, snapshot.document.box, snapshot.document.preparation.steady) == (
        ".mov prores",
        (8, 8, 32, 32),
        0.25,
    )
    painted, kept = (read_folder(restore(project.folder, tmp_path / f"{take}", take=take)) for take in (None, "Gray"))
    assert [number_of(frame) for frame in painted] == list(range(1, 11))
    assert painted[4, 24, 47].tolist() == pytest.approx((0, 255, 0), abs=30)
    assert colorfulness(kept) < 1 < 20 < colorfulness(painted[:8])
    assert "Warning" not in caplog.text
    project.undo()
    assert project.read().take == project.read().propagated


def test_a_painted_project_of_format_1_gives_the_pictures_that_it_gave(tmp_path):
    """`expected.png` is what the release that saved it exported: a row for the present take, and one for the kept."""
    project = open_path(shutil.copytree(Path(__file__).parents[2] / "data/format-1-painted", tmp_path / "old"))
    expected = np.split(np.asarray(Image.open(project.folder / "expected.png")), 2)
    project.edit("frame rate", lambda document: document.with_rate(Fraction(18), Fraction(16)))
    assert json.loads(project.file.read_bytes())["version"] == 2
    # Not exactly the same, because Lite keeps more of a keyframe's detail than that release did.
    for take, pictures in zip((None, "Strokes"), expected, strict=True):
        assert psnr(np.hstack(read_folder(restore(project.folder, tmp_path / f"{take}", take=take))), pictures) > 42
    for rate in (18, 24):
        project.undo()
        snapshot = read_snapshot(project)
        assert (snapshot.film.source.rate, list(snapshot.keyframes), len(snapshot.keyframes[8].versions)) == (
            rate,
            [1, 4, 6, 8],
            3,
        )
