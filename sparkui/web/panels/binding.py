"""Controls that stand for a take's settings."""

from collections.abc import Callable, Mapping
from typing import Any

import gradio as gr
from gradio.components import Component

from engines.contract import Tunable
from sparkui.models.engines import read_options
from sparkui.project.records import Record
from sparkui.project.takes import Take
from sparkui.web.components import option_control
from sparkui.web.wiring import PageContext, Wiring


def setting_controls(wiring: Wiring, *stages: type[Record]) -> dict[str, Component]:
    """Make and bind a control for each setting that the stages declare, and return them by name."""
    schemas = {name: each for stage in stages for name, each in stage.model_json_schema()["properties"].items()}
    return {name: bind_setting(wiring, name, option_control(schema)) for name, schema in schemas.items()}


def bind_setting(wiring: Wiring, name: str, control: Component) -> Component:
    def write(page: PageContext, value: object) -> None:
        save(page, control, lambda take: take.with_settings(**{name: value}))

    wiring.binds(control, lambda page: getattr(page.take.settings, name), write)
    return control


def bind_options(wiring: Wiring, models: Mapping[str, Tunable], in_use: Callable[[PageContext], str]) -> None:
    """Make a control for each option of each model, shown while that model is in use."""
    groups = {}
    for name, model in models.items():
        with gr.Column(visible=False) as groups[name]:
            for option, schema in model.options.model_json_schema()["properties"].items():
                _bind_option(wiring, option_control(schema), model, option)

    @wiring.shows(*groups.values())
    def _show(page: PageContext) -> dict[Any, Any]:
        used = in_use(page)
        return {group: gr.update(visible=name == used) for name, group in groups.items()}


def save(page: PageContext, control: Any, change: Callable[[Take], Take]) -> None:
    """Save a control's change. All the moves of a slider, or the keys typed into a box, are one edit to undo."""
    label = f"change of “{control.label}”"
    page.project.edit_take(label, change, joins=isinstance(control, gr.Slider | gr.Textbox))


def _bind_option(wiring: Wiring, control: Any, model: Tunable, option: str) -> None:
    def read(page: PageContext) -> object:
        return getattr(read_options(model, page.take.settings.options.get(model.name, {})), option)

    def write(page: PageContext, value: object) -> None:
        checked = getattr(read_options(model, {option: value}), option)
        save(page, control, lambda take: take.with_options(model.name, {option: checked}))

    wiring.binds(control, read, write)
