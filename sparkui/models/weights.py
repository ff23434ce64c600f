"""The models' weights on this machine: where they are, what state they are in, and getting them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from engines.contract import AnyEngine, Engine, EngineConfig, Model
from engines.errors import UserError
from engines.imaging.pixels import Size
from engines.runtime import hardware
from sparkui.common.files import home, remove, write_atomically
from sparkui.common.progress import Report, duration
from sparkui.models.trained import read_outcome

TYPICAL_SOURCE, TYPICAL_SCALE = Size(360, 270), 4


def models_folder() -> Path:
    return home() / "models"


def installed_weights(model: Model) -> Path:
    pointer = pointer_file(model)
    if pointer.exists():
        return Path(pointer.read_text(encoding="utf-8-sig").strip())
    return model.weights.bundled or models_folder() / model.name


def required_weights(model: Model) -> Path:
    """Return where the weights are. Raises UserError, with the remedy, if they are missing or damaged."""
    if fault := weights_fault(model):
        raise UserError(f"The weights of {model.title} are needed, but {fault} {model.weights.remedy}")
    return installed_weights(model)


def named_weights(engine: AnyEngine, model: str) -> Path:
    """Return the folder for a path, or for the id of a hub repository that is downloaded. Nothing is fetched."""
    if Path(model).exists() or not engine.plan_hardware or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model):
        return Path(model)
    from huggingface_hub import try_to_load_from_cache

    if isinstance(index := try_to_load_from_cache(model, "model_index.json"), str):
        return Path(index).parent
    if engine.weights.download and model == engine.weights.download.repository:
        return installed_weights(engine)
    raise UserError(f"{model} is neither a folder nor a downloaded hub model. Check it, or run “hf download {model}”.")


def is_installed(model: Model) -> bool:
    return not weights_fault(model)


def weights_fault(model: Model) -> str:
    """Return what is wrong with the installed weights, or nothing."""
    try:
        model.weights.files(installed_weights(model))
    except UserError as error:
        return str(error)
    return ""


def describe_weights(model: Model) -> str:
    return f"{describe_state(model)} Size: {model.weights.size}. Licence: {model.weights.licence}."


def describe_state(model: Model) -> str:
    weights, place = model.weights, installed_weights(model)
    if fault := weights_fault(model):
        return f"{f'Not ready: {fault}' if place.exists() else 'Not installed.'} {weights.remedy}"
    return "Bundled." if place == weights.bundled else f"Installed at {place}. {read_outcome(place) or ''}".strip()


def describe_fit(engine: AnyEngine) -> str:
    """Say whether an engine fits this machine, and how fast it would be. This needs no weights."""
    if not engine.plan_hardware:
        return f"{engine.title} runs on any CPU."
    weights, found = installed_weights(engine), hardware.measure()
    fit = engine.plan_hardware(EngineConfig(weights, engine.options(), TYPICAL_SOURCE, TYPICAL_SCALE, hardware=found))
    size = TYPICAL_SOURCE.times(TYPICAL_SCALE)
    return f"{engine.title} fits at {size}, taking roughly {duration(fit.seconds_per_frame)} a frame: {fit.summary}."


def get_weights(model: Model, report: Report) -> str:
    from sparkui.models.download import download  # the hub's client is slow to import

    if model.weights.bundled:
        return f"{model.title}'s weights are bundled."
    if not model.weights.download:
        raise UserError(f"SparkUI cannot download {model.title}. {model.weights.remedy}")
    folder = models_folder() / model.name
    with download_lock(model):
        download(model.weights.download, folder, report)
    remove(pointer_file(model))
    os.utime(models_folder())  # tells open pages to plan again
    for accessory in model.accessories(model.options()) if isinstance(model, Engine) else ():
        if not is_installed(accessory):
            get_weights(accessory, report)
    return f"{model.title} is installed at {folder}."


@contextmanager
def download_lock(model: Model) -> Iterator[None]:
    try:
        with FileLock((models_folder() / model.name).with_suffix(".lock"), blocking=False):
            yield
    except Timeout as error:
        raise UserError(f"{model.title} is being downloaded already. Wait for that to finish.") from error


def adopt_weights(model: Model, place: Path) -> str:
    """Use weights where they are."""
    if model.weights.bundled and not isinstance(model, Engine):
        raise UserError(f"{model.title}'s weights are bundled. Name the model that those are for.")
    try:
        model.weights.files(place)
    except UserError as error:
        raise UserError(
            f"{model.title} cannot use those weights: {error} Name its complete, unpacked folder."
        ) from error
    write_atomically(pointer_file(model), str(place.resolve()).encode())
    return f"{model.title} will use {place.resolve()}. Leave it there."


def pointer_file(model: Model) -> Path:
    """Return the file that holds the path of weights kept elsewhere. Windows lets few users make links."""
    return models_folder() / f"{model.name}.location"
