"""The panel for engine, scale and guidance. An engine's own controls are made from its options."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import gradio as gr
from gradio.components import Component

from engines.contract import SCALES, AnyEngine
from engines.errors import UserError
from engines.registry import ENGINES
from sparkui.project.document import Settings, Take
from sparkui.render.models import read_options, resolve_engine
from sparkui.web.panels import Press, Scene, Values, Wiring, text


@dataclass(frozen=True)
class Controls:
    settings: dict[str, Component]  # by the setting's name
    options: dict[str, dict[str, Component]]  # by engine, then by option

    @property
    def all(self) -> list[Component]:
        return [control for group in (self.settings, *self.options.values()) for control in group.values()]

    def values_for(self, settings: Settings) -> Values:
        values = {control: getattr(settings, name) for name, control in self.settings.items()}
        for engine, controls in self.options.items():
            options = read_options(ENGINES[engine], settings.options.get(engine, {}))
            values |= {control: getattr(options, name) for name, control in controls.items()}
        return values

    def save(self, press: Press) -> Take:
        """Buttons that render call this too, so that what is rendered is what the page shows."""

        def read(controls: Mapping[str, Component]) -> dict[str, object]:
            return {name: press.values[control] for name, control in controls.items()}

        def change(take: Take) -> Take:
            for engine, controls in self.options.items():
                take = take.with_options(engine, read_options(ENGINES[engine], read(controls)).model_dump())
            return take.with_settings(**read(self.settings))

        press.project.edit_take(change)
        return press.project.read().take


def settings_panel(wiring: Wiring) -> Controls:
    choices = [("Automatic", "auto"), *((_label(engine), name) for name, engine in ENGINES.items())]
    engine = gr.Dropdown(choices, label="Engine", filterable=False)
    summary = text(elem_classes="hint")
    scale = gr.Radio([(f"×{scale}", scale) for scale in SCALES], label="Scale")
    explanation = "0 is blind, 1 follows the keyframes, and more exaggerates them."
    guidance = gr.Slider(0, 4, 1, step=0.05, label="Guidance", info=explanation)
    color_only = gr.Checkbox(label="Take only color from the keyframes")
    match_color = gr.Checkbox(label="Match color to the source and keyframes")
    groups, options = {}, {}
    for name, each in ENGINES.items():
        with gr.Column(visible="hidden") as groups[name]:
            fields = each.options.model_json_schema()["properties"]
            options[name] = {option: _control(schema) for option, schema in fields.items()}
    shared: dict[str, Component] = {"engine": engine, "scale": scale, "guidance": guidance}
    controls = Controls(shared | {"color_only": color_only, "match_color": match_color}, options)

    @wiring.on(*(control.change for control in controls.all), reading=controls.all, live=True)  # type: ignore[attr-defined]
    def _save(press: Press) -> None:
        with suppress(UserError):  # a number that is still being typed
            controls.save(press)

    @wiring.shows(summary, guidance, color_only, *groups.values())
    def _show(scene: Scene) -> Values:
        chosen, why = resolve_engine(scene.now.document.take.settings.engine)
        blind = "" if chosen.guided else " It is blind, so keyframes and guidance do nothing."
        fit = scene.now.plan and scene.now.plan.fit
        return {
            summary: f"{why}{blind}{f' Plan: {fit.summary}.' if fit else ''}",
            **{control: gr.update(interactive=chosen.guided) for control in (guidance, color_only)},
            **{group: gr.update(visible=name == chosen.name or "hidden") for name, group in groups.items()},
        }

    return controls


def _label(engine: AnyEngine) -> str:
    return engine.title if engine.guided else f"{engine.title} (blind)"


def _control(schema: Mapping[str, Any]) -> Component:
    shared = {"value": schema["default"], "label": schema["title"], "info": schema.get("description")}
    match schema:
        case {"type": "boolean"}:
            return gr.Checkbox(**shared)
        case {"enum": choices}:
            return gr.Dropdown(choices, **shared)
        case {"type": kind, "minimum": least, "maximum": most}:
            return gr.Slider(least, most, step=1 if kind == "integer" else 0.05, **shared)
    return gr.Textbox(**shared)
