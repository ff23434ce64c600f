"""The record beside an export, because an archive must say what was done. It holds no secret and no path."""

import json
import os
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import Any

from engines.contract import Model
from engines.errors import printable
from engines.registry import ACCESSORIES
from sparkui.files import checksum, read_cached, write_atomically
from sparkui.media.writing import frame_name
from sparkui.project.keyframes import Keyframe, Made, Prompted
from sparkui.render.export.parts import Encoding
from sparkui.render.models.upscalers import making, resolve_upscaler
from sparkui.render.models.weights import installed_weights, is_installed
from sparkui.render.plan import Plan, ShotPlan

ENDING = ".sparkui.json"


def record_file(export: Path) -> Path:
    """Beside the export, or inside a folder that has no place beside it, such as the top of a disk."""
    if export.is_dir() and not (export.name and os.access(export.parent, os.W_OK)):
        return export / f"frames{ENDING}"
    return export.with_name(export.name + ENDING)


def recorded_frames(folder: Path, numbered: list[Path]) -> list[Path]:
    """Those of a folder's `numbered` pictures that its record accounts for, and that have not been changed since."""

    def parse(content: bytes) -> list[Path]:
        result, written = json.loads(content)["result"], record_file(folder).stat().st_mtime_ns
        first, last = result["frames"]
        return [
            file
            for file in numbered
            if file.name == frame_name(min(int(file.stem), last - first), result.get("suffix", file.suffix))
            and file.stat().st_mtime_ns <= written
        ]

    return (read_cached(record_file(folder), parse) or []) if numbered else []


def is_record(file: Path) -> bool:
    return file.name.endswith(ENDING)


def write_record(plan: Plan, export: Path, encoding: Encoding, sha256: str, remarks: list[str]) -> None:
    """`sha256` is the source's."""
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
        "source": {"name": source.path.name, "sha256": sha256, "frames": len(source)},
        "preparation": asdict(source.preparation),
        "result": {
            "size": plan.size,
            "frames": [plan.frames[0], plan.frames[-1]],
            "rate": str(source.rate),
            "suffix": encoding.suffix,
        },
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
    write_atomically(record_file(export), printable(json.dumps(record, indent=1, ensure_ascii=False)).encode())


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
