"""The projects that a page may open. Pages name them by id, never by path."""

from dataclasses import dataclass

from engines.errors import UserError
from sparkui.files import digest
from sparkui.project.folder import Project, list_projects


@dataclass(frozen=True)
class Library:
    named: Project | None  # on the command line; it may lie outside the projects folder

    def projects(self) -> list[Project]:
        """The one to open by default comes first."""
        return list(dict.fromkeys(filter(None, [self.named, *list_projects()])))

    def find(self, wanted: str) -> Project:
        for project in self.projects():
            if project_id(project) == wanted:
                return project
        raise UserError("That project has been moved or deleted. Open another." if wanted else "Open a film first.")


def project_id(project: Project) -> str:
    return digest(str(project.folder))[:12]
