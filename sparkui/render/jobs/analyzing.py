"""The tasks that find a project's shots and pick its keyframes."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

from sparkui.media.prepare import FIELDS
from sparkui.project.document import Document
from sparkui.project.folder import Project
from sparkui.project.takes import Take
from sparkui.render.film import Film
from sparkui.render.jobs.tasks import Pick
from sparkui.render.keyframes.agreement import measure_agreement
from sparkui.render.keyframes.picking import pick
from sparkui.render.preparing import known_needs, look_for_needs
from sparkui.render.progress import Report, some
from sparkui.render.recognizing import source_checksum
from sparkui.render.workbench.proxies import make_proxies


def analyze(project: Project, film: Film, report: Report) -> str:
    make_proxies(film, report)
    look_for_needs(film, report)
    measure_agreement(film, report)
    picked = "" if project.read().analyzed else pick_keyframes(project, film, Pick(rule="auto"), report, asked=False)
    if (seen := project.read().seen) and not seen.sha256:
        known = seen.but(sha256=source_checksum(film, report))
        project.amend(lambda document: document.but(seen=known))
    return picked and " ".join([picked, *_findings(film)])


def pick_keyframes(project: Project, film: Film, task: Pick, report: Report, asked: bool) -> str:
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


def with_found_cuts(project: Project, film: Film, take: Take, report: Report) -> Take:
    """For a render of a project whose analysis was cancelled. The project gets them too."""
    cuts = _found_cuts(project, film, report)
    project.amend(partial(_analyzed, cuts))
    return take.with_cuts(cuts)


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
    if document.analyzed:
        return document
    return document.with_every_take(lambda take: take.with_cuts(cuts)).but(analyzed=True)
