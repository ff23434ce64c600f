"""A shot's settings, with its engine resolved and planned for the hardware."""

from dataclasses import dataclass, replace
from functools import cached_property

from engines.bypass import BYPASS
from engines.contract import HardwarePlan, Spans, Windows
from sparkui.common.hashing import digest
from sparkui.film.film import Film
from sparkui.models.engines import ResolvedEngine, resolve_engine
from sparkui.project.records import Record
from sparkui.project.settings import CorrectionSettings, EngineSettings, Finishing, GuidanceSettings, Settings
from sparkui.render.budget import read_budget


@dataclass(frozen=True)
class ShotConfig:
    settings: Settings
    resolved: ResolvedEngine
    hardware_plan: HardwarePlan | None  # for an engine that plans memory, once the hardware has been measured

    @property
    def rule(self) -> Spans | Windows:
        return (self.hardware_plan or self.resolved.engine).segments

    @property
    def is_large(self) -> bool:
        """Whether its engine plans its memory, and estimates its own time."""
        return bool(self.resolved.engine.plan_hardware)

    @property
    def load_key(self) -> object:
        """A value that is equal for all configs that one loaded engine can serve."""
        loaded = self.resolved.engine_config
        return self.resolved.key, loaded.options, loaded.size, loaded.scale, loaded.dtype, loaded.hardware

    @cached_property
    def finishing(self) -> Finishing:
        """The finishing of the shot's frames. A raw or bypassed shot gets none."""
        return Finishing() if self.settings.raw or self.resolved.engine is BYPASS else self.settings.stage(Finishing)

    @cached_property
    def stage_keys(self) -> dict[type[Record], str]:
        """A cache key for the settings of each stage."""
        stages = (EngineSettings, GuidanceSettings, CorrectionSettings)
        return {stage: digest(self.settings.stage(stage)) for stage in stages}


def configure_shot(film: Film, settings: Settings) -> ShotConfig:
    resolved = resolve_engine(settings, film.source.size)
    if resolved.engine.plan_hardware and (budget := read_budget(film)):
        engine_config = replace(resolved.engine_config, hardware=budget)
        hardware_plan = resolved.engine.plan_hardware(engine_config)
        return ShotConfig(settings, replace(resolved, engine_config=engine_config), hardware_plan)
    return ShotConfig(settings, resolved, None)
