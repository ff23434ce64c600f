"""The settings of a take, each declared once.

A field's title, description and range give its control in the app, its command-line option and its keyword in
`sparkui.restore`. The class that declares it is its stage, which decides what a change has made again, and puts it in
cache keys and the export's record. `SkipJsonSchema` marks a field that has a control of its own, or none.
"""

from typing import Annotated, Any, Self, TypeVar

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from engines.contract import SCALES, Dtype, Tunable, setting
from engines.registry import ENGINES, UPSCALERS
from sparkui.project.grade import Grade
from sparkui.project.keyframes import Share
from sparkui.project.records import Record

Guidance = Annotated[float, Field(ge=0, le=4)]
StageT = TypeVar("StageT", bound=Record)


class ModelSettings(Record):
    """Which models run, and their options. Cache keys hold the resolved weights and options, not these names."""

    engine: SkipJsonSchema[str] = setting("auto", "Engine", f"One of auto, {', '.join(ENGINES)}.")
    model: SkipJsonSchema[str | None] = setting(None, "Weights", "The engine's weights: a folder or a hub id.")
    upscaler: SkipJsonSchema[str] = setting("auto", "Upscaler", f"A model file, or auto, {', '.join(UPSCALERS)}.")
    options: SkipJsonSchema[dict[str, dict[str, Any]]] = Field(default_factory=dict)  # by engine or upscaler
    sharpen: Share = setting(0.0, "Sharpen", "More than usual, for Lite and the bundled upscaler.")


class KeyframeSettings(Record):
    """How the upscaler's pictures are made."""

    strength: Share = setting(1.0, "Strength", "The upscaler's share of a keyframe. The rest is the source.")
    faces: Share = setting(0.0, "Faces", "How far GFPGAN draws faces again. It can change who people are.")


class EngineSettings(Record):
    """How the engine runs. A change renders everything again."""

    scale: SkipJsonSchema[Annotated[int, Field(ge=min(SCALES), le=max(SCALES))]] = setting(
        max(SCALES), "Scale", "Less is taken where the short side would pass 1440."
    )
    dtype: SkipJsonSchema[Dtype | None] = setting(None, "Precision", "In place of the engine's own.")
    raw: SkipJsonSchema[bool] = setting(False, "Raw", "The model as published: one window, nothing added or finished.")


class GuidanceSettings(Record):
    """How keyframes are followed. A change costs nothing in a shot without any."""

    guidance: SkipJsonSchema[Guidance] = setting(
        1.0, "Guidance", "0 ignores keyframes, 1 follows them, more exaggerates."
    )
    color_only: bool = setting(False, "Take only color from the keyframes", "The engine makes the detail by itself.")


class CorrectionSettings(Record):
    """What is done to the engine's frames before they are cached. A change reuses a large engine's latents."""

    match_color: bool = setting(False, "Match color to the source and keyframes", "Takes out broad shifts of color.")


class Finishing(Record):
    """What is done to cached frames as they are read. A change costs no render."""

    mix: Share = setting(0.0, "Mix in the source", "The enlarged source's share of the result.")
    grain: Share = setting(0.0, "Grain", "Gray film grain to put back.")
    grain_size: float = setting(1.0, "Grain size", "1 is fine, and more is coarser, as in small gauges.", ge=1, le=4)


class Shot(Record):
    """A shot's overrides of the take's settings, and its own grade, which goes before the film's."""

    engine: str | None = None
    guidance: Guidance | None = None
    grade: Grade | None = None


class Settings(Finishing, CorrectionSettings, GuidanceSettings, EngineSettings, KeyframeSettings, ModelSettings):
    """The settings of all stages."""

    def stage(self, stage: type[StageT]) -> StageT:
        """Return only the settings that `stage` declares."""
        return stage(**{name: getattr(self, name) for name in stage.model_fields})

    def options_of(self, model: Tunable) -> dict[str, Any]:
        """Return a model's options. `sharpen` is shared, so that keyframes are as sharp as the frames between."""
        shared = {"sharpen": self.sharpen} if self.sharpen and "sharpen" in model.options.model_fields else {}
        return self.options.get(model.name, {}) | shared

    def for_shot(self, shot: Shot) -> Self:
        overrides = shot.model_dump(exclude_none=True, exclude={"grade"})
        if shot.engine not in (None, self.engine):
            overrides |= {"model": None, "dtype": None}  # they were chosen for the other engine
        return self.replace(**overrides)
