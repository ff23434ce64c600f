"""The parts of the page that are made of Gradio's own components, and what they have in common."""

import html
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.blocks import Block
from gradio.components import Component
from gradio.events import Dependency

from engines.errors import UserError, describe
from sparkui.project.folder import Project
from sparkui.render.jobs import Job
from sparkui.render.snapshot import Snapshot
from sparkui.web.library import Library
from sparkui.web.viewer import Place

Values = dict[Any, Any]
"""By component: what the user has set, or updates to send."""


@dataclass(frozen=True)
class Scene:
    """What a page is looking at."""

    now: Snapshot
    frame: int
    job: Job | None

    @property
    def busy(self) -> bool:
        return bool(self.job and self.job.running)


@dataclass(frozen=True)
class Press:
    """What a page has asked about."""

    project: Project
    frame: int
    values: Values


Action = Callable[[Press], None]


@dataclass
class Wiring:
    """Panels say what their controls do and what they show. The page then redraws everything after every action."""

    library: Library
    viewer: gr.HTML
    actions: list[Dependency] = field(default_factory=list)
    outputs: list[Block] = field(default_factory=list)
    painters: list[Callable[[Scene], Values]] = field(default_factory=list)

    def on(self, *events: Any, reading: Iterable[Component] = (), live: bool = False) -> Callable[[Action], None]:
        """A `live` action follows controls as they are typed in or dragged, and gets their values unchecked."""

        def register(action: Action) -> None:
            def handle(values: Values) -> None:
                place = Place.model_validate(values[self.viewer])
                with errors_as_toasts():
                    action(Press(self.library.find(place.project), place.frame, values))

            self.actions.append(
                gr.on(
                    events,
                    handle,
                    {self.viewer, *reading},
                    preprocess=not live,
                    trigger_mode="always_last" if live else "once",
                    concurrency_id="actions",  # one at a time, in the order asked
                    show_progress="hidden",
                    api_visibility="private",
                )
            )

        return register

    def shows(self, *components: Block) -> Callable[[Callable[[Scene], Values]], None]:
        self.outputs += components
        return self.painters.append


@contextmanager
def errors_as_toasts() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        raise gr.Error(html.escape(describe(error)), duration=20, print_exception=False) from error


@contextmanager
def uploaded(location: str) -> Iterator[Path]:
    """An uploaded file. Errors call it by its name alone, and it is removed after use, as Gradio would keep it."""
    file = Path(location)
    try:
        yield file
    except UserError as error:
        raise UserError(str(error).replace(location, file.name)) from error
    finally:
        file.unlink(missing_ok=True)


def text(value: str = "", **properties: Any) -> gr.HTML:
    """Shows its value as it is. Handlebars escapes it, so file names are never taken for markup."""
    return gr.HTML(value, html_template="{{value}}", js_on_load=None, apply_default_css=False, **properties)


def links(**properties: Any) -> gr.HTML:
    """Shows a list of {"href", "label", "note"}."""
    template = '{{#each value}}<a href="{{href}}">{{label}} <small>{{note}}</small></a>{{/each}}'
    return gr.HTML([], html_template=template, js_on_load=None, elem_classes="links", **properties)
