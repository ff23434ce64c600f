"""Make a project from a film."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from engines.errors import UserError
from sparkui.files import fingerprint, move, scratch_beside
from sparkui.media import open_source
from sparkui.media.pictures import read_levels
from sparkui.project.document import Document
from sparkui.project.folder import DOCUMENT, Project, is_project, list_projects, new_project, note_opened, stored_name
from sparkui.project.keyframes import Keyframe
from sparkui.project.takes import Take
from sparkui.render.compare.scoring import check_comparable
from sparkui.render.film import Film, default_scale
from sparkui.render.keyframes.importing import keep_version
from sparkui.render.progress import quiet
from sparkui.render.recognizing import CHANGED, is_another, recognize, with_seen

SAMPLE_KEYFRAME = 24


class AnotherFilm(UserError):
    """A project is being relinked to a film that it was not made from."""


def open_path(path: Path) -> Project:
    """The project at `path`, or else the project of the film there, which stays where it is."""
    path = path.resolve()
    folder = path.parent if path.name == DOCUMENT else path
    project = Project(folder) if is_project(folder) else _project_of(path) or _create(path, keep_copy=False)
    note_opened(project)
    return project


def open_copy(file: Path) -> Project:
    """A new project that holds its own copy of the film, for uploads."""
    return _create(file, keep_copy=True)


def sample_folder() -> Path:
    """A wheel carries the sample inside the package, and a checkout beside it."""
    package = Path(__file__).parents[2]
    return next(folder for folder in (package / "sample", package.parent / "assets/sample") if folder.is_dir())


def open_sample() -> Project:
    folder = sample_folder()
    project = open_copy(folder / "sample.mp4")
    film = Film.of(project)
    version = keep_version(film, SAMPLE_KEYFRAME, read_levels(folder / "keyframe.jpg"), "imported", project.keyframes)
    keyframes = {film.time(SAMPLE_KEYFRAME): Keyframe().with_version(version)}
    project.amend(lambda document: document.but(take=document.take.but(keyframes=keyframes)))
    return project


def attach_truth(project: Project, path: Path, keep_copy: bool) -> None:
    """A film of the same frames as they should be, to score results against."""
    check_comparable(open_source(project.source), open_source(path))
    location = _copy_into(project, path, f"truth/{fingerprint([path])}") if keep_copy else stored_name(path.resolve())
    project.edit("ground truth", lambda document: document.but(truth=location))


def attach_sound(project: Project, path: Path, keep_copy: bool) -> None:
    """To a folder of pictures."""
    open_source(project.source, sound=path)
    location = _copy_into(project, path, f"sound/{fingerprint([path])}") if keep_copy else stored_name(path.resolve())
    project.edit("sound", lambda document: document.but(reading=document.reading.but(sound=location)))


def relink(project: Project, path: Path, anyway: bool = False) -> str:
    """To where its source is now, or if only the sound of a folder of pictures is missing, to where that is.

    Another film than the project's is refused with AnotherFilm, unless `anyway`. Then a warning is returned.
    """
    document = project.read()
    if (sound := document.reading.sound) and project.source.exists() and not project.locate(sound).exists():
        attach_sound(project, path, keep_copy=False)
        return ""
    reading = document.reading
    source = open_source(path, reading.fps, reading.fields)
    if document.seen and source.fingerprint == document.seen.fingerprint:
        source = replace(source, fingerprint=document.seen.name)
    seen = recognize(Film(source, project.folder, project.cache), document.seen, quiet)
    if (is_other := is_another(document.seen, seen)) and not anyway:
        raise AnotherFilm(
            f"{path.name} is not the film that this project was made from. If you relink anyway, cuts and your own "
            "pictures stay at their times, and the rest is made again."
        )
    project.amend(lambda document: with_seen(document, seen).but(source=stored_name(path.resolve())))
    return f"Warning: {CHANGED}" if is_other else ""


def _project_of(film: Path) -> Project | None:
    for project in list_projects():
        with suppress(UserError):  # a damaged project is no reason to refuse another film
            if project.source == film:
                return project
    return None


def _copy_into(project: Project, file: Path, folder: str) -> str:
    location = f"{folder}/{file.name}"
    with scratch_beside(project.folder / location) as scratch:
        move(shutil.copyfile(file, scratch), project.folder / location)
    return stored_name(location)


def _create(path: Path, keep_copy: bool) -> Project:
    source = open_source(path)  # before anything is made, so that a refusal leaves nothing behind
    project = new_project(path.stem)
    location = _copy_into(project, path, "source") if keep_copy else stored_name(path)
    project.write(Document(source=location, take=Take().with_settings(scale=default_scale(source))))
    return project
