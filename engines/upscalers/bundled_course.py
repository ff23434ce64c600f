"""How the bundled upscaler learns."""

from pathlib import Path

from torch import Tensor

from engines.runtime.layers import save_weights
from engines.runtime.network import Enlarger
from engines.training.course import Course, Lesson, Setup, Stage
from engines.training.enlarging import CROP, FRAMES, Example, Pieces, enlarging_lesson
from engines.upscalers.bundled import BUNDLED, BUNDLED_FILE


def _load(setup: Setup) -> Lesson[Example]:
    network = Enlarger()

    def save(folder: Path) -> None:
        save_weights(network, folder / BUNDLED_FILE.name)

    return enlarging_lesson(network, _features, Pieces(6, frames=1, side=44), save, 12, setup)


def _features(network: Enlarger, frames: Tensor, _flows: Tensor) -> Tensor:
    return network(frames[0])


_STAGES = (Stage("pixels", 3000, 1e-3, FRAMES), Stage("look", 3000, 2e-4, FRAMES, perceptual=True, usual="on a GPU"))
BUNDLED_COURSE = Course(BUNDLED.name, "The bundled upscaler", BUNDLED, _STAGES, CROP, "scan", _load)
