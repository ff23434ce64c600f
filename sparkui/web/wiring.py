"""How panels say what their controls do and what they show. The page then keeps them in step with the project."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import gradio as gr
from gradio.blocks import Block
from gradio.components import Component

from engines.errors import UserError, describe
from sparkui.project.takes import Take
from sparkui.render.estimate import Chore, pending
from sparkui.render.jobs.holding import submit_or_hold
from sparkui.render.jobs.queue import Job, jobs_of
from sparkui.render.jobs.tasks import ProjectTask
from sparkui.render.models.engines import resolve_engine
from sparkui.render.workbench.snapshot import Snapshot
from sparkui.web.describing import why_blind
from sparkui.web.library import Library
from sparkui.web.parts import fault, notice, said
from sparkui.web.viewer import ANNOUNCE_EDIT, Place

Values = dict[Any, Any]
"""By component: what the user has set, or what to show."""

PRIVATE: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}


@dataclass(frozen=True)
class Scene:
    """What a page is looking at."""

    now: Snapshot
    place: Place
    jobs: list[Job]  # the one that matters most first
    values: Values  # of the controls that an action reads

    @property
    def frame(self) -> int:
        return self.place.frame

    @property
    def take(self) -> Take:
        return self.now.document.take

    @cached_property
    def chores(self) -> list[Chore]:
        return pending(self.now.plan) if self.now.plan else []

    def busy(self, *kinds: str) -> str:
        """A reason to wait, if a job of one of these kinds is under way."""
        found = any(job.active and job.kind in kinds for job in self.jobs)
        return "That is under way already. Wait for it, or cancel it." if found else ""

    @property
    def blind(self) -> str:
        """A reason not to work on keyframes at the playhead."""
        return why_blind(resolve_engine(self.now.settings_at(self.frame).engine)[0])

    @property
    def picking(self) -> str:
        """A reason not to render yet."""
        picking = self.busy("pick") or (self.busy("analyze") and not self.now.document.analyzed)
        return "Shots and keyframes are being found. Wait for that, or cancel it." if picking else ""

    def submit(self, task: ProjectTask, seconds: float | None = None) -> None:
        submit_or_hold(self.now, task, seconds)


Action = Callable[[Scene], str | None]
Painter = Callable[[Scene], Values]


def unless(reason: object, **properties: Any) -> dict[str, object]:
    """An update that disables a control, and says why, if there is a reason."""
    return gr.update(interactive=not reason, reason=reason or "", **properties)


@dataclass
class Wiring:
    library: Library
    viewer: gr.HTML
    outputs: list[Block] = field(default_factory=list)
    painters: list[Painter] = field(default_factory=list)
    notices: list[gr.HTML] = field(default_factory=list)

    def notice(self, elem_id: str) -> None:
        """A place for what the actions wired after it have to say, so that an error appears beside its cause."""
        self.notices.append(notice(elem_id))

    def on(
        self,
        *events: Any,
        reading: Iterable[Component] = (),
        emptying: Sequence[gr.Textbox] = (),
        unchecked: bool = False,
    ) -> Callable[[Action], None]:
        """Boxes are emptied if the action succeeds. `unchecked` is for a list that may have lost its choice."""
        controls = [*reading, *emptying]
        return lambda action: self._listen(
            events, controls, lambda scene, _: action(scene), emptying, unchecked=unchecked
        )

    def binds(
        self, control: Any, read: Callable[[Scene], object], write: Callable[[Scene, Any], None], on_enter: bool = False
    ) -> None:
        """It shows what `read` gives, and saves only itself, so that it never overwrites another page's edit.

        With `on_enter`, what is typed counts only on Enter or on leaving, so that the start of a number is never saved.
        """

        def act(scene: Scene, shown: Values) -> None:
            # Leaving a control counts as input too, and so does emptying a number in order to type another.
            if (value := scene.values[control]) not in (None, shown.get((control, "value"))):
                write(scene, value)
                shown[control, "value"] = value

        events = [control.input, control.release] if isinstance(control, gr.Slider) else [control.input]
        self._listen([control.submit, control.blur] if on_enter else events, [control], act, live=True)
        self.shows(control)(lambda scene: {control: read(scene)})

    def shows(self, *components: Block) -> Callable[[Painter], None]:
        for component in (component for component in components if component not in self.outputs):
            component.elem_id = component.elem_id or f"part-{len(self.outputs)}"  # for the viewer to give it a reason
            self.outputs.append(component)
        return self.painters.append

    def scene(self, place: Place, values: Values | None = None) -> Scene:
        jobs = jobs_of(self.library.project(place.project))  # first, so that their work shows with them
        return Scene(self.library.open(place.project), place, jobs, values or {})

    def changes(self, updates: Iterable[tuple[Any, object]], request: gr.Request) -> Values:
        """Only what the page does not show already, or a control would be set back while it is being typed in."""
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

    def _listen(
        self,
        events: Any,
        reading: Iterable[Component],
        act: Callable[[Scene, Values], str | None],
        emptying: Sequence[gr.Textbox] = (),
        live: bool = False,
        unchecked: bool = False,
    ) -> None:
        beside = self.notices[-1]

        def handle(values: Values, request: gr.Request) -> Values:
            try:
                words = act(self.scene(Place.model_validate(values[self.viewer]), values), _shown(request.session_hash))
            except (UserError, OSError) as error:
                return {beside: fault(describe(error))}
            return {beside: said(words or ""), **dict.fromkeys(emptying, "")}

        gr.on(
            events,
            handle,
            {self.viewer, *reading},
            [beside, *emptying],
            preprocess=not (live or unchecked),  # a number may be out of range while it is being typed
            trigger_mode="always_last" if live else "once",
            concurrency_id="actions",  # one at a time, in the order asked
            **PRIVATE,
        ).then(None, js=ANNOUNCE_EDIT)


@lru_cache(maxsize=64)
def _shown(_page: str | None) -> Values:
    """By component and property. Not a gr.State, for which each page would hold one of a browser's six connections."""
    return {}
