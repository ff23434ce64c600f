"""The panel for how the film and the shot at the playhead are rendered. Guidance is the viewer's, which previews it."""

import gradio as gr

from engines.bypass import BYPASS
from engines.contract import SCALES, AnyEngine
from engines.registry import ENGINES
from sparkui.render.models.engines import resolve_engine
from sparkui.render.models.upscalers import making, resolve_upscaler
from sparkui.web.describing import why_blind
from sparkui.web.panels.binding import bind_options, bind_settings, save
from sparkui.web.parts import text
from sparkui.web.wiring import Scene, Values, Wiring, unless

CHOICES = [(engine.title if engine.guided else f"{engine.title} (blind)", name) for name, engine in ENGINES.items()]
AS_THE_FILM = "film"


def settings_panel(wiring: Wiring) -> None:
    _whole_film(wiring)
    _this_shot(wiring)
    _options(wiring)


def _whole_film(wiring: Wiring) -> None:
    engine = gr.Dropdown([("Automatic", "auto"), *CHOICES], label="Engine", filterable=False)
    summary = text(elem_classes="hint")
    scale = gr.Radio([(f"×{scale}", scale) for scale in SCALES], label="Scale")
    sharpen = gr.Slider(0, 1, step=0.05, label="Sharpen", info="0.5 suits much old film.", buttons=[])
    color_only = gr.Checkbox(label="Take only color from the keyframes")
    match_color = gr.Checkbox(label="Match color to the source and keyframes")
    wiring.notice("settings-notice")
    bind_settings(wiring, engine=engine, scale=scale, sharpen=sharpen, color_only=color_only, match_color=match_color)

    @wiring.shows(summary, scale, sharpen, color_only)
    def _show(scene: Scene) -> Values:
        chosen, why = resolve_engine(name := scene.take.settings.engine)
        treatments = scene.now.plan.treatments if scene.now.plan else []
        why = next((each.choice.summary for each in treatments if each.settings.engine == name), why)
        blind = why_blind(chosen)
        fits = [treatment.fit for treatment in treatments if treatment.fit]
        models = chosen, resolve_upscaler(making(scene.take.settings).upscaler)
        sharpens = any("sharpen" in model.options.model_fields for model in models)
        return {
            summary: f"{why} {blind} {f'Plan: {fits[0].summary}.' if fits else ''}",
            scale: gr.update(label=f"Scale, giving {scene.now.film.source.size.times(scene.now.scale)}"),
            sharpen: unless(not sharpens and "Only Lite and the bundled upscaler sharpen."),
            color_only: unless(blind),
        }


def _this_shot(wiring: Wiring) -> None:
    heading = text(elem_classes="heading")
    choices = [("As the film", AS_THE_FILM), *CHOICES, ("Bypass: only enlarge, as for titles", BYPASS.name)]
    engine = gr.Dropdown(choices, label="This shot's engine", filterable=False)
    own_guidance = gr.Checkbox(label="This shot has its own guidance")
    wiring.notice("shot-notice")

    def change(scene: Scene, control: object, **changes: object) -> None:
        start = scene.now.film.anchor(scene.now.shot_at(scene.frame)[0].start, scene.take.shots)
        save(scene, control, lambda take: take.with_shot(start, **changes))

    wiring.binds(
        engine,
        lambda scene: scene.now.shot_at(scene.frame)[1].engine or AS_THE_FILM,
        lambda scene, name: change(scene, engine, engine=None if name == AS_THE_FILM else name),
    )
    wiring.binds(
        own_guidance,
        lambda scene: scene.now.shot_at(scene.frame)[1].guidance is not None,
        lambda scene, own: change(scene, own_guidance, guidance=scene.take.settings.guidance if own else None),
    )

    @wiring.shows(heading)
    def _show(scene: Scene) -> Values:
        shot = scene.now.shot_at(scene.frame)
        return {heading: f"Shot {scene.now.shots.index(shot) + 1}: frames {shot[0][0]} to {shot[0][-1]}"}


def _options(wiring: Wiring) -> None:
    """Of the engine at the playhead. They hold wherever that engine is used."""

    def in_use(scene: Scene) -> AnyEngine:
        return resolve_engine(scene.now.settings_at(scene.frame).engine)[0]

    heading = text(elem_classes="heading")
    wiring.notice("options-notice")
    bind_options(wiring, ENGINES, lambda scene: in_use(scene).name)

    @wiring.shows(heading)
    def _show(scene: Scene) -> Values:
        engine = in_use(scene)
        return {heading: f"{engine.title}'s options, in all of its shots" if engine.options.model_fields else ""}
