"""The tasks that give a project's keyframes their pictures."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

from sparkui.files import write_atomically
from sparkui.media.pictures import from_levels
from sparkui.project.folder import Project
from sparkui.project.keyframes import Made, Version
from sparkui.project.takes import Take
from sparkui.render.film import Film
from sparkui.render.jobs.tasks import RestoreKeyframes, SendFrame
from sparkui.render.keyframes.alignment import aligned
from sparkui.render.keyframes.framing import new_version
from sparkui.render.keyframes.importing import keep_version
from sparkui.render.keyframes.prompting import prompts_of, send_frame
from sparkui.render.keyframes.steps import enlarging, finish
from sparkui.render.models.upscalers import making, resolve_upscaler
from sparkui.render.progress import Progress, Report, counted, some
from sparkui.render.workbench.snapshot import snapshot

RESTORING = "Restoring keyframes"
SAVES_WHILE_RESTORING = 20  # at most: each rewrites the document


def restore_keyframes(project: Project, film: Film, task: RestoreKeyframes, report: Report) -> str:
    made, times = making(task.take.settings), counted(task.times, RESTORING, len(task.times), report)
    versions = {time: _upscaled(project, film, made, time) for time in times}
    if not _is_current(project, film):
        return "Warning: the source was changed meanwhile. Restore the keyframes again."
    project.edit_take("restoring of keyframes", lambda take: take.with_restored(versions, task.take))
    return f"Restored {some(len(task.times), 'keyframe')}."


def restore_waiting(project: Project, film: Film, take: Take, times: Sequence[Fraction], report: Report) -> Take:
    """This changes no result, so it is nothing to undo."""
    versions: dict[Fraction, Version] = {}
    adding = partial(Take.with_awaited, versions=versions, making=making)
    for time in counted(times, RESTORING, len(times), report):
        versions[time] = _upscaled(project, film, making(take.settings, take.keyframes[time]), time)
        if (len(times) - len(versions)) % (len(times) // SAVES_WHILE_RESTORING + 1) == 0 and _is_current(project, film):
            project.amend(lambda document: document.with_every_take(adding))
    return adding(take)


def send(project: Project, film: Film, task: SendFrame, report: Report) -> str:
    settings = task.take.settings
    report(Progress(f"Waiting for {resolve_upscaler(settings.upscaler).service}", 0, 1))
    levels = send_frame(film, settings, task.frame)
    version = keep_version(film, task.frame, levels, prompts_of(settings), project.keyframes)

    def with_version(take: Take, time: Fraction) -> Take:
        return take.with_keyframe(time, lambda keyframe: keyframe.with_version(version))

    # Whatever has been edited meanwhile: it has been paid for.
    project.edit_take("prompted keyframe", lambda take: with_version(take, film.anchor(task.frame, take.keyframes)))
    _, warning = aligned(film.source, task.frame, levels, lambda: from_levels(levels))
    return f"Frame {task.frame} has come back.{warning and ' Warning: it does not match the source well.'}"


def _is_current(project: Project, film: Film) -> bool:
    """Or the upscaler's pictures of it would bring back the flicker, dust or fields that the user has since removed."""
    return snapshot(project).film.source.preparation == film.source.preparation


def _upscaled(project: Project, film: Film, made: Made, time: Fraction) -> Version:
    """It keeps its name from the cache, so that a segment is the same whether its keyframes are picked or restored."""
    steps = enlarging(film, made)(frame := film.source.frame_at(time))
    if not (file := project.keyframes / steps[-1].path.name).exists():
        write_atomically(file, finish(steps).read_bytes())
    return new_version(film, frame, file, made)
