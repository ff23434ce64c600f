"""The long things that can be done to a project or to weights. Each is a record, to be handed to a worker."""

from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Annotated, Literal
from zipfile import ZipFile

from pydantic import Field

from sparkui.files import scratch_beside, store
from sparkui.project.document import Keyframe, Made, Record, Settings, Take
from sparkui.project.folder import Project
from sparkui.render.checking import check_weights
from sparkui.render.derive import enlarge_step
from sparkui.render.export import Destination, check_destination, export
from sparkui.render.film import Film
from sparkui.render.models import choose_engine, named_engine
from sparkui.render.picking import pick
from sparkui.render.plan import Plan
from sparkui.render.progress import Report, counted
from sparkui.render.run import make_picture, render
from sparkui.render.weights import describe_fit, get_weights


class Pick(Record):
    kind: Literal["pick"] = "pick"
    rule: str
    seed: int = 0


class RestoreKeyframes(Record):
    kind: Literal["restore"] = "restore"
    settings: Settings
    times: tuple[Fraction, ...]


class Propagate(Record):
    kind: Literal["propagate"] = "propagate"
    take: Take  # as it was when the user asked, whatever is edited meanwhile


class Export(Record):
    kind: Literal["export"] = "export"
    take: Take
    suffix: Literal[".mp4", ".mkv", ".zip"]  # a .zip holds PNG frames


Tending = Literal["fit", "get", "check"]


class TendWeights(Record):
    kind: Literal["weights"] = "weights"
    action: Tending
    engine: str


ProjectTask = Pick | RestoreKeyframes | Propagate | Export
Task = Annotated[ProjectTask | TendWeights, Field(discriminator="kind")]


def tend(task: TendWeights, report: Report) -> str:
    engine = named_engine(task.engine)
    if task.action == "fit":
        return describe_fit(engine)
    return get_weights(engine, report) if task.action == "get" else check_weights(engine, report)


def perform(project: Project, task: ProjectTask, report: Report) -> str:
    """Do `task`, and say what came of it."""
    film = Film.of(project)
    match task:
        case Pick():
            shots = _shots(project, film, report)
            before = project.read().take
            after = pick(film, shots, before, task.rule, task.seed, report)
            added = set(after.keyframes) - set(before.keyframes)
            project.edit_take(lambda take: take.with_picks(keyframe.time for keyframe in added))
            return f"Picked {_some(len(added), 'keyframe')} in {_some(len(shots), 'shot')}."
        case RestoreKeyframes():
            restored = _restore_keyframes(project, film, task.settings, task.times, report)
            return f"Restored {_some(len(restored), 'keyframe')}."
        case Propagate():
            plan = _propagate(project, film, task.take, report)
            rendered = f"Rendered {_some(len(film.source), 'frame')} with {plan.choice.engine.title}."
            return " ".join([rendered, *plan.notes])
        case Export():
            plan = _propagate(project, film, task.take, report)
            return f"Exported {_export(project, plan, task.suffix, report).name}."


def _shots(project: Project, film: Film, report: Report) -> list[range]:
    cuts = project.read().cuts
    if cuts is None:
        cuts = film.find_cuts(report)
        project.edit(lambda document: document.but(cuts=cuts))
    return film.shots(cuts)


def _restore_keyframes(
    project: Project, film: Film, settings: Settings, times: tuple[Fraction, ...], report: Report
) -> list[Keyframe]:
    def restore(time: Fraction) -> Keyframe:
        step = enlarge_step(film, settings, film.source.frame_at(time))
        if not step.path.exists():
            make_picture(film, settings, step)
        file = store(project.keyframes, step.path.read_bytes(), ".png").relative_to(project.folder)
        keyframe = Keyframe(time=time, picture=file.as_posix(), made=Made.under(settings))
        project.edit_take(lambda take: take.with_restored(keyframe))
        return keyframe

    return [restore(time) for time in counted(times, "Restoring keyframes", len(times), report)]


def _propagate(project: Project, film: Film, take: Take, report: Report) -> Plan:
    shots = _shots(project, film, report)
    if choose_engine(take.settings, film.source.size).guided:
        take = take.with_keyframes(_restore_keyframes(project, film, take.settings, take.picked(), report))
    plan = render(film, shots, take, report)
    project.edit(lambda document: document.but(propagated=take))
    return plan


def _export(project: Project, plan: Plan, suffix: str, report: Report) -> Path:
    source = plan.film.source.path
    names = (f"{source.stem[:60]}-restored{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    file = next(project.exports / name for name in names if not (project.exports / name).exists())
    if suffix != ".zip":
        export(plan, check_destination(file, source), report)
        return file
    with scratch_beside(file) as frames, scratch_beside(file) as archive:
        export(plan, Destination(frames, codec=None), report)
        with ZipFile(archive, "w") as packed:
            for frame in sorted(frames.iterdir()):
                packed.write(frame, frame.name)
                frame.unlink()
        archive.replace(file)
    return file


def _some(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
