"""Presets: a format and a delivery under a name. Three come with SparkUI, and users add their own."""

from fractions import Fraction
from pathlib import Path

from engines.errors import UserError
from sparkui.common.files import home, load_json, remove, save_json
from sparkui.common.hashing import permanent_id
from sparkui.project.delivery import Delivery
from sparkui.project.records import Record

LONGEST_NAME = 40


class Preset(Record):
    name: str
    format: str  # a suffix and a codec
    delivery: Delivery

    def __str__(self) -> str:
        chosen = self.delivery.model_dump(exclude_defaults=True, exclude={"width", "height"})
        words = [name if value is True else f"{name} {value}" for name, value in chosen.items()]
        return ", ".join(filter(None, [self.format.split()[1], self.delivery.size_text, *words]))


_BROADCAST = Delivery(width=1920, height=1080, rate=Fraction(25), timecode="10:00:00:00")
_BUILT_IN = (
    Preset(name="web", format=".mp4 h264", delivery=Delivery(height=1080, quality="medium")),
    Preset(name="broadcast", format=".mov prores", delivery=_BROADCAST),
    Preset(name="archive", format=".mkv ffv1", delivery=Delivery()),
)
BUILT_IN = {preset.name: preset for preset in _BUILT_IN}


def list_presets() -> dict[str, Preset]:
    own = filter(None, (load_json(file, Preset) for file in home().glob("presets/[!.]*.json")))
    return BUILT_IN | {preset.name: preset for preset in sorted(own, key=lambda each: each.name)}


def find_preset(name: str) -> Preset:
    if name not in (presets := list_presets()):
        raise UserError(f"There is no preset named {name}. Choose from: {', '.join(presets)}.")
    return presets[name]


def save_preset(name: str, format: str, delivery: Delivery) -> None:
    """Save a preset of the user's. No other is ever replaced."""
    preset = Preset(name=" ".join(name.split()), format=format, delivery=delivery)
    if not 0 < len(preset.name) <= LONGEST_NAME:
        raise UserError(f"A preset needs a name, of up to {LONGEST_NAME} characters.")
    if list_presets().get(preset.name, preset) != preset:
        raise UserError(f"There is a preset named {preset.name} already. Choose another name, or forget that one.")
    save_json(_file(preset.name), preset)


def forget_preset(name: str) -> None:
    if find_preset(name).name in BUILT_IN:
        raise UserError(f"The preset {name} comes with SparkUI. Only your own can be forgotten.")
    remove(_file(name))


def _file(name: str) -> Path:
    return home() / "presets" / f"{permanent_id(name)}.json"
