"""Make a project from a film."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from engines.errors import UserError
from sparkui.common.files import atomic_file, sample_folder
from sparkui.common.hashing import fingerprint
from sparkui.common.notices import Notice, warning
from sparkui.common.progress import quiet
from sparkui.film.film import Film, default_scale
from sparkui.film.identity import CHANGED, is_another_film, recognize, with_identity
from sparkui.keyframes.importing import keep_version
from sparkui.media import open_source
from sparkui.media.pictures import read_levels
from sparkui.project.document import Document
from sparkui.project.folder import DOCUMENT, Project, is_project, list_projects, new_project, note_opened, stored_name
from sparkui.project.keyframes import Keyframe
from sparkui.project.takes import Take
from sparkui.scoring import check_comparable

SAMPLE_KEYFRAME = 24


class AnotherFilm(UserError):
    """A project is being relinked to a film that it was not made from."""


def open_path(path: Path) -> Project:
    """Open the project at `path`, or else the project of the film there, which stays where it is."""
    path = path.resolve()
    folder = path.parent if path.name == DOCUMENT else path
    project = Project(folder) if is_project(folder) else _project_of(path) or _create(path, keep_copy=False)
    note_opened(project)
    return project


def open_copy(file: Path) -> Project:
    """Make a project that holds its own copy of the film, for uploads."""
    return _create(file, keep_copy=True)


def open_sample() -> Project:
    folder = sample_folder()
    project = open_copy(folder / "sample.mp4")
    film = Film.of(project)
    version = keep_version(film, SAMPLE_KEYFRAME, read_levels(folder / "keyframe.jpg"), "imported", project.keyframes)
    keyframes = {film.time(SAMPLE_KEYFRAME): Keyframe().with_version(version)}
    project.amend(lambda document: document.replace(take=document.take.replace(keyframes=keyframes)))
    return project


def attach_truth(project: Project, path: Path, keep_copy: bool) -> None:
    """Attach a ground truth: the same frames as they should be, to score results against."""
    check_comparable(open_source(project.source), open_source(path))
    location = _copy_into(project, path, f"truth/{fingerprint([path])}") if keep_copy else stored_name(path.resolve())
    project.edit("ground truth", lambda document: document.replace(truth=location))


def attach_sound(project: Project, path: Path, keep_copy: bool) -> None:
    """Attach a sound file to a project whose source is a folder of pictures."""
    open_source(project.source, sound=path)
    location = _copy_into(project, path, f"sound/{fingerprint([path])}") if keep_copy else stored_name(path.resolve())
    project.edit("sound", lambda document: document.replace(reading=document.reading.replace(sound=location)))


def relink(project: Project, path: Path, anyway: bool = False) -> Notice:
    """Point a project at its source's new path, or at its sound's if only that is missing.

    Another film than the project's is refused with AnotherFilm, unless `anyway`. Then a warning is returned.
    """
    document = project.read()
    if (sound := document.reading.sound) and project.source.exists() and not project.locate(sound).exists():
        attach_sound(project, path, keep_copy=False)
        return Notice()
    reading = document.reading
    source = open_source(path, reading.fps, reading.fields)
    if document.seen and source.fingerprint == document.seen.fingerprint:
        source = replace(source, fingerprint=document.seen.name)
    seen = recognize(Film(source, project.folder, project.cache), document.seen, quiet)
    if (is_other := is_another_film(document.seen, seen)) and not anyway:
        raise AnotherFilm(
            f"{path.name} is not the film that this project was made from. If you relink anyway, cuts and your own "
            "pictures stay at their times, and the rest is made again."
        )
    project.amend(lambda document: with_identity(document, seen).replace(source=stored_name(path.resolve())))
    return warning(CHANGED if is_other else "")


def _project_of(film: Path) -> Project | None:
    for project in list_projects():
        with suppress(UserError):  # a damaged project is no reason to refuse another film
            if project.source == film:
                return project
    return None


def _copy_into(project: Project, file: Path, folder: str) -> str:
    location = f"{folder}/{file.name}"
    with atomic_file(project.folder / location) as scratch:
        shutil.copyfile(file, scratch)
    return stored_name(location)


def _create(path: Path, keep_copy: bool) -> Project:
    source = open_source(path)  # before anything is made, so that a refusal leaves nothing behind
    project = new_project(path.stem)
    location = _copy_into(project, path, "source") if keep_copy else stored_name(path)
    project.write(Document(source=location, take=Take().with_settings(scale=default_scale(source))))
    return project
