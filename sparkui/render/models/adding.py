"""Take in model files of the user's own once they are seen to work, and forget them again."""

import shutil
from itertools import count
from pathlib import Path

from engines.contract import Model
from engines.errors import UserError
from engines.registry import UPSCALERS
from engines.upscalers.files import REAL_ESRGAN, REAL_ESRGAN_COMPACT, SUFFIXES, try_file
from sparkui.files import move, remove, scratch_beside
from sparkui.render.models.engines import named_model
from sparkui.render.models.upscalers import list_upscalers
from sparkui.render.models.weights import adopt_weights, models_folder, pointer_file


def add_upscaler_file(file: Path) -> str:
    if file.suffix.lower() not in SUFFIXES or not file.is_file():
        raise UserError(f"{file} is not a model file. Name one that ends in {', '.join(SUFFIXES)}.")
    if (target := models_folder() / file.name).exists():
        raise UserError(f"{target} exists already. Rename one of them.")
    try_file(file)
    with scratch_beside(target) as scratch:
        move(shutil.copyfile(file, scratch), target)
    return f"{file.stem} is now among the upscalers."


def adopt_tried_weights(model: Model, place: Path) -> str:
    """The other models' folders are recognized by their configs, but any file can have Real-ESRGAN's name."""
    if model in (REAL_ESRGAN, REAL_ESRGAN_COMPACT):
        try_file(model.weights.files(place)[0])
    return adopt_weights(model, place)


def added_files() -> list[str]:
    return [name for name in list_upscalers() if name not in UPSCALERS]


def can_forget(name: str) -> bool:
    return name in added_files() or pointer_file(named_model(name)).exists()


def forget_model(name: str) -> str:
    """An added file is moved aside, since it may be the user's only copy."""
    if not can_forget(name):
        raise UserError(f"{name} is not a model file that you added, nor weights that you named, so it stays.")
    if name not in added_files():
        remove(pointer_file(model := named_model(name)))
        return f"{model.title} no longer uses those weights. They are still where they were."
    folders = (models_folder() / f"forgotten{f'-{number}' * (number > 1)}" for number in count(1))
    (folder := next(each for each in folders if not (each / name).exists())).mkdir(exist_ok=True)
    move(models_folder() / name, folder / name)
    return f"{name} is no longer among the upscalers. It has been moved to {folder}."
