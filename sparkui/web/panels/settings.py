"""The Propagate step: how the film and the shot at the playhead are rendered. Guidance is the viewer's own control."""

import gradio as gr

from engines.bypass import BYPASS
from engines.contract import SCALES, AnyEngine
from engines.registry import ENGINES
from sparkui.models.engines import find_engine
from sparkui.models.upscalers import find_upscaler, upscale_spec
from sparkui.project.settings import CorrectionSettings, EngineSettings, GuidanceSettings, ModelSettings
from sparkui.web.components import fold, text
from sparkui.web.descriptions import blind_reason
from sparkui.web.panels.binding import bind_options, bind_setting, save, setting_controls
from sparkui.web.wiring import PageContext, Values, Wiring, disabled_if

CHOICES = [
    (engine.title if engine.guided else f"{engine.title}, which uses no keyframes", name)
    for name, engine in ENGINES.items()
]
AS_THE_FILM = "film"


def settings_panel(wiring: Wiring) -> None:
    _whole_film(wiring)
    with fold("This shot's own engine and guidance"):
        _this_shot(wiring)
    with fold("Engine's options"):
        _options(wiring)


def _whole_film(wiring: Wiring) -> None:
    engine = gr.Dropdown([("Automatic", "auto"), *CHOICES], label="Engine", filterable=False)
    summary = text(elem_classes="hint")
    scale = gr.Radio([(f"×{scale}", scale) for scale in SCALES], label="Scale")
    wiring.notice("settings-notice")
    bind_setting(wiring, "engine", engine)
    bind_setting(wiring, "scale", scale)
    controls = setting_controls(wiring, ModelSettings, EngineSettings)
    with fold("Color"):
        controls |= setting_controls(wiring, GuidanceSettings, CorrectionSettings)
    sharpen, color_only = controls["sharpen"], controls["color_only"]

    @wiring.shows(summary, scale, sharpen, color_only)
    def _show(page: PageContext) -> Values:
        chosen, why = find_engine(name := page.take.settings.engine)
        configs = page.snapshot.plan.configs if page.snapshot.plan else []
        why = next((each.resolved.summary for each in configs if each.settings.engine == name), why)
        blind = blind_reason(chosen)
        fits = [config.hardware_plan for config in configs if config.hardware_plan]
        models = chosen, find_upscaler(upscale_spec(page.take.settings).upscaler)
        sharpens = any("sharpen" in model.options.model_fields for model in models)
        return {
            summary: f"{why} {blind} {f'Plan: {fits[0].summary}.' if fits else ''}",
            scale: gr.update(label=f"Scale, giving {page.snapshot.size}"),
            sharpen: disabled_if(not sharpens and "Only Lite and the bundled upscaler sharpen."),
            color_only: disabled_if(blind),
        }


def _this_shot(wiring: Wiring) -> None:
    heading = text(elem_classes="heading")
    choices = [("As the film", AS_THE_FILM), *CHOICES, ("Bypass: only enlarge, as for titles", BYPASS.name)]
    engine = gr.Dropdown(choices, label="This shot's engine", filterable=False)
    own_guidance = gr.Checkbox(label="This shot has its own guidance")
    wiring.notice("shot-notice")

    def change(page: PageContext, control: object, **changes: object) -> None:
        start = page.film.anchor(page.snapshot.shot_at(page.frame)[0].start, page.take.shots)
        save(page, control, lambda take: take.with_shot(start, **changes))

    wiring.binds(
        engine,
        lambda page: page.snapshot.shot_at(page.frame)[1].engine or AS_THE_FILM,
        lambda page, name: change(page, engine, engine=None if name == AS_THE_FILM else name),
    )
    wiring.binds(
        own_guidance,
        lambda page: page.snapshot.shot_at(page.frame)[1].guidance is not None,
        lambda page, own: change(page, own_guidance, guidance=page.take.settings.guidance if own else None),
    )

    @wiring.shows(heading)
    def _show(page: PageContext) -> Values:
        shot = page.snapshot.shot_at(page.frame)
        return {heading: f"Shot {page.snapshot.shots.index(shot) + 1}: frames {shot[0][0]} to {shot[0][-1]}"}


def _options(wiring: Wiring) -> None:
    """Make the controls for the options of the engine at the playhead. They hold wherever that engine is used."""

    def in_use(page: PageContext) -> AnyEngine:
        return find_engine(page.snapshot.settings_at(page.frame).engine)[0]

    heading = text(elem_classes="heading")
    wiring.notice("options-notice")
    bind_options(wiring, ENGINES, lambda page: in_use(page).name)

    @wiring.shows(heading)
    def _show(page: PageContext) -> Values:
        engine = in_use(page)
        return {
            heading: f"{engine.title}'s options, in all of its shots" if engine.options.model_fields else "It has none."
        }
