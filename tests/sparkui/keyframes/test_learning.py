"""When a shot's look is learned, and what its upscaler is given."""

import numpy as np
import pytest
from films import gray, pan, psnr, read_folder, save_folder, save_picture, two_shots
from skimage import data

from engines.imaging.reduction import Reduction
from sparkui import restore
from sparkui.common.files import read_array
from sparkui.keyframes.cleaning import cleaned_frame
from sparkui.keyframes.importing import with_reference
from sparkui.project.keyframes import Stroke
from sparkui.workbench.opening import open_path
from sparkui.workbench.retouching import add_stroke
from sparkui.workbench.snapshot import read_snapshot


def looks(project):
    return [shot.segments[0].context.look for shot in read_snapshot(project).plan.shots]


def give(project, frame, levels):
    film, file = read_snapshot(project).film, save_picture(project.folder / "given.png", levels)
    project.edit_take("edit", lambda take: with_reference(film, take, frame, file))


@pytest.fixture
def project(tmp_path):
    """Two shots. The first has two true keyframes, and the second one of the bundled upscaler's."""
    project = open_path(save_folder(tmp_path / "reel", two_shots(6, 4)))
    time = read_snapshot(project).film.time
    project.edit_take("edit", lambda take: take.with_settings(scale=2).with_cuts([time(6)]).with_picks([time(8)]))
    for frame in (0, 5):
        give(project, frame, gray(pan(data.astronaut(), 6, scale=2))[frame])
    return project


def test_only_costly_keyframes_are_learned_from_and_only_in_their_shot(project):
    first, second = looks(project)
    assert first
    assert second is None
    other_shot = read_snapshot(project).plan.shots[1].segments
    give(project, 3, gray(pan(data.astronaut(), 6, scale=2))[3])
    assert looks(project)[0] != first
    assert read_snapshot(project).plan.shots[1].segments == other_shot
    project.edit_take("edit", lambda take: take.with_settings(color_only=True))
    assert looks(project) == [None, None]


def test_a_stroke_is_no_reason_to_learn_again(project):
    before = looks(project)
    add_stroke(read_snapshot(project), 0, Stroke(brush="paint", points=[(0.5, 0.5)], size=0.2))
    assert looks(project) == before


def test_a_damaged_look_is_learned_again_and_gives_the_same_film(project, tmp_path):
    restore(project.folder, tmp_path / "first", guidance=0.5)
    learned = read_array(file := looks(project)[0])
    assert learned.size
    file.write_bytes(file.read_bytes()[:1000])
    assert len(read_folder(restore(project.folder, tmp_path / "second"))) == 10
    assert np.array_equal(read_array(file), learned)


def test_the_upscaler_gets_a_frame_without_its_dust_and_with_less_grain(tmp_path):
    clean = gray(pan(data.coffee(), 5)) // 2
    worn = (clean + np.random.default_rng(0).normal(0, 5, (5, 64, 96, 1))).clip(0, 255).astype(np.uint8)
    grainy = psnr(worn[2], clean[2])
    worn[2, 30:32, 40:42] = 255
    film = read_snapshot(open_path(save_folder(tmp_path / "reel", worn))).film
    cleaned = 255 * cleaned_frame(film, 2, Reduction(film.source.size, 1))
    assert np.abs(cleaned - clean[2])[30:32, 40:42].max() < 30
    assert psnr(cleaned, clean[2]) > grainy + 2
