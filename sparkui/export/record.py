"""The record beside an export, because an archive must say what was done. It holds no secret and no path."""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import Any

from engines.contract import Model
from engines.errors import printable
from engines.objects import DINOV2, SAM2
from engines.registry import ACCESSORIES, RETOUCHERS
from engines.runtime.adapters import base_of
from sparkui.common.files import checksum, read_cached, write_atomically
from sparkui.export.encoding import Encoding
from sparkui.grading.fading import shot_fading
from sparkui.media.source import Source
from sparkui.media.writing import frame_name
from sparkui.models.upscalers import find_upscaler, upscale_spec
from sparkui.models.weights import installed_weights, is_installed
from sparkui.project.grade import Grade
from sparkui.project.keyframes import Keyframe, PromptSpec, UpscaleSpec
from sparkui.project.settings import KeyframeSettings, ModelSettings
from sparkui.render.plan import Plan, ShotPlan

ENDING = ".sparkui.json"


def record_file(export: Path) -> Path:
    """Return the record's path: beside the export, or inside a folder whose parent is not writable."""
    if export.is_dir() and not (export.name and os.access(export.parent, os.W_OK)):
        return export / f"frames{ENDING}"
    return export.with_name(export.name + ENDING)


def recorded_frames(folder: Path, numbered: list[Path]) -> list[Path]:
    """Return those of the `numbered` pictures that the folder's record lists, and that are unchanged since."""

    def parse(content: bytes) -> list[Path]:
        result, written = json.loads(content)["result"], record_file(folder).stat().st_mtime_ns
        first, last = result["frames"]
        count = result.get("count", last - first + 1)  # which the records of 0.1.0 lack
        return [
            file
            for file in numbered
            if file.name == frame_name(min(int(file.stem), count - 1), result.get("suffix", file.suffix))
            and file.stat().st_mtime_ns <= written
        ]

    return (read_cached(record_file(folder), parse) or []) if numbered else []


def is_record(file: Path) -> bool:
    return file.name.endswith(ENDING)


def write_record(plan: Plan, export: Path, encoding: Encoding, timing: Source, sha256: str, remarks: list[str]) -> None:
    """Write the record of an export. `timing` is as it was delivered, and `sha256` is the source's."""
    source, codec = plan.film.source, encoding.codec
    record = {
        "sparkui": version("sparkui"),
        "exported": datetime.now(UTC).isoformat(timespec="seconds"),
        "source": {"name": source.path.name, "sha256": sha256, "frames": len(source)},
        "preparation": asdict(source.transform),
        "result": {
            "size": encoding.delivery.frame_size(plan.size),
            "frames": [plan.frames[0], plan.frames[-1]],
            "count": len(timing),
            "rate": str(timing.rate),
            "timecode": timing.timecode and str(timing.timecode),
            "suffix": encoding.suffix,
            "codec": codec and {"name": codec.name, "encoder": codec.encoder, **codec.options},
        },
        "delivery": encoding.delivery.model_dump(mode="json", exclude_defaults=True),
        "grade": _describe_grade(plan, plan.grading(plan.frames.start).whole),
        "remarks": [*plan.film.notes(), *plan.notes, *remarks],
        "weights": {model.name: _weights(model, place) for model, place in _models_used(plan)},
        "shots": [_describe_shot(shot) | _describe_grading(plan, shot) for shot in plan.shots],
    }
    write_atomically(record_file(export), printable(json.dumps(record, indent=1, ensure_ascii=False)).encode())


def _models_used(plan: Plan) -> Iterator[tuple[Model, Path]]:
    for resolved in (config.resolved for config in plan.configs):
        yield resolved.engine, resolved.engine_config.weights
        yield from ((ACCESSORIES[name], place) for name, place in resolved.engine_config.accessories.items())
    specs = list[UpscaleSpec]()
    for shot in (shot for shot in plan.shots if shot.recipe.pictures):
        upscaled = [each for each in shot.keyframes.values() if each.spec or not each.picture]
        derived = [Keyframe()] if _derived(shot) else []
        specs += [upscale_spec(shot.config.settings, each) for each in upscaled + derived]
    models: list[Model] = [*map(find_upscaler, sorted({spec.upscaler for spec in specs}))]
    models += [each for name, each in RETOUCHERS.items() if any(name in spec.retouchers for spec in specs)]
    if any(shot.regions for shot in plan.shots):
        models.append(SAM2)
    if any(shot.recipe.tints for shot in plan.shots):
        models.append(DINOV2)
    yield from ((model, installed_weights(model)) for model in models if is_installed(model))


def _describe_shot(shot: ShotPlan) -> dict[str, Any]:
    settings, resolved = shot.config.settings, shot.config.resolved
    keyframes = {
        frame: _describe_keyframe(keyframe, upscale_spec(settings, keyframe))
        for frame, keyframe in shot.keyframes.items()
        if frame not in shot.unused_keyframes and shot.recipe.pictures
    }
    return {
        "frames": [shot.frames[0], shot.frames[-1]],
        "engine": resolved.engine.name,
        "options": dict(resolved.engine_config.options),
        **settings.model_dump(exclude={*ModelSettings.model_fields, *KeyframeSettings.model_fields}),
        "keyframes": dict(sorted((keyframes | {frame: {"origin": "derived"} for frame in _derived(shot)}).items())),
        "regions": [region.model_dump(exclude={"selections"}) for region in shot.regions],
    }


def _describe_grading(plan: Plan, shot: ShotPlan) -> dict[str, Any]:
    grading = plan.grading(shot.frames.start)
    fading = asdict(shot_fading(plan.film, grading.shot)) if grading.auto else None
    return {"grade": grading.own and _describe_grade(plan, grading.own), "fading": fading}


def _describe_grade(plan: Plan, grade: Grade) -> dict[str, Any]:
    lut = (
        {"lut": {"name": grade.lut.name, "sha256": checksum([plan.film.folder / grade.lut.file])}} if grade.lut else {}
    )
    return grade.model_dump(exclude_defaults=True) | lut


def _describe_keyframe(keyframe: Keyframe, spec: UpscaleSpec) -> dict[str, Any]:
    origin = keyframe.chosen.origin if keyframe.chosen else spec
    strokes = {"strokes": len(keyframe.strokes)} if keyframe.strokes else {}
    if isinstance(origin, UpscaleSpec):
        return {"origin": "generated", **spec.replace(upscaler=PurePath(spec.upscaler).name).model_dump(), **strokes}
    if isinstance(origin, PromptSpec):
        return {"origin": "prompted", **origin.model_dump(), **strokes}
    return {"origin": origin, **strokes}


def _derived(shot: ShotPlan) -> set[int]:
    return {frame for segment in shot.segments for frame in segment.keyframes} - shot.keyframes.keys()


def _weights(model: Model, place: Path) -> dict[str, str]:
    def name(file: Path) -> str:
        folder = place if file.is_relative_to(place) else base_of(place)
        return file.name if file == place else file.relative_to(folder).as_posix()

    return {name(file): checksum([file]) for file in model.weights.files(place)}
