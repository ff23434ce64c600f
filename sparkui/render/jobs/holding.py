"""Hold a task that would make keyframes until the user has answered the offer of a real upscaler."""

from pathlib import Path

from sparkui.files import read_cached, remove, write_atomically
from sparkui.project.folder import Project
from sparkui.project.records import Record
from sparkui.project.takes import Take
from sparkui.render.estimate import pending
from sparkui.render.jobs.queue import submit
from sparkui.render.jobs.tasks import Export, ExportKeyframes, ProjectTask, Propagate, RestoreKeyframes
from sparkui.render.keyframes.steps import Step
from sparkui.render.models.offer import OFFERED, decline_offer, is_offered
from sparkui.render.workbench.snapshot import Snapshot

Upscaling = RestoreKeyframes | Propagate | Export | ExportKeyframes


class _Held(Record):
    task: Upscaling
    seconds: float | None


def submit_or_hold(now: Snapshot, task: ProjectTask, seconds: float | None) -> None:
    if isinstance(task, Upscaling) and is_offered(now.document.take.settings) and _makes_keyframes(now, task):
        write_atomically(_file(now.project), _Held(task=task, seconds=seconds).model_dump_json().encode())
    else:
        submit(now.project, task, seconds)


def is_holding(project: Project) -> bool:
    return _file(project).exists()


def accept(project: Project) -> None:
    """Download the upscaler, and then do the task. Keyframes that the bundled one made are made again, for one look."""
    if held := _take_held(project):
        project.edit_take(f"change to {OFFERED.title}", Take.remade)
        task = held.task if isinstance(held.task, ExportKeyframes) else held.task.but(take=held.task.take.remade())
        submit(project, task, download=OFFERED.name)


def decline(project: Project) -> None:
    """Do the task with the bundled upscaler, and never ask again."""
    decline_offer()
    if held := _take_held(project):
        submit(project, held.task, held.seconds)


def drop(project: Project) -> None:
    """Forget the task, and leave the offer open."""
    remove(_file(project))


def _makes_keyframes(now: Snapshot, task: Upscaling) -> bool:
    if isinstance(task, RestoreKeyframes):
        return True
    if isinstance(task, ExportKeyframes):
        return bool(now.document.take.waiting())
    if not (now.plan and any(shot.keyframes for shot in now.plan.shots)):
        return False
    return bool(task.take.waiting()) or any(isinstance(chore.item, Step) for chore in pending(now.plan))


def _take_held(project: Project) -> _Held | None:
    held = read_cached(_file(project), _Held.model_validate_json)
    drop(project)
    return held


def _file(project: Project) -> Path:
    return project.cache / "held.json"
