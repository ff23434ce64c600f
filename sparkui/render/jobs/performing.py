"""Do a task, and say what came of it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from engines.errors import UserError
from sparkui.files import write_atomically
from sparkui.media.pictures import from_levels
from sparkui.media.prepare import FIELDS
from sparkui.project.document import Document
from sparkui.project.folder import Project
from sparkui.project.keyframes import Made, Version
from sparkui.project.takes import Take
from sparkui.render.checksums import CHANGED, is_another, recognize, source_checksum, with_seen
from sparkui.render.compare.scorebook import score_sides
from sparkui.render.export.delivery import deliver_comparison, deliver_film, deliver_keyframes, encoding_of
from sparkui.render.export.parts import Encoding
from sparkui.render.film import Film
from sparkui.render.jobs.queue import Order
from sparkui.render.jobs.tasks import (
    Analyze,
    Export,
    ExportComparison,
    ExportKeyframes,
    Pick,
    ProjectTask,
    Propagate,
    RenderPreview,
    RestoreKeyframes,
    ScoreSides,
    SendFrame,
    TendWeights,
)
from sparkui.render.keyframes.agreement import measure_agreement
from sparkui.render.keyframes.alignment import doubt
from sparkui.render.keyframes.framing import new_version
from sparkui.render.keyframes.importing import keep_version
from sparkui.render.keyframes.picking import pick
from sparkui.render.keyframes.prompting import prompts_of, send_frame
from sparkui.render.keyframes.steps import enlarging, finish
from sparkui.render.models.checking import check_weights
from sparkui.render.models.engines import named_engine, named_model
from sparkui.render.models.upscalers import making, resolve_upscaler
from sparkui.render.models.weights import describe_fit, get_weights
from sparkui.render.plan import Plan, make_plan
from sparkui.render.preparing import known_needs, look_for_needs
from sparkui.render.preview import Preview
from sparkui.render.progress import Progress, Report, as_share, counted, some
from sparkui.render.renderer import Local, Renderer
from sparkui.render.result import rendered_runs
from sparkui.render.run import render
from sparkui.render.workbench.proxies import make_proxies
from sparkui.render.workbench.snapshot import film_as_ordered, snapshot

RESTORING = "Restoring keyframes"
SAVES_WHILE_RESTORING = 20  # at most: each rewrites the document


def tend(task: TendWeights, report: Report) -> str:
    if task.action == "fit":
        return describe_fit(named_engine(task.model))
    return (get_weights if task.action == "get" else check_weights)(named_model(task.model), report)


def perform(
    project: Project, task: ProjectTask, report: Report, renderer: Renderer | None = None, order: Order | None = None
) -> str:
    """Without an order, the source is read as the project says now."""
    if (changed := _source_has_changed(project, report)) and not isinstance(task, Analyze):
        raise UserError(CHANGED)
    film = film_as_ordered(project, order.reading, order.preparation) if order else snapshot(project).film
    match task:
        case Analyze():
            return _analyze(project, film, report) + (f" Warning: {CHANGED}" if changed else "")
        case Pick():
            return _pick(project, film, task, report, asked=True)
        case RestoreKeyframes():
            made, times = making(task.take.settings), counted(task.times, RESTORING, len(task.times), report)
            versions = {time: _upscaled(project, film, made, time) for time in times}
            if not _is_current(project, film):
                return "Warning: the source was changed meanwhile. Restore the keyframes again."
            project.edit_take("restoring of keyframes", lambda take: take.with_restored(versions, task.take))
            return f"Restored {some(len(task.times), 'keyframe')}."
        case SendFrame():
            return _send(project, film, task, report)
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
            plan = _propagate(project, film, task.take, report, renderer, encoding_of(task.format))
            file = deliver_film(project, plan, task.format, report)
        case ExportKeyframes():
            take = project.read().take
            _restore_waiting(project, film, take, take.waiting(), report)
            file = deliver_keyframes(snapshot(project), report)
        case ExportComparison():
            file = deliver_comparison(snapshot(project), task, report)
    return f"Exported {file.name}."


def _source_has_changed(project: Project, report: Report) -> bool:
    now = snapshot(project)
    if (seen := recognize(now.film, now.document.seen, report)) != now.document.seen:
        project.amend(lambda document: with_seen(document, seen))
    return is_another(now.document.seen, seen)


def _analyze(project: Project, film: Film, report: Report) -> str:
    make_proxies(film, report)
    look_for_needs(film, report)
    measure_agreement(film, report)
    picked = "" if project.read().analyzed else _pick(project, film, Pick(rule="auto"), report, asked=False)
    if (seen := project.read().seen) and not seen.sha256:
        known = seen.but(sha256=source_checksum(film, report))
        project.amend(lambda document: document.but(seen=known))
    return picked and " ".join([picked, *_findings(film)])


def _findings(film: Film) -> Iterator[str]:
    """What should be known before a first render."""
    if (fields := film.source.preparation.fields) != "progressive":
        yield f"It is read as {FIELDS[fields]}."
    if (needs := known_needs(film)) and needs.parts:
        yield f"The Source tab can mend what was found: {needs}."
    if film.notes():
        yield "Warning: see the Source tab."


def _found_cuts(project: Project, film: Film, report: Report) -> tuple[Fraction, ...]:
    """That the project has yet to be given."""
    return () if project.read().analyzed else film.find_cuts(report)


def _analyzed(cuts: Sequence[Fraction], document: Document) -> Document:
    """They join any that the user has made meanwhile."""
    return (
        document
        if document.analyzed
        else document.with_every_take(lambda take: take.with_cuts(cuts)).but(analyzed=True)
    )


def _pick(project: Project, film: Film, task: Pick, report: Report, asked: bool) -> str:
    cuts = _found_cuts(project, film, report)
    before = project.read().take.with_cuts(cuts)
    added = pick(film, before, task.rule, task.seed, report).keyframes.keys() - before.keyframes.keys()

    def picked(document: Document) -> Document:
        return document.but(take=document.take.with_picks(added))

    if asked:
        project.amend(partial(_analyzed, cuts))
        project.edit("picking of keyframes", picked)
    else:  # at one stroke, or a render could start between the two, with no keyframes
        project.amend(lambda document: picked(_analyzed(cuts, document)))
    return f"Picked {some(len(added), 'keyframe')} in {some(len(film.shots(before)), 'shot')}."


def _restore_waiting(project: Project, film: Film, take: Take, times: Sequence[Fraction], report: Report) -> Take:
    """This changes no result, so it is nothing to undo."""
    versions: dict[Fraction, Version] = {}
    adding = partial(Take.with_awaited, versions=versions, making=making)
    for time in counted(times, RESTORING, len(times), report):
        versions[time] = _upscaled(project, film, making(take.settings, take.keyframes[time]), time)
        if (len(times) - len(versions)) % (len(times) // SAVES_WHILE_RESTORING + 1) == 0 and _is_current(project, film):
            project.amend(lambda document: document.with_every_take(adding))
    return adding(take)


def _is_current(project: Project, film: Film) -> bool:
    """Or the upscaler's pictures of it would bring back the flicker, dust or fields that the user has since removed."""
    return snapshot(project).film.source.preparation == film.source.preparation


