"""What the viewer is told of a project, and the words that panels use for its parts."""

from functools import cache
from pathlib import PurePath
from typing import Any

from engines.contract import AnyEngine
from engines.objects import SAM2
from engines.registry import RETOUCHERS, UPSCALERS
from sparkui.common.hashing import digest, file_stamp
from sparkui.common.progress import plural
from sparkui.compare.scores import score_files
from sparkui.compare.sides import list_sides
from sparkui.jobs.queue import Job
from sparkui.keyframes.agreement import has_agreement
from sparkui.models.engines import find_engine
from sparkui.models.weights import is_installed
from sparkui.project.grade import Grade
from sparkui.project.keyframes import PromptSpec, UpscaleSpec, Version
from sparkui.project.settings import Settings, Shot
from sparkui.project.takes import Take
from sparkui.render.result import rendered_runs
from sparkui.workbench.proxies import sound_file
from sparkui.workbench.snapshot import Snapshot

ORIGINS = {"imported": "Imported", "result": "From the result", "painted": "With its strokes"}
LISTED = set(Settings.model_json_schema()["properties"])  # in a take's summary, where they are not at their defaults


def pictures_revision(snapshot: Snapshot) -> str:
    """Return a value that changes whenever any frame of any side may have changed."""
    return digest(snapshot.revision, [file_stamp(snapshot.film.cache / kind) for kind in ("segments", "tracks")])


def describe_film(snapshot: Snapshot, jobs: list[Job]) -> dict[str, Any]:
    source, settings, history = snapshot.film.source, snapshot.document.take.settings, snapshot.project.read_history()
    repairs = source.transform.repairs
    engine_named = cache(lambda name: find_engine(name)[0])

    def describe_shot(frames: range, shot: Shot) -> dict[str, Any]:
        engine: AnyEngine = engine_named(shot.engine or settings.engine)
        own = [shot.engine and engine.title, shot.guidance is not None and f"guidance {shot.guidance:g}"]
        own += [bool(shot.grade) and "graded", bool(repairs.within(frames)) and "own preparation"]
        return {
            "start": frames.start,
            "stop": frames.stop,
            "guidance": shot.guidance,
            "grade": shot.grade and shot.grade.model_dump(),
            "blind": blind_reason(engine),
            "note": ", ".join(part for part in own if part),
        }

    states: dict[int, str] = dict.fromkeys(snapshot.guides, "derived")
    states |= {frame: keyframe.state(snapshot.scale) for frame, keyframe in snapshot.keyframes.items()}
    return {
        "document": snapshot.revision,
        "reading": digest(snapshot.document.reading, source.fingerprint, len(source)),
        "pictures": pictures_revision(snapshot),
        "frames": len(source),
        "fps": float(source.rate),
        "sourceSize": source.size,
        "crop": repairs.crop,
        "size": snapshot.size,
        "sound": source.has_sound and ("ready" if sound_file(snapshot.film).exists() else "pending"),
        "shots": [describe_shot(*shot) for shot in snapshot.shots],
        "keyframes": sorted(states.items()),
        "versions": {
            frame: [
                {"picture": version.picture, "label": name_version(version), "chosen": version.picture == each.picture}
                for version in each.versions
            ]
            for frame, each in snapshot.keyframes.items()
            if len(each.versions) > 1
        },
        "regions": [
            {"number": number, "frames": sorted(snapshot.film.by_frame(each.selections))}
            | each.model_dump(exclude={"selections"})
            for number, each in snapshot.document.take.regions.items()
        ],
        "swatches": snapshot.document.swatches,
        "offer": None if is_installed(SAM2) else f"Download {SAM2.title} ({SAM2.weights.size})",
        "analyzed": has_agreement(snapshot.film),
        "rendered": rendered_runs(snapshot.plan),
        "stale": rendered_runs(snapshot.propagated),
        "kept": (snapshot.film.kept.start, snapshot.film.kept.stop),
        "marked": snapshot.marked and (snapshot.marked.start, snapshot.marked.stop),
        "box": snapshot.document.box,
        "guidance": settings.guidance,
        "grade": snapshot.document.take.grade.model_dump(),
        "sides": list(list_sides(snapshot).items()),
        "scores": {side: file.stem for side, file in score_files(snapshot).items() if file.exists()},
        "undo": history.undo[-1].label if history.undo else None,
        "redo": history.redo[-1].label if history.redo else None,
        "job": next((job.kind for job in jobs if job.active), None),
    }


def blind_reason(engine: AnyEngine) -> str:
    return (
        ""
        if engine.guided
        else f"{engine.title} uses no keyframes. Choose Lite or SparkVSR under Propagate to use them."
    )


def name_version(version: Version) -> str:
    if isinstance(spec := version.origin, PromptSpec):
        return "Prompted"
    if not isinstance(spec, UpscaleSpec):
        return ORIGINS[spec]
    options = _name_values({name: value for name, value in spec.options.items() if value})
    strength = [f"{spec.strength:.0%}"] if spec.strength < 1 else []
    retouched = [each.title for name, each in RETOUCHERS.items() if name in spec.retouchers]
    title = UPSCALERS[spec.upscaler].title if spec.upscaler in UPSCALERS else PurePath(spec.upscaler).stem
    return ", ".join([f"{title} ×{spec.scale}", *strength, *options, *retouched])


def summarize_take(take: Take) -> str:
    settings, keyframes = take.settings, take.keyframes.values()
    engine = find_engine(settings.engine)[0]
    own, apart = sum(each.is_user_made for each in keyframes), sum(shot != Shot() for shot in take.shots.values())
    parts = [
        f"{engine.title} ×{settings.scale}",
        engine.guided and f"guidance {settings.guidance:g}",
        engine.guided and plural(len(keyframes), "keyframe") + (f" ({own:,} your own)" if own else ""),
        *_name_values(settings.model_dump(include=LISTED, exclude_defaults=True)),
        *_name_values(settings.options.get(engine.name, {})),
        take.grade != Grade() and "graded",
        take.regions and plural(len(take.regions), "region"),
        apart and f"own settings in {plural(apart, 'shot')}",
    ]
    return " · ".join(str(part) for part in parts if part)


def _name_values(values: dict[str, Any]) -> list[str]:
    return [name.replace("_", " ") + ("" if value is True else f" {value}") for name, value in values.items()]
