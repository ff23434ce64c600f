"""Take in model files of the user's own once they are seen to work, and forget them again."""

import shutil
from pathlib import Path

from engines.contract import Model
from engines.errors import UserError
from engines.registry import ENGINES, UPSCALERS
from engines.upscalers.files import REAL_ESRGAN, REAL_ESRGAN_COMPACT, SUFFIXES, try_file
from sparkui.common.files import atomic_file, discard, move, remove, unused_path
from sparkui.models.engines import named_model
from sparkui.models.trained import read_outcome, upscaler_file
from sparkui.models.upscalers import list_upscalers
from sparkui.models.weights import adopt_weights, download_lock, installed_weights, models_folder, pointer_file


def add_upscaler_file(file: Path) -> str:
    if file.suffix.lower() not in SUFFIXES or not file.is_file():
        raise UserError(f"{file} is not a model file. Name one that ends in {', '.join(SUFFIXES)}.")
    if (target := models_folder() / file.name).exists():
        raise UserError(f"{target} exists already. Rename one of them.")
    try_file(file)
    with atomic_file(target) as scratch:
        shutil.copyfile(file, scratch)
    return f"{file.stem} is now among the upscalers."


def adopt_tried_weights(model: Model, place: Path) -> str:
    """Use weights where they are. Real-ESRGAN's are tried first, since no config identifies them."""
    if outcome := read_outcome(place):  # which says what it is for
        is_engine = outcome.model in ENGINES
        said = adopt_weights(ENGINES[outcome.model], place) if is_engine else add_upscaler_file(upscaler_file(place))
        return f"{said} {outcome}"
    if model in (REAL_ESRGAN, REAL_ESRGAN_COMPACT):
        try_file(model.weights.files(place)[0])
    return adopt_weights(model, place)


def added_files() -> list[str]:
    return [name for name in list_upscalers() if name not in UPSCALERS]


def can_forget(name: str) -> bool:
    return name in added_files() or pointer_file(named_model(name)).exists()


def forget_model(name: str) -> str:
    """Stop using a model of the user's. An added file is moved aside, since it may be the only copy."""
    if not can_forget(name):
        raise UserError(f"{name} is not a model file that you added, nor weights that you named, so it stays.")
    if name not in added_files():
        remove(pointer_file(model := named_model(name)))
        return f"{model.title} no longer uses those weights. They are still where they were."
    (folder := models_folder() / "forgotten").mkdir(exist_ok=True)
    move(models_folder() / name, unused_path(folder, Path(name).stem, Path(name).suffix))
    return f"{name} is no longer among the upscalers. It has been moved to {folder}."


def is_downloaded(model: Model) -> bool:
    """Return whether SparkUI has downloaded all or part of the model, and uses no other copy."""
    return bool(model.weights.download) and not pointer_file(model).exists() and installed_weights(model).exists()


def remove_model(name: str) -> str:
    """Delete weights that SparkUI downloaded. The user's own are only forgotten."""
    if name in added_files() or not is_downloaded(model := named_model(name)):
        return forget_model(name)
    with download_lock(model):
        discard(installed_weights(model))
    return f"{model.title} has been deleted. You can download it again."
