"""Choose a film's preparation: what it is found to need, and what a command asks for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from engines.errors import UserError
from engines.imaging.pixels import Box
from sparkui.common.files import load_json, save_json
from sparkui.common.progress import Progress, Report, with_progress
from sparkui.film.film import Film
from sparkui.media.repairs.needs import find_bars, find_needs, samples
from sparkui.project.preparation import PARTS, PartName, PreparationSettings, RepairSettings

RepairRequest = str | Iterable[str] | Mapping[str, float]
"""Parts by name, any of them with a strength: "crop,dust=0.8", ["crop", "dust"] or {"dust": 0.8}."""

FINDINGS = {
    "crop": "black bars",
    "deflicker": "flicker",
    "dust": "dust",
    "steady": "an unsteady picture",
    "scratches": "scratches",
    "repeats": "repeated frames",
}


@dataclass(frozen=True)
class Needs:
    parts: list[str]
    crop: Box | None  # that leaves out the black bars


def describe_needs(parts: Iterable[str]) -> str:
    *others, last = [FINDINGS[part] for part in parts] or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last


def known_needs(film: Film) -> Needs | None:
    return load_json(_file(film), Needs)


def needed_parts(film: Film) -> list[str]:
    """Return the names in FINDINGS of what the film is known to need."""
    return [*(needs.parts if (needs := known_needs(film)) else ()), *["repeats"] * bool(film.repeats_found())]


def look_for_needs(film: Film, report: Report) -> None:
    if not known_needs(film):
        frames = samples(film.source)
        stage = "Looking for flicker, dust and shaking"
        parts = find_needs(film.survey, with_progress(frames, stage, len(frames), report))
        report(Progress("Looking for black bars", 0, 1))
        crop = find_bars(film.unprepared.source)
        save_json(_file(film), Needs(["crop"] * bool(crop) + parts, crop))


def requested_preparation(
    film: Film, chosen: PreparationSettings, repairs: RepairRequest | None, crop: object, trim: range | None
) -> PreparationSettings:
    """Return `chosen` with a command's preparation. `repairs` switches the others off; its crop is of black bars."""
    if repairs is not None:
        chosen = chosen.replace(on=[part for part in chosen.on if part == "trim"])
    for part, strength in _strengths(repairs or ()).items():
        found = (chosen.crop or find_bars(film.unprepared.source)) if part == "crop" else getattr(chosen, part)
        chosen = chosen.with_value(part, strength or found)
    chosen = chosen.with_value("crop", crop) if crop else chosen
    return chosen if trim is None else chosen.with_value("trim", film.times(trim))


def requested_repairs(repairs: RepairRequest) -> RepairSettings:
    """Return the repairs that a command asks for in one shot."""
    chosen = RepairSettings()
    for part, strength in _strengths(repairs).items():
        if part == "crop":
            raise UserError("A shot cannot have its own crop. Give that with --prepare or --crop, for the whole film.")
        chosen = chosen.with_value(part, strength or getattr(chosen, part))
    return chosen


def _strengths(asked: RepairRequest) -> dict[PartName, str]:
    if isinstance(asked, Mapping):
        asked = [f"{name}={strength}" for name, strength in asked.items()]
    words = asked.lower().replace(" ", "").split(",") if isinstance(asked, str) else asked
    given = {name: value for name, _, value in (word.partition("=") for word in words if word not in ("", "none"))}
    for name in given:
        if name not in PARTS or name == "trim" or (name == "crop" and given[name]):
            raise UserError(
                f"--prepare cannot take {name}{given[name] and '='}{given[name]}. Use any of {', '.join(PARTS[1:])}, "
                "as in crop,dust=0.8. --trim and --crop take frames and a box."
            )
    return {part: given[part] for part in PARTS if part in given}


def _file(film: Film) -> Path:
    return film.unprepared.cached("needs").with_suffix(".json")
