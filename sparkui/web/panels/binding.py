"""Controls that stand for a take's settings."""

from collections.abc import Callable, Mapping
from typing import Any

import gradio as gr

from engines.contract import Tunable
from sparkui.project.takes import Take
from sparkui.render.models.engines import read_options
from sparkui.web.parts import option_control
from sparkui.web.wiring import Scene, Wiring


def bind_settings(wiring: Wiring, **controls: Any) -> None:
    """Each to the setting that it is given as."""

    def bind(name: str, control: Any) -> None:
        def write(scene: Scene, value: object) -> None:
            save(scene, control, lambda take: take.with_settings(**{name: value}))

        wiring.binds(control, lambda scene: getattr(scene.take.settings, name), write)

    for name, control in controls.items():
        bind(name, control)


def bind_options(wiring: Wiring, models: Mapping[str, Tunable], in_use: Callable[[Scene], str]) -> None:
    """Makes a control for each option of each model, shown while that model is in use."""
    groups = {}
    for name, model in models.items():
        with gr.Column(visible=False) as groups[name]:
            for option, schema in model.options.model_json_schema()["properties"].items():
                _bind_option(wiring, option_control(schema), model, option)

    @wiring.shows(*groups.values())
    def _show(scene: Scene) -> dict[Any, Any]:
        used = in_use(scene)
        return {group: gr.update(visible=name == used) for name, group in groups.items()}


def save(scene: Scene, control: Any, change: Callable[[Take], Take]) -> None:
    """All the moves of a slider, or the keys typed into a box, are one edit to undo."""
    label = f"change of “{control.label}”"
    scene.now.project.edit_take(label, change, joins=isinstance(control, gr.Slider | gr.Textbox))


def _bind_option(wiring: Wiring, control: Any, model: Tunable, option: str) -> None:
    def read(scene: Scene) -> object:
        return getattr(read_options(model, scene.take.settings.options.get(model.name, {})), option)

    def write(scene: Scene, value: object) -> None:
        checked = getattr(read_options(model, {option: value}), option)
        save(scene, control, lambda take: take.with_options(model.name, {option: checked}))

    wiring.binds(control, read, write)
