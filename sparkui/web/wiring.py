"""How panels say what their controls do and what they show. The page then keeps them in step with the project."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import gradio as gr
from gradio.blocks import Block
from gradio.components import Component

from engines.errors import UserError
from sparkui.common.hashing import file_stamp
from sparkui.common.notices import Notice
from sparkui.film.film import Film
from sparkui.jobs.offer import submit_or_hold
from sparkui.jobs.queue import Job, jobs_of
from sparkui.jobs.tasks import ProjectTask
from sparkui.models.engines import find_engine
from sparkui.project.document import Document
from sparkui.project.folder import Project
from sparkui.project.takes import Take
from sparkui.render.estimate import WorkItem, pending
from sparkui.web.components import error_value, notice, notice_value
from sparkui.web.descriptions import blind_reason
from sparkui.web.library import Library
from sparkui.web.viewer import ANNOUNCE_EDIT, ViewerState
from sparkui.workbench.snapshot import Snapshot

Values = dict[Any, Any]
"""By component: what the user has set, or what to show."""

PRIVATE: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}


@dataclass(frozen=True)
class PageContext:
    """What a handler is given: the project, the playhead, the jobs and the controls' values."""

    snapshot: Snapshot
    place: ViewerState
    jobs: list[Job]  # the one that matters most first
    values: Values  # of the controls that an action reads
    shown: Values  # what the page shows already, by component and property

    @property
    def frame(self) -> int:
        return self.place.frame

    @property
    def project(self) -> Project:
        return self.snapshot.project

    @property
    def film(self) -> Film:
        return self.snapshot.film

    @property
    def document(self) -> Document:
        return self.snapshot.document

    @property
    def take(self) -> Take:
        return self.snapshot.document.take

    @property
    def moment(self) -> object:
        """A value that changes with the playhead and with each of the user's edits."""
        return self.frame, file_stamp(self.project.history_file)

    @cached_property
    def work(self) -> list[WorkItem]:
        return pending(self.snapshot.plan) if self.snapshot.plan else []

    def busy(self, *kinds: str) -> str:
        """Return a reason to wait, if a job of one of these kinds is under way."""
        found = any(job.active and job.kind in kinds for job in self.jobs)
        return "That job is running already. Wait for it, or press Cancel." if found else ""

    @property
    def blind(self) -> str:
        """A reason not to work on keyframes at the playhead."""
        return blind_reason(find_engine(self.snapshot.settings_at(self.frame).engine)[0])

    @property
    def picking(self) -> str:
        """A reason not to render yet."""
        picking = self.busy("pick") or (self.busy("analyze") and not self.snapshot.document.analyzed)
        return "SparkUI is still finding the shots and keyframes. Wait for that, or press Cancel." if picking else ""

    def submit(self, task: ProjectTask, seconds: float | None = None) -> None:
        submit_or_hold(self.snapshot, task, seconds)


Action = Callable[[PageContext], Notice | str | None]
Updater = Callable[[PageContext], Values]


def disabled_if(reason: object, **properties: Any) -> dict[str, object]:
    """Return an update that disables a control, and says why, if there is a reason."""
    return gr.update(interactive=not reason, reason=reason or "", **properties)


@dataclass
class Wiring:
    library: Library
    viewer: gr.HTML
    outputs: list[Block] = field(default_factory=list)
    updaters: list[Updater] = field(default_factory=list)
    notices: list[gr.HTML] = field(default_factory=list)

    def notice(self, elem_id: str) -> None:
        """Add a notice for the outcomes of the actions wired after it, so that an error appears beside its cause.

        It is emptied at the next edit, or when the playhead moves.
        """
        self.notices.append(shown := notice(elem_id))

        @self.shows(shown)
        def _expire(page: PageContext) -> Values:
            return {} if page.shown.get((shown, "moment"), page.moment) == page.moment else {shown: {}}

    def on(
        self, *events: Any, reading: Sequence[Component] = (), emptying: Sequence[gr.Textbox] = (), **options: Any
    ) -> Callable[[Action], None]:
        """Return a decorator that runs an action on the events. `emptying` is read too, and emptied on success."""
        beside = self.notices[-1]

        def listen(action: Action) -> None:
            def handle(values: Values, request: gr.Request) -> Values:
                page, emptied = None, {}
                try:
                    said = notice_value(action(page := self.page(values, request)) or "")
                    emptied = dict.fromkeys(emptying, "")
                except (UserError, OSError) as error:
                    said = error_value(error)
                if page:
                    page.shown.update({(beside, "moment"): page.moment, (beside, "value"): said})
                return {beside: said, **emptied}

            inputs, outputs = {self.viewer, *reading, *emptying}, [beside, *emptying]
            # One concurrency id, so that actions run one at a time, in the order asked.
            listener = gr.on(events, handle, inputs, outputs, concurrency_id="actions", **PRIVATE, **options)
            listener.then(None, js=ANNOUNCE_EDIT)

        return listen

    def binds(
        self,
        control: Any,
        read: Callable[[PageContext], object],
        write: Callable[[PageContext, Any], None],
        on_enter: bool = False,
    ) -> None:
        """Bind a control to `read` and `write`. It saves only itself, so that it never overwrites another page's edit.

        With `on_enter`, what is typed counts only on Enter or on leaving, so that the start of a number is never saved.
        """

        def act(page: PageContext) -> None:
            # Leaving a control counts as input too, and so does emptying a number in order to type another.
            if (value := page.values[control]) not in (None, page.shown.get((control, "value"))):
                write(page, value)
                page.shown[control, "value"] = value

        events = [control.input, control.release] if isinstance(control, gr.Slider) else [control.input]
        events = [control.submit, control.blur] if on_enter else events
        # Not preprocessed, because a number may be out of range while it is being typed.
        self.on(*events, reading=[control], preprocess=False, trigger_mode="always_last")(act)
        self.shows(control)(lambda page: {control: read(page)})

    def shows(self, *components: Block) -> Callable[[Updater], None]:
        for component in (component for component in components if component not in self.outputs):
            component.elem_id = component.elem_id or f"part-{len(self.outputs)}"  # for the viewer to give it a reason
            self.outputs.append(component)
        return self.updaters.append

    def page(self, values: Values, request: gr.Request) -> PageContext:
        place = ViewerState.model_validate(values[self.viewer])
        jobs = jobs_of(self.library.project(place.project))  # first, so that their work shows with them
        return PageContext(self.library.open(place.project), place, jobs, values, _shown(request.session_hash))

    def changes(self, updates: Iterable[tuple[Any, object]], request: gr.Request) -> Values:
        """Return the updates that the page does not show already. The rest would reset a control being typed in."""
        shown, wanted = _shown(request.session_hash), Values()
        for component, update in updates:
            properties = update if isinstance(update, dict) and "__type__" in update else gr.update(value=update)
            wanted |= {(component, name): value for name, value in properties.items() if name != "__type__"}
        reasons = {key[0].elem_id: wanted.pop(key) for key in [*wanted] if "reason" in key}
        wanted[self.viewer, "reasons"] = reasons
        changes: Values = {self.viewer: gr.skip()}
        for (component, name), value in wanted.items():
            if (component, name) not in shown or shown[component, name] != value:
                shown[component, name] = value
                changes[component] = changes.get(component, gr.skip()) | {name: value}
        return changes


@lru_cache(maxsize=64)
def _shown(_page: str | None) -> Values:
    """Return what a page shows. It is not a gr.State, for which each page would hold one of a browser's connections."""
    return {}
