"""Dialogs that show work which belongs to no one project, and so look for news themselves while they are open."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import gradio as gr

from sparkui.web.wiring import PRIVATE, Values

SECONDS_BETWEEN_REDRAWS = 1


def keep_fresh(
    dialog: gr.Column,
    buttons: tuple[gr.Button, gr.Button],
    redraw: Callable[..., Values],
    reading: Sequence[Any],
    showing: Sequence[Any],
    events: Iterable[Any],
) -> None:
    """The `buttons` open and close it. It is redrawn on opening, on each of the `events`, and as time passes."""
    timer = gr.Timer(SECONDS_BETWEEN_REDRAWS, active=False)

    def show(visible: bool) -> Values:
        return {dialog: gr.update(visible=visible), timer: gr.update(active=visible)}

    opened = buttons[0].click(partial(show, True), None, [dialog, timer], **PRIVATE)
    buttons[1].click(partial(show, False), None, [dialog, timer], **PRIVATE)
    # Not checked against its choices, since a list may have lost the one that is chosen just then.
    for event in list[Any]([timer.tick, opened.then, *events]):
        event(redraw, reading, showing, queue=False, preprocess=False, **PRIVATE)
