"""The record beside an export, because an archive must say what was done. It holds no secret and no path."""

import json
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import Any

from engines.contract import Model
from engines.registry import ACCESSORIES
from sparkui.files import checksum, write_atomically
from sparkui.project.keyframes import Keyframe, Made, Prompted
from sparkui.render.models.upscalers import making, resolve_upscaler
from sparkui.render.models.weights import installed_weights, is_installed
from sparkui.render.plan import Plan, ShotPlan
from sparkui.render.progress import Report
from sparkui.render.recognizing import source_checksum

ENDING = ".sparkui.json"


def record_file(export: Path) -> Path:
    return export.with_name(export.name + ENDING)


def is_record(file: Path) -> bool:
    return file.name.endswith(ENDING)


def write_record(plan: Plan, export: Path, remarks: list[str], report: Report) -> None:
    source = plan.film.source
    guided = [shot for shot in plan.shots if shot.keyframes]
    upscalers = {
        making(shot.treatment.settings, each).upscaler
        for shot in guided
        for each in shot.keyframes.values()
        if each.made or not each.picture
    }
    upscalers |= {making(shot.treatment.settings).upscaler for shot in guided if _derived(shot)}
    record = {
        "sparkui": version("sparkui"),
        "exported": datetime.now(UTC).isoformat(timespec="seconds"),
        "source": {"name": source.path.name, "sha256": source_checksum(plan.film, report), "frames": len(source)},
        "preparation": asdict(source.preparation),
        "result": {"size": plan.size, "frames": [plan.frames[0], plan.frames[-1]], "rate": str(source.rate)},
        "remarks": [*plan.film.notes(), *plan.notes, *remarks],
        "weights": {
            **{
                each.choice.engine.name: _weights(each.choice.engine, each.choice.setup.weights)
                for each in plan.treatments
            },
            **{
                name: _weights(ACCESSORIES[name], place)
                for each in plan.treatments
                for name, place in each.choice.setup.accessories.items()
            },
            **{
                model.name: _weights(model, installed_weights(model))
                for model in map(resolve_upscaler, upscalers)
                if is_installed(model)
            },
        },
        "shots": [_describe_shot(shot) for shot in plan.shots],
    }
    write_atomically(record_file(export), json.dumps(record, indent=1, ensure_ascii=False).encode())


def _describe_shot(shot: ShotPlan) -> dict[str, Any]:
    settings, choice = shot.treatment.settings, shot.treatment.choice
    keyframes = {
        frame: _describe_keyframe(keyframe, making(settings, keyframe))
        for frame, keyframe in shot.keyframes.items()
        if frame not in shot.unseated
    }
    return {
        "frames": [shot.frames[0], shot.frames[-1]],
        "engine": choice.engine.name,
        "options": choice.setup.options.model_dump(),
        **settings.model_dump(
            include={"scale", "guidance", "color_only", "match_color", "mix", "grain", "dtype", "raw"}
        ),
        "keyframes": dict(sorted((keyframes | {frame: {"origin": "derived"} for frame in _derived(shot)}).items())),
    }


def _describe_keyframe(keyframe: Keyframe, made: Made) -> dict[str, Any]:
    origin = keyframe.chosen.origin if keyframe.chosen else made
    strokes = {"strokes": len(keyframe.strokes)} if keyframe.strokes else {}
    if isinstance(origin, Made):
        return {"origin": "generated", **made.but(upscaler=PurePath(made.upscaler).name).model_dump(), **strokes}
    return (
        {"origin": "prompted", **origin.model_dump(), **strokes}
        if isinstance(origin, Prompted)
        else {"origin": origin, **strokes}
    )


def _derived(shot: ShotPlan) -> set[int]:
    return {frame for segment in shot.segments for frame in segment.keyframes} - shot.keyframes.keys()


def _weights(model: Model, place: Path) -> dict[str, str]:
    files = model.weights.files(place)
    return {(file.name if file == place else file.relative_to(place).as_posix()): checksum([file]) for file in files}
