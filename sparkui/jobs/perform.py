"""Do a task, and say what came of it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count

from engines.errors import CacheDamaged, UserError
from sparkui.common.notices import Notice, combine, log_notice, warning
from sparkui.common.progress import Progress, Report, plural, sub_progress
from sparkui.compare.scores import score_sides
from sparkui.diagnostics.weights_check import check_weights
from sparkui.export.destination import Destination
from sparkui.export.encoding import Encoding
from sparkui.export.join import export_remarks
from sparkui.film.film import Film
from sparkui.film.identity import CHANGED, is_another_film, recognize, with_identity
from sparkui.jobs import tasks
from sparkui.jobs.analysis import analyze, new_cuts, pick_keyframes, with_analysis
from sparkui.jobs.exports import export_comparison, export_film, export_keyframes
from sparkui.jobs.keyframes import RESTORING, restore_keyframes, restore_waiting, send
from sparkui.jobs.queue import JobRequest
from sparkui.jobs.tasks import GetWeights, ModelTask, ProjectTask
from sparkui.models.engines import named_engine, named_model
from sparkui.models.weights import describe_fit, get_weights
from sparkui.pipeline import restore_film
from sparkui.project.folder import Project
from sparkui.project.takes import Take
from sparkui.render.plan import Plan, make_plan
from sparkui.render.preview import Preview
from sparkui.render.renderer import Local, Renderer
from sparkui.render.result import rendered_runs
from sparkui.render.run import render
from sparkui.workbench.regions import untracked_steps
from sparkui.workbench.round_trip import finish_keyframe
from sparkui.workbench.snapshot import film_for_job, read_snapshot


def perform_on_model(task: ModelTask, report: Report) -> str:
    if isinstance(task, GetWeights):
        return get_weights(named_model(task.model), report)
    if task.action == "fit":
        return describe_fit(named_engine(task.model))
    return check_weights(named_model(task.model), report)


def perform(
    project: Project, task: ProjectTask, report: Report, renderer: Renderer | None = None, job: JobRequest | None = None
) -> Notice:
    """Do the task, and return its outcome. The source is read as the `job` says, or else as the project does now."""
    if (changed := _source_has_changed(project, report)) and not isinstance(task, tasks.Analyze):
        raise UserError(CHANGED)
    if job and job.download:
        get_weights(named_model(job.download), report)
    chosen = job if job and not changed else read_snapshot(project).document
    film = film_for_job(project, chosen.reading, chosen.preparation, report)
    match task:
        case tasks.Analyze():
            return combine(analyze(project, film, report), warning(CHANGED if changed else ""))
        case tasks.Pick():
            return Notice(pick_keyframes(project, film, task, report, asked=True))
        case tasks.RestoreKeyframes():
            return restore_keyframes(project, film, task, report)
        case tasks.FinishKeyframe():
            report(Progress(RESTORING, 0, 1))
            finish_keyframe(read_snapshot(project), task.frame)
        case tasks.SendFrame():
            return send(project, film, task, report)
        case tasks.FollowRegions():
            _follow_regions(project, task.frame, report)
        case tasks.Propagate():
            plan = _restore(project, _limited(film, task.frames), task.take, report, renderer, log_notice, None)
            engines = " and ".join(dict.fromkeys(config.resolved.engine.title for config in plan.configs))
            return combine(f"Propagated through {plural(len(plan.frames), 'frame')} with {engines}.", *plan.notes)
        case tasks.RenderPreview():
            renderer, preview = renderer or Local(), Preview(range(*task.frames), task.box)
            for done, guidance in enumerate(task.guidances):
                share = sub_progress(report, "Previewing", f"guidance {guidance:g}", done, len(task.guidances))
                render(film, task.take.with_guidance_throughout(guidance), share, preview, renderer)
        case tasks.ScoreSides():
            return Notice(f"Scored {plural(score_sides(read_snapshot(project), task.perceptual, report), 'side')}.")
        case tasks.Export():
            remarks = list[Notice]()
            shown = export_remarks(Encoding.of(task.format, task.delivery), film.source)  # under Export
            write = partial(_restore, project, _limited(film, task.frames), task.take, report, renderer, remarks.append)
            file = export_film(project, task, write)
            return combine(f"Exported {file.name}.", *(remark for remark in remarks if remark.text not in shown))
        case tasks.ExportKeyframes():
            take = project.read().take
            restore_waiting(project, film, take, take.waiting(), report)
            return Notice(f"Exported {export_keyframes(read_snapshot(project), report).name}.")
        case tasks.ExportComparison():
            return Notice(f"Exported {export_comparison(read_snapshot(project), task, report).name}.")
    return Notice()


def _limited(film: Film, frames: tuple[int, int] | None) -> Film:
    return replace(film, trim=range(*frames)) if frames else film


def _follow_regions(project: Project, frame: int, report: Report) -> None:
    """Track a shot's regions. It looks at the project again after each step, since the user goes on selecting."""
    for done in count():
        if not (steps := untracked_steps(read_snapshot(project), frame)):
            return
        report(Progress("Following regions", done, done + len(steps)))
        with suppress(CacheDamaged):  # what was damaged is gone, and is among the next steps
            steps[0].do()


def _source_has_changed(project: Project, report: Report) -> bool:
    snapshot = read_snapshot(project)
    if (seen := recognize(snapshot.film, snapshot.document.seen, report)) != snapshot.document.seen:
        project.amend(lambda document: with_identity(document, seen))
    return is_another_film(snapshot.document.seen, seen)


def _restore(
    project: Project,
    film: Film,
    take: Take,
    report: Report,
    renderer: Renderer | None,
    notify: Callable[[Notice], None],
    destination: Destination | None,
) -> Plan:
    """Run the pipeline, and save in the project the cuts and keyframes that it makes."""

    def add_keyframes(take: Take) -> Take:
        project.amend(partial(with_analysis, new_cuts(project, film, report)))
        plan = make_plan(film, take)
        used = {at for shot in plan.shots for at in shot.keyframes if shot.recipe.pictures and plan.covering(at)}
        waiting = [time for time in take.waiting() if film.source.frame_at(time) in used]
        return restore_waiting(project, film, take, waiting, report)

    plan = restore_film(film, take, project.read().analyzed, add_keyframes, destination, report, notify, renderer)
    # After a render of only a part, the take before may have more to show as the stale result.
    snapshot = read_snapshot(project)
    if not film.trim or _rendered_frames(snapshot.plan_of(plan.take)) >= _rendered_frames(snapshot.propagated):
        project.amend(lambda document: document.replace(propagated=plan.take))
    return plan


def _rendered_frames(plan: Plan | None) -> int:
    return sum(stop - start for start, stop in rendered_runs(plan))