def _send(project: Project, film: Film, task: SendFrame, report: Report) -> str:
    settings, time = task.take.settings, film.time(task.frame)
    report(Progress(f"Waiting for {resolve_upscaler(settings.upscaler).service}", 0, 1))
    levels = send_frame(film, settings, task.frame)
    version = keep_version(film, task.frame, levels, prompts_of(settings), project.keyframes)
    # Whatever has been edited meanwhile: it has been paid for.
    project.edit_take(
        "prompted keyframe", lambda take: take.with_keyframe(time, lambda each: each.with_version(version))
    )
    warning = doubt(film.source, task.frame, from_levels(levels))
    return f"Frame {task.frame} has come back.{warning and ' Warning: it does not match the source well.'}"


def _upscaled(project: Project, film: Film, made: Made, time: Fraction) -> Version:
    """It keeps its name from the cache, so that a segment is the same whether its keyframes are picked or restored."""
    steps = enlarging(film, made)(frame := film.source.frame_at(time))
    if not (file := project.keyframes / steps[-1].path.name).exists():
        write_atomically(file, finish(steps).read_bytes())
    return new_version(film, frame, file, made)


def _propagate(
    project: Project,
    film: Film,
    take: Take,
    report: Report,
    renderer: Renderer | None,
    encoding: Encoding | None = None,
) -> Plan:
    take = take.with_cuts(cuts := _found_cuts(project, film, report))
    project.amend(partial(_analyzed, cuts))
    used = {frame for shot in make_plan(film, take).shots for frame in shot.keyframes}
    guided = [time for time in take.waiting() if film.source.frame_at(time) in used]
    take = _restore_waiting(project, film, take, guided, report)
    plan = render(film, take, report, None, renderer, encoding)
    # After a render of only a part, the take before may have more to show as the stale result.
    now = snapshot(project)
    if not film.trim or _frames_rendered(now.plan_of(take)) >= _frames_rendered(now.propagated):
        project.amend(lambda document: document.but(propagated=take))
    return plan


def _frames_rendered(plan: Plan | None) -> int:
    return sum(stop - start for start, stop in rendered_runs(plan))
