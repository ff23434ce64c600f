"""The projects that a page may open. Pages name them by id, and by path only within what the app may browse."""

from dataclasses import dataclass, field
from pathlib import Path

import gradio as gr

from engines.errors import UserError
from sparkui.common.files import users_path
from sparkui.common.hashing import permanent_id
from sparkui.film.needs import known_needs
from sparkui.jobs.queue import jobs_of, submit
from sparkui.jobs.tasks import Analyze
from sparkui.keyframes.agreement import has_agreement
from sparkui.project.folder import DOCUMENT, Project, is_project, list_projects
from sparkui.workbench.proxies import has_proxies
from sparkui.workbench.snapshot import Snapshot, read_snapshot

NO_FOLDERS = "Paths are off while the app is shared. Upload the file, or start SparkUI with --folder."


@dataclass(frozen=True)
class Library:
    folders: tuple[Path, ...] | None = None  # that paths are confined to; None where the app is one user's own
    _found: dict[str, Project] = field(default_factory=dict)  # so that no frame waits for a search of the disk

    @property
    def is_shared(self) -> bool:
        return self.folders is not None

    @property
    def takes_paths(self) -> bool:
        return self.folders != ()

    def project(self, wanted: str) -> Project:
        if wanted not in self._found:
            self._found.update({project_id(project): project for project in list_projects()})
        if wanted not in self._found or not self._found[wanted].file.exists():
            raise UserError("That project has been moved or deleted. Open another." if wanted else "Open a film first.")
        return self._found[wanted]

    def open(self, wanted: str) -> Snapshot:
        return read_snapshot(self.project(wanted))

    def path(self, typed: str) -> Path:
        """Return a typed path, without any quotes. Raises UserError if it leads outside the shared folders."""
        if not (bare := typed.strip().strip("\"'")):
            raise UserError("Type or paste a path first.")
        if "\0" in bare:
            raise UserError("That is not a path. Paste it again.")
        if self.folders is None:
            return users_path(bare)
        if not self.folders:
            raise UserError(NO_FOLDERS)
        # Said alike of what exists and what does not, so that it tells nothing of the rest of the disk.
        if not self._allows(path := self.folders[0] / bare):
            raise UserError(f"That leads outside the shared folders. Choose from: {', '.join(map(str, self.folders))}")
        return path

    def is_inside(self, path: Path) -> bool:
        return self.folders is None or any(path.resolve().is_relative_to(folder) for folder in self.folders)

    def _allows(self, path: Path) -> bool:
        """Return whether a path is inside the shared folders, along with any links in it and a project's film."""
        folder = path.parent if path.name == DOCUMENT else path
        if not self.is_inside(folder):
            return False
        if is_project(folder):
            document = Project(folder).read()
            named = (document.source, document.truth, document.reading.sound)
            return all(self.is_inside(Project(folder).locate(name)) for name in named if name)
        return self.is_inside(path) and all(map(self.is_inside, filter(Path.is_symlink, folder.glob("*"))))


def project_id(project: Project) -> str:
    return permanent_id(str(project.folder))[:12]


def wanted_by(request: gr.Request) -> str:
    """Return the id of the project in the page's address, or else of the last to be opened."""
    return request.query_params.get("project") or next(map(project_id, list_projects()), "")


def analyze_once(snapshot: Snapshot) -> None:
    """Queue a project's analysis if it lacks one, so that Propagate is all that a new project needs."""
    last = next((job for job in jobs_of(snapshot.project) if job.kind == "analyze"), None)
    held_off = last and last.state == "cancelled"
    found = has_proxies(snapshot.film) and has_agreement(snapshot.film) and known_needs(snapshot.film)
    if not (held_off or (snapshot.document.analyzed and found)):
        submit(snapshot.project, Analyze())
