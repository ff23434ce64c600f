"""What other programs may call through gradio_client. Every other listener is the page's own."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import gradio as gr
from gradio.events import api
from typing_extensions import TypedDict  # pydantic takes no other before Python 3.12

from engines.errors import UserError, describe
from sparkui.export.record import is_record
from sparkui.jobs import queue
from sparkui.jobs.tasks import Export
from sparkui.project.delivery import Format
from sparkui.project.records import as_user_error
from sparkui.web.library import Library, analyze_once, project_id
from sparkui.web.routes import export_url
from sparkui.workbench.opening import open_path

P = ParamSpec("P")
T = TypeVar("T")


class JobState(TypedDict):
    id: str
    kind: str
    state: str
    seconds_left: float | None
    message: str


def add_endpoints(library: Library) -> None:
    @_endpoint
    def open_film(path: str) -> str:
        """Open a film or a project by its path on the server, and return the project's id. A new one is analyzed."""
        wanted = project_id(open_path(library.path(path)))
        analyze_once(library.open(wanted))
        return wanted

    @_endpoint
    def export(project: str, format: Format) -> str:
        """Queue a render and an export of the project's present take, and return the job's id."""
        snapshot = library.open(project)
        if not snapshot.document.analyzed:
            raise UserError("The film has not been analyzed yet. Wait until its job is done.")
        with as_user_error():
            task = Export(take=snapshot.document.take, format=format, delivery=snapshot.document.delivery)
            return queue.submit(snapshot.project, task).id

    @_endpoint
    def jobs(project: str) -> list[JobState]:
        """List the project's jobs: running, waiting, and then those that have ended, the latest first."""
        return [
            JobState(id=job.id, kind=job.kind, state=job.state, seconds_left=job.seconds_left, message=job.message)
            for job in queue.jobs_of(library.project(project))
        ]

    @_endpoint
    def cancel(project: str, job: str) -> None:
        """Cancel a job. Finished work is kept."""
        for found in (each for each in queue.jobs_of(library.project(project)) if each.id == job):
            queue.queue_for(library.project(project), found.kind).cancel(job)

    @_endpoint
    def exports(project: str) -> list[str]:
        """List the addresses of the project's exports, relative to the app's own, the latest first."""
        found = library.project(project)
        return [export_url(found, file) for file in found.list_exports() if not is_record(file)]


def _endpoint(function: Callable[P, T]) -> None:
    @wraps(function)
    def answering(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except (UserError, OSError) as error:
            raise gr.Error(describe(error), print_exception=False) from error

    api(answering, api_name=function.__name__)
