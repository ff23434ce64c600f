"""The tasks that find a project's shots and pick its keyframes."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

from sparkui.common.notices import Notice, combine, warning
from sparkui.common.progress import Report, plural
from sparkui.film.film import Film
from sparkui.film.identity import source_checksum
from sparkui.film.needs import look_for_needs
from sparkui.jobs.tasks import Pick
from sparkui.keyframes.agreement import measure_agreement
from sparkui.keyframes.picking import pick
from sparkui.media.transform import FIELDS
from sparkui.project.document import Document
from sparkui.project.folder import Project
from sparkui.workbench.proxies import make_proxies


def analyze(project: Project, film: Film, report: Report) -> Notice:
    make_proxies(film, report)
    look_for_needs(film, report)
    measure_agreement(film, report)
    picked = "" if project.read().analyzed else pick_keyframes(project, film, Pick(rule="auto"), report, asked=False)
    if (seen := project.read().seen) and not seen.sha256:
        known = seen.replace(sha256=source_checksum(film, report))
        project.amend(lambda document: document.replace(seen=known))
    return combine(picked, *_findings(film)) if picked else Notice()


def pick_keyframes(project: Project, film: Film, task: Pick, report: Report, asked: bool) -> str:
    cuts = new_cuts(project, film, report)
    before = project.read().take.with_cuts(cuts)
    added = pick(film, before, task.rule, task.seed, report).keyframes.keys() - before.keyframes.keys()

    def picked(document: Document) -> Document:
        return document.replace(take=document.take.with_picks(added))

    if asked:
        project.amend(partial(with_analysis, cuts))
        project.edit("picking of keyframes", picked)
    else:  # at one stroke, or a render could start between the two, with no keyframes
        project.amend(lambda document: picked(with_analysis(cuts, document)))
    return f"Picked {plural(len(added), 'keyframe')} in {plural(len(film.shots(before)), 'shot')}."


def _findings(film: Film) -> Iterator[Notice | str]:
    """Yield what the user should know before a first render."""
    if (fields := film.source.transform.fields) != "progressive":
        yield f"It is read as {FIELDS[fields]}."
    if film.notes():
        yield warning("the film has faults, which are listed under Prepare.")


def new_cuts(project: Project, film: Film, report: Report) -> tuple[Fraction, ...]:
    """Return the detected cuts, unless the project has been given them already."""
    return () if project.read().analyzed else film.find_cuts(report)


def with_analysis(cuts: Sequence[Fraction], document: Document) -> Document:
    """Return the document marked as analyzed, with `cuts` added to any that the user has made meanwhile."""
    if document.analyzed:
        return document
    return document.with_every_take(lambda take: take.with_cuts(cuts)).replace(analyzed=True)
