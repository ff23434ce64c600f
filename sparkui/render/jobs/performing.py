"""Do a task, and say what came of it."""

from dataclasses import replace

from engines.errors import UserError
from sparkui.project.folder import Project
from sparkui.project.takes import Take
from sparkui.render.compare.scorebook import score_sides
from sparkui.render.export.delivery import deliver_comparison, deliver_film, deliver_keyframes, encoding_of
from sparkui.render.export.joining import rehearse, remarks_on
from sparkui.render.export.parts import Encoding
from sparkui.render.film import Film
from sparkui.render.jobs.analyzing import analyze, pick_keyframes, with_found_cuts
from sparkui.render.jobs.queue import Order
from sparkui.render.jobs.tasks import (
    Analyze,
    Export,
    ExportComparison,
    ExportKeyframes,
    FinishKeyframe,
    GetWeights,
    ModelTask,
    Pick,
    ProjectTask,
    Propagate,
    RenderPreview,
    RestoreKeyframes,
    ScoreSides,
    SendFrame,
)
from sparkui.render.jobs.upscaling import RESTORING, restore_keyframes, restore_waiting, send
from sparkui.render.keyframes.round_trip import finish_keyframe
from sparkui.render.models.checking import check_weights
from sparkui.render.models.engines import named_engine, named_model
from sparkui.render.models.weights import describe_fit, get_weights
from sparkui.render.plan import Plan, make_plan
from sparkui.render.preview import Preview
from sparkui.render.progress import Progress, Report, as_share, some
from sparkui.render.recognizing import CHANGED, is_another, recognize, with_seen
from sparkui.render.renderer import Local, Renderer
from sparkui.render.result import rendered_runs
from sparkui.render.run import render
from sparkui.render.workbench.snapshot import Snapshot, film_as_ordered, snapshot


def perform_on_model(task: ModelTask, report: Report) -> str:
    if isinstance(task, GetWeights):
        return get_weights(named_model(task.model), report)
    if task.action == "fit":
        return describe_fit(named_engine(task.model))
    return check_weights(named_model(task.model), report)


def perform(
    project: Project, task: ProjectTask, report: Report, renderer: Renderer | None = None, order: Order | None = None
) -> str:
    """Without an order, the source is read as the project says now."""
    if (changed := _source_has_changed(project, report)) and not isinstance(task, Analyze):
        raise UserError(CHANGED)
    if order and order.download:
        get_weights(named_model(order.download), report)
    film = (
        film_as_ordered(project, order.reading, order.preparation) if order and not changed else snapshot(project).film
    )
    match task:
        case Analyze():
            return analyze(project, film, report) + (f" Warning: {CHANGED}" if changed else "")
        case Pick():
            return pick_keyframes(project, film, task, report, asked=True)
        case RestoreKeyframes():
            return restore_keyframes(project, film, task, report)
        case FinishKeyframe():
            report(Progress(RESTORING, 0, 1))
            finish_keyframe(snapshot(project), task.frame)
            return ""
        case SendFrame():
            return send(project, film, task, report)
        case Propagate():
            marked = replace(film, trim=range(*task.frames)) if task.frames else film
            plan = _propagate(project, marked, task.take, report, renderer)
            engines = " and ".join(dict.fromkeys(treatment.choice.engine.title for treatment in plan.treatments))
            return " ".join([f"Propagated through {some(len(plan.frames), 'frame')} with {engines}.", *plan.notes])
        case RenderPreview():
            renderer, preview = renderer or Local(), Preview(range(*task.frames), task.box)
            for done, guidance in enumerate(task.guidances):
                share = as_share(report, "Previewing", f"guidance {guidance:g}", done, len(task.guidances))
                render(film, task.take.with_guidance_throughout(guidance), share, preview, renderer)
            return ""
        case ScoreSides():
            return f"Scored {some(score_sides(snapshot(project), report), 'side')}."
        case Export():
            remarks = rehearse(encoding := encoding_of(task.format), film.source.timing_of(film.kept), report)
            plan = _propagate(project, film, task.take, report, renderer, encoding)
            file = deliver_film(project, plan, task.format, remarks, report)
            known = remarks_on(encoding, film.source)  # which the Export tab has shown
            return " ".join([f"Exported {file.name}.", *(remark for remark in remarks if remark not in known)])
        case ExportKeyframes():
            take = project.read().take
            restore_waiting(project, film, take, take.waiting(), report)
            file = deliver_keyframes(snapshot(project), report)
        case ExportComparison():
            file = deliver_comparison(snapshot(project), task, report)
    return f"Exported {file.name}."


def _source_has_changed(project: Project, report: Report) -> bool:
    now = snapshot(project)
    if (seen := recognize(now.film, now.document.seen, report)) != now.document.seen:
        project.amend(lambda document: with_seen(document, seen))
    return is_another(now.document.seen, seen)


def _propagate(
    project: Project,
    film: Film,
    take: Take,
    report: Report,
    renderer: Renderer | None,
    encoding: Encoding | None = None,
) -> Plan:
    take = with_found_cuts(project, film, take, report)
    plan = make_plan(film, take)
    used = {frame for shot in plan.shots for frame in shot.keyframes if plan.covering(frame)}
    guided = [time for time in take.waiting() if film.source.frame_at(time) in used]
    take = restore_waiting(project, film, take, guided, report)
    plan = render(film, take, report, None, renderer, encoding)
    if not film.trim or _shows_as_much(snapshot(project), take):
        project.amend(lambda document: document.but(propagated=take))
    return plan


def _shows_as_much(now: Snapshot, take: Take) -> bool:
    """After a render of only a part, the take before may have more to show as the stale result."""
    new, old = (
        sum(stop - start for start, stop in rendered_runs(plan)) for plan in (now.plan_of(take), now.propagated)
    )
    return new >= old
