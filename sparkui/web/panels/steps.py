"""How far the work on a film has come: which steps are done, and what to do next."""

from pathlib import Path
from typing import Literal

from sparkui.export.record import record_file
from sparkui.film.needs import known_needs
from sparkui.film.steps import Step
from sparkui.project.grade import Grade
from sparkui.project.settings import Finishing
from sparkui.web.wiring import PageContext
from sparkui.workbench.mending import is_prepared, unmended

Next = Literal["continue", "restore", "propagate", "export", "download"]


def done_steps(page: PageContext) -> list[str]:
    take, is_planned = page.take, bool(page.snapshot.plan and page.document.analyzed)
    grades = (take.grade != Grade(), *(shot.grade for shot in take.shots.values()))
    done = {
        "Prepare": is_prepared(page.document) or (known_needs(page.film) and not unmended(page.snapshot)),
        "Keyframes": is_planned and not any(isinstance(item.target, Step) for item in page.work),
        "Propagate": is_planned and not page.work,
        "Finish": any(grades) or take.settings.stage(Finishing) != Finishing(),
        "Export": fresh_export(page),
    }
    return [step for step, is_done in done.items() if is_done]


def next_action(page: PageContext, has_work: bool) -> Next:
    """Return the one thing to offer. `has_work` says whether Propagate has anything to render."""
    if any(job.state == "interrupted" for job in page.jobs[:1]):
        return "continue"
    if fresh_export(page):
        return "download"
    if not has_work and not page.snapshot.fault:
        return "export"
    is_untouched = not (page.document.propagated or page.snapshot.marked or is_prepared(page.document))
    return (
        "restore" if is_untouched and unmended(page.snapshot) and not page.busy("propagate", "export") else "propagate"
    )


def fresh_export(page: PageContext) -> Path | None:
    """Return the last export of the film, unless the project has changed since."""
    saved = page.project.file.stat().st_mtime
    if not any((job.kind, job.state) == ("export", "done") and job.ended >= saved for job in page.jobs):
        return None
    return next((file for file in page.project.list_exports() if record_file(file).exists()), None)
