"""The steps from an opened film to a finished export. The app's jobs and `sparkui.restore` both run them."""

from collections.abc import Callable
from functools import partial

from sparkui.common.notices import Notice
from sparkui.common.progress import Report
from sparkui.export.destination import Destination
from sparkui.export.join import check_export, join_export
from sparkui.export.parts import PartWriter
from sparkui.film.film import Film
from sparkui.project.takes import Take
from sparkui.render.plan import Plan
from sparkui.render.preview import Preview
from sparkui.render.renderer import Renderer
from sparkui.render.run import render


def restore_film(
    film: Film,
    take: Take,
    has_cuts: bool,
    add_keyframes: Callable[[Take], Take],
    destination: Destination | None,
    report: Report,
    notify: Callable[[Notice], None],
    renderer: Renderer | None,
    preview: Preview | None = None,
) -> Plan:
    """Check the export, find the cuts, add keyframes, render, and write the film if there is a `destination`.

    `add_keyframes` is the caller's step, because the app saves keyframes in the project and a command does not.
    """
    film.times(frames := preview.frames if preview and preview.frames is not None else film.kept)
    remarks = check_export(destination.encoding, film.source.timing_of(frames), report) if destination else []
    for remark in remarks:
        notify(remark)
    take = add_keyframes(take if has_cuts else take.with_cuts(film.find_cuts(report)))
    if not destination:
        return render(film, take, report, preview, renderer)
    plan = render(film, take, report, preview, renderer, partial(PartWriter, destination.encoding))
    notify(join_export(plan, destination, remarks, report))
    return plan
