"""The tasks that give a project's keyframes their pictures."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

from sparkui.common.files import write_atomically
from sparkui.common.notices import Notice, combine, warning
from sparkui.common.progress import Progress, Report, plural, with_progress
from sparkui.film.film import Film
from sparkui.film.steps import finish
from sparkui.jobs.tasks import RestoreKeyframes, SendFrame
from sparkui.keyframes.alignment import check_alignment
from sparkui.keyframes.importing import keep_version
from sparkui.keyframes.prompting import prompt_spec, send_frame
from sparkui.keyframes.steps import upscale_steps
from sparkui.media.pictures import from_levels
from sparkui.models.upscalers import colorizing, find_upscaler, upscale_spec
from sparkui.paint.framing import new_version
from sparkui.project.folder import Project
from sparkui.project.keyframes import UpscaleSpec, Version
from sparkui.project.takes import Take
from sparkui.workbench.retouching import edit_keyframes
from sparkui.workbench.snapshot import read_snapshot

RESTORING = "Upscaling keyframes"
SAVES_WHILE_RESTORING = 20  # at most: each rewrites the document


def restore_keyframes(project: Project, film: Film, task: RestoreKeyframes, report: Report) -> Notice:
    spec = colorizing(upscale_spec(task.take.settings)) if task.colorize else upscale_spec(task.take.settings)
    times = with_progress(task.times, RESTORING, len(task.times), report, resumable=True)
    versions = {time: _upscaled(project, film, spec, time) for time in times}
    if not _is_current(project, film):
        return warning("the preparation was changed meanwhile. Upscale the keyframes again.")
    project.edit_take("upscaling of keyframes", lambda take: take.with_restored(versions, task.take))
    return Notice(f"{'Colorized' if task.colorize else 'Upscaled'} {plural(len(task.times), 'keyframe')}.")


def restore_waiting(project: Project, film: Film, take: Take, times: Sequence[Fraction], report: Report) -> Take:
    """Upscale the keyframes at `times`, save them, and return the take with them. This is no edit to undo."""
    versions: dict[Fraction, Version] = {}
    adding = partial(Take.with_awaited_versions, versions=versions, spec_of=upscale_spec)
    for time in with_progress(times, RESTORING, len(times), report, resumable=True):
        versions[time] = _upscaled(project, film, upscale_spec(take.settings, take.keyframes[time]), time)
        if (len(times) - len(versions)) % (len(times) // SAVES_WHILE_RESTORING + 1) == 0 and _is_current(project, film):
            project.amend(lambda document: document.with_every_take(adding))
    return adding(take)


def send(project: Project, film: Film, task: SendFrame, report: Report) -> Notice:
    settings = task.take.settings
    report(Progress(f"Waiting for {find_upscaler(settings.upscaler).service}", 0, 1))
    levels = send_frame(film, settings, task.frame)
    version = keep_version(film, task.frame, levels, prompt_spec(settings), project.keyframes)
    # It is saved whatever has been edited meanwhile, because it has been paid for.
    edit_keyframes(project, film, "prompted keyframe", {task.frame: lambda keyframe: keyframe.with_version(version)})
    mismatch = check_alignment(film.source, task.frame, levels, lambda: from_levels(levels))[1]
    return combine(
        f"Frame {task.frame} has its new picture.", warning(mismatch and "it does not match the source well.")
    )


def _is_current(project: Project, film: Film) -> bool:
    """Return whether the project still prepares its film as `film` is. If not, pictures made from it are stale."""
    return read_snapshot(project).film.source.transform == film.source.transform


def _upscaled(project: Project, film: Film, spec: UpscaleSpec, time: Fraction) -> Version:
    """Upscale a frame into the project. It keeps its cache name, so that no segment is rendered again for it."""
    steps = upscale_steps(film, spec)(frame := film.source.frame_at(time))
    if not (file := project.keyframes / steps[-1].path.name).exists():
        write_atomically(file, finish(steps).read_bytes())
    return new_version(film, frame, file, spec)
