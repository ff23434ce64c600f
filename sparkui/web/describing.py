"""What the viewer is told of a project, and the words that panels use for its parts."""

from functools import cache
from pathlib import PurePath
from typing import Any

from engines.contract import AnyEngine
from engines.registry import UPSCALERS
from sparkui.files import digest, revision
from sparkui.project.keyframes import Made, Prompted, Version
from sparkui.project.takes import Shot, Take
from sparkui.render.compare.scorebook import score_files
from sparkui.render.compare.sides import list_sides
from sparkui.render.jobs.queue import Job
from sparkui.render.keyframes.agreement import has_agreement
from sparkui.render.models.engines import resolve_engine
from sparkui.render.progress import some
from sparkui.render.result import rendered_runs
from sparkui.render.workbench.proxies import sound_file
from sparkui.render.workbench.snapshot import Snapshot

ORIGINS = {"imported": "Imported", "result": "From the result", "painted": "With its strokes"}


def pictures_revision(now: Snapshot) -> str:
    """Changes whenever any frame of any side may have."""
    return digest(now.revision, revision(now.film.cache / "segments"))


def describe_film(now: Snapshot, jobs: list[Job]) -> dict[str, Any]:
    source, settings, history = now.film.source, now.document.take.settings, now.project.read_history()
    engine_named = cache(lambda name: resolve_engine(name)[0])

    def describe_shot(frames: range, shot: Shot) -> dict[str, Any]:
        engine: AnyEngine = engine_named(shot.engine or settings.engine)
        own = [shot.engine and engine.title, shot.guidance is not None and f"guidance {shot.guidance:g}"]
        return {
            "start": frames.start,
            "stop": frames.stop,
            "guidance": shot.guidance,
            "blind": why_blind(engine),
            "note": ", ".join(part for part in own if part),
        }

    states: dict[int, str] = dict.fromkeys(now.guides, "derived")
    states |= {frame: keyframe.state(now.scale) for frame, keyframe in now.keyframes.items()}
    return {
        "document": now.revision,
        "reading": digest(now.document.reading, source.fingerprint),
        "pictures": pictures_revision(now),
        "frames": len(source),
        "fps": float(source.rate),
        "sourceSize": source.size,
        "size": source.size.times(now.scale),
        "sound": source.has_sound and ("ready" if sound_file(now.film).exists() else "pending"),
        "shots": [describe_shot(*shot) for shot in now.shots],
        "keyframes": sorted(states.items()),
        "versions": {
            frame: [
                {"picture": version.picture, "label": name_version(version), "chosen": version.picture == each.picture}
                for version in each.versions
            ]
            for frame, each in now.keyframes.items()
            if len(each.versions) > 1
        },
        "analyzed": has_agreement(now.film),
        "rendered": rendered_runs(now.plan),
        "stale": rendered_runs(now.propagated),
        "kept": (now.film.kept.start, now.film.kept.stop),
        "marked": now.marked and (now.marked.start, now.marked.stop),
        "box": now.document.box,
        "guidance": settings.guidance,
        "sides": list(list_sides(now).items()),
        "scores": {side: file.stem for side, file in score_files(now).items() if file.exists()},
        "undo": history.undo[-1].label if history.undo else None,
        "redo": history.redo[-1].label if history.redo else None,
        "job": next((job.kind for job in jobs if job.active), None),
    }


def why_blind(engine: AnyEngine) -> str:
    return "" if engine.guided else f"{engine.title} is blind, and takes no keyframes."


def name_version(version: Version) -> str:
    if isinstance(made := version.origin, Prompted):
        return "Prompted"
    if not isinstance(made, Made):
        return ORIGINS[made]
    options = [name if value is True else f"{name} {value}" for name, value in made.options.items() if value]
    strength = [f"{made.strength:.0%}"] if made.strength < 1 else []
    title = UPSCALERS[made.upscaler].title if made.upscaler in UPSCALERS else PurePath(made.upscaler).stem
    return ", ".join([f"{title} ×{made.scale}", *strength, *options])


def summarize_take(take: Take) -> str:
    settings, keyframes = take.settings, take.keyframes.values()
    engine = resolve_engine(settings.engine)[0]
    own, apart = sum(each.own for each in keyframes), sum(shot != Shot() for shot in take.shots.values())
    parts = [
        f"{engine.title} ×{settings.scale}",
        engine.guided and f"guidance {settings.guidance:g}",
        engine.guided and some(len(keyframes), "keyframe") + (f" ({own:,} your own)" if own else ""),
        settings.sharpen and f"sharpen {settings.sharpen:g}",
        settings.color_only and "color only",
        settings.mix and f"{settings.mix:.0%} source",
        settings.grain and f"grain {settings.grain:g}",
        settings.match_color and "color matched",
        *(f"{name} {value}" for name, value in settings.options.get(engine.name, {}).items()),
        apart and f"{some(apart, 'shot')} set apart",
    ]
    return " · ".join(str(part) for part in parts if part)
