"""Make a project from a film."""

import shutil
from contextlib import suppress
from pathlib import Path

from engines.errors import UserError
from sparkui.files import scratch_beside
from sparkui.media import open_source
from sparkui.project.document import Document, Take
from sparkui.project.folder import Project, is_project, list_projects, new_project
from sparkui.render.film import Film, default_scale
from sparkui.render.importing import import_keyframe

SAMPLE_KEYFRAME = 24


def open_path(path: Path) -> Project:
    """The project at `path`, or else the project of the film there, which stays where it is."""
    path = path.resolve()
    if is_project(path):
        return Project(path)
    for project in list_projects():
        with suppress(UserError):  # a damaged project is no reason to refuse another film
            if project.source == path:
                return project
    return _create(path, keep_copy=False)


def open_copy(file: Path) -> Project:
    """A new project that holds its own copy of the film, for uploads."""
    return _create(file, keep_copy=True)


def sample_folder() -> Path:
    """A wheel carries the sample inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    return next(folder for folder in (package / "sample", package.parent / "assets/sample") if folder.is_dir())


def open_sample() -> Project:
    folder = sample_folder()
    project = open_copy(folder / "sample.mp4")
    keyframe = import_keyframe(Film.of(project), SAMPLE_KEYFRAME, folder / "keyframe.jpg", project.keyframes)
    project.edit_take(lambda take: take.with_keyframes([keyframe]))
    return project


def _create(path: Path, keep_copy: bool) -> Project:
    source = open_source(path)  # before anything is made, so that a refusal leaves nothing behind
    project = new_project(path.stem)
    location = f"source/{path.name}" if keep_copy else str(path)
    if keep_copy:
        with scratch_beside(project.folder / location) as scratch:
            shutil.copyfile(path, scratch).rename(project.folder / location)
    project.write(Document(source=location, take=Take().with_settings(scale=default_scale(source))))
    return project
