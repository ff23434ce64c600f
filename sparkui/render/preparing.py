"""Choose a film's preparation: what it is found to need, and what a command asks for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from engines.errors import UserError
from engines.pixels import Box
from sparkui.files import read_cached, write_atomically
from sparkui.media.repairs.needs import find_bars, find_needs, samples
from sparkui.project.preparing import PARTS, PartName, Preparing
from sparkui.render.film import Film
from sparkui.render.progress import Progress, Report, counted

Asked = str | Iterable[str] | Mapping[str, float]
"""Parts by name, any of them with a strength: "crop,dust=0.8", ["crop", "dust"] or {"dust": 0.8}."""

FINDINGS = {"crop": "black bars", "deflicker": "flicker", "dust": "dust", "steady": "an unsteady picture"}


@dataclass(frozen=True)
class Needs:
    parts: list[str]
    crop: Box | None  # that leaves out the black bars

    def __str__(self) -> str:
        return ", ".join(FINDINGS[part] for part in self.parts) or "nothing to mend"


_NEEDS = TypeAdapter(Needs)


def known_needs(film: Film) -> Needs | None:
    return read_cached(_file(film), _NEEDS.validate_json)


def look_for_needs(film: Film, report: Report) -> None:
    if not known_needs(film):
        frames = samples(film.source)
        parts = find_needs(film.survey, counted(frames, "Looking for flicker, dust and weave", len(frames), report))
        report(Progress("Looking for black bars", 0, 1))
        crop = find_bars(film.unprepared.source)
        write_atomically(_file(film), _NEEDS.dump_json(Needs(["crop"] * bool(crop) + parts, crop)))


def with_asked(film: Film, preparing: Preparing, asked: Asked) -> Preparing:
    """With only those repairs on. A crop is of the black bars, unless it has been given."""
    preparing = preparing.but(on=[part for part in preparing.on if part == "trim"])
    for part, strength in _strengths(asked).items():
        if part == "crop":
            preparing = preparing.setting(part, preparing.crop or find_bars(film.unprepared.source))
        else:
            preparing = preparing.setting(part, strength or getattr(preparing, part))
    return preparing


def _strengths(asked: Asked) -> dict[PartName, str]:
    if isinstance(asked, Mapping):
        asked = [f"{name}={strength}" for name, strength in asked.items()]
    words = asked.lower().replace(" ", "").split(",") if isinstance(asked, str) else asked
    given = {name: value for name, _, value in (word.partition("=") for word in words if word not in ("", "none"))}
    for name in given:
        if name not in PARTS or name == "trim" or (name == "crop" and given[name]):
            raise UserError(
                f"--prepare cannot take {name}{given[name] and '='}{given[name]}. Use any of crop, deflicker, dust and "
                "steady, as in crop,dust=0.8. --trim and --crop take frames and a box."
            )
    return {part: given[part] for part in PARTS if part in given}


def _file(film: Film) -> Path:
    return film.unprepared.cached("needs").with_suffix(".json")
