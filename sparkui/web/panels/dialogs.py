"""Dialogs that show work which belongs to no one project, and so look for news themselves while they are open."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, wraps
from typing import Any

import gradio as gr

from engines.errors import UserError
from sparkui.web.components import error_value, notice_value
from sparkui.web.wiring import PRIVATE, Values

SECONDS_BETWEEN_REDRAWS = 1


def auto_refresh(
    dialog: gr.Column,
    buttons: tuple[gr.Button, gr.Button],
    redraw: Callable[..., Values],
    reading: Sequence[Any],
    showing: Sequence[Any],
    events: Iterable[Any],
) -> None:
    """Wire a dialog's open and close `buttons`, and redraw it on opening, on the `events`, and every second."""
    timer = gr.Timer(SECONDS_BETWEEN_REDRAWS, active=False)

    def show(visible: bool) -> Values:
        return {dialog: gr.update(visible=visible), timer: gr.update(active=visible)}

    opened = buttons[0].click(partial(show, True), None, [dialog, timer], **PRIVATE)
    buttons[1].click(partial(show, False), None, [dialog, timer], **PRIVATE)
    # Not checked against its choices, since a list may have lost the one that is chosen just then.
    for event in list[Any]([timer.tick, opened.then, *events]):
        event(redraw, reading, showing, queue=False, preprocess=False, **PRIVATE)


def errors_to(place: gr.HTML, handler: Callable[..., Values]) -> Callable[..., Values]:
    """Wrap a handler, so that its error is shown in the notice `place`, which is otherwise emptied."""

    @wraps(handler)
    def handle(*arguments: object) -> Values:
        try:
            return {place: notice_value("")} | handler(*arguments)
        except (UserError, OSError) as error:
            return {place: error_value(error)}

    return handle
