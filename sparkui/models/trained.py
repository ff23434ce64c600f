"""The account that `sparkui train` leaves with what it made."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparkui.common.files import load_json

OUTCOME = "training.json"


@dataclass(frozen=True)
class Outcome:
    """What was trained, on what, and how it scores on the footage that was held out."""

    model: str  # the engine or upscaler that takes these weights
    request: dict[str, Any]
    steps: dict[str, int]  # by stage
    footage: list[dict[str, Any]]  # each clip, and what became of it
    before: dict[str, float]
    after: dict[str, float]

    @property
    def is_worse(self) -> bool:
        """By DISTS where a stage learned from that, since such a stage gives up PSNR on purpose."""
        if "dists" in self.after:
            return self.after["dists"] > self.before["dists"]
        return self.after["psnr"] < self.before["psnr"]

    def __str__(self) -> str:
        figures = ", ".join(
            f"{name.upper()} went from {self.before[name]:.4g} to {value:.4g}" for name, value in self.after.items()
        )
        advice = " That is worse than the weights it started from. Keep to those, or train longer or on more footage."
        return f"On the held-out footage, {figures}.{advice * self.is_worse}"


def read_outcome(folder: Path) -> Outcome | None:
    return load_json(folder / OUTCOME, Outcome) if folder.is_dir() else None


def upscaler_file(place: Path) -> Path:
    """Return the file in a trained upscaler's folder. Anything else is returned as it is."""
    return next(place.glob("*.safetensors"), place) if place.is_dir() else place
