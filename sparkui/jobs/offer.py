"""Hold a task that would make keyframes until the user has answered the offer of a real upscaler."""

from pathlib import Path

from sparkui.common.files import load_json, remove, save_json
from sparkui.jobs.queue import submit
from sparkui.jobs.tasks import Export, ExportKeyframes, ProjectTask, Propagate, RestoreKeyframes
from sparkui.models.offer import OFFERED, is_offered, remember_declined
from sparkui.project.folder import Project
from sparkui.project.records import Record
from sparkui.project.takes import Take
from sparkui.render.estimate import pending
from sparkui.workbench.snapshot import Snapshot

Upscaling = RestoreKeyframes | Propagate | Export | ExportKeyframes


class _Held(Record):
    task: Upscaling
    seconds: float | None


def submit_or_hold(snapshot: Snapshot, task: ProjectTask, seconds: float | None) -> None:
    if isinstance(task, Upscaling) and is_offered(snapshot.document.take.settings) and _makes_keyframes(snapshot, task):
        save_json(_file(snapshot.project), _Held(task=task, seconds=seconds))
    else:
        submit(snapshot.project, task, seconds)


def is_holding(project: Project) -> bool:
    return _file(project).exists()


def accept_offer(project: Project) -> None:
    """Download the upscaler, and then do the task. Keyframes that the bundled one made are made again, for one look."""
    if held := _take_held(project):
        project.edit_take(f"change to {OFFERED.title}", Take.reset_upscaled)
        task = held.task
        task = task if isinstance(task, ExportKeyframes) else task.replace(take=task.take.reset_upscaled())
        submit(project, task, download=OFFERED.name)


def decline_offer(project: Project) -> None:
    """Do the task with the bundled upscaler, and never ask again."""
    remember_declined()
    if held := _take_held(project):
        submit(project, held.task, held.seconds)


def drop_held_task(project: Project) -> None:
    """Forget the task, and leave the offer open."""
    remove(_file(project))


def _makes_keyframes(snapshot: Snapshot, task: Upscaling) -> bool:
    if isinstance(task, RestoreKeyframes):
        return True
    if isinstance(task, ExportKeyframes):
        return bool(snapshot.document.take.waiting())
    if not (snapshot.plan and any(shot.keyframes for shot in snapshot.plan.shots)):
        return False
    return bool(task.take.waiting()) or any(
        item.target.path.parent.name == "keyframes" for item in pending(snapshot.plan)
    )


def _take_held(project: Project) -> _Held | None:
    held = load_json(_file(project), _Held)
    drop_held_task(project)
    return held


def _file(project: Project) -> Path:
    return project.cache / "held.json"
