"""Report what is installed, what will be used and why, and how to mend what is wrong."""

import os
import platform
from dataclasses import dataclass, replace
from importlib.metadata import version
from importlib.util import find_spec

from rich.filesize import decimal

from engines.cogvideox.planner import compute_dtype
from engines.runtime.devices import cpu_dtype, find_device
from engines.runtime.hardware import GB
from engines.runtime.nvidia import Card, find_card
from sparkui.common.files import home
from sparkui.common.shell import python_command, sparkui_command
from sparkui.film.storage import DISK_GB, free_space
from sparkui.models.engines import find_engine, list_models
from sparkui.models.offer import OFFER, OFFERED, has_only_bundled
from sparkui.models.upscalers import find_upscaler
from sparkui.models.weights import installed_weights, is_installed, weights_fault

LEAST_DISK = 5 * DISK_GB  # about a minute of rendered work at 1440×1080


@dataclass(frozen=True)
class Finding:
    topic: str
    text: str
    commands: tuple[str, ...] = ()  # that mend or improve it, to be run in order
    is_fault: bool = False


def diagnose() -> list[Finding]:
    system = f"SparkUI {version('sparkui')} on Python {platform.python_version()}, {platform.system()}"
    try:
        import torch
        import torchvision  # noqa: F401 - it fails to import beside another build of torch
    except (ImportError, OSError, RuntimeError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        runtime = " On Windows it also needs Microsoft's Visual C++ Redistributable." * (os.name == "nt")
        text = f"{system}. torch does not load: {cause}.{runtime}"
        return [Finding("Installed", text, _reinstalling_torch(find_card()), is_fault=True), _disk()]
    libraries = f"torch {torch.__version__}, PyAV {version('av')}, Gradio {version('gradio')}"
    return [
        Finding("Installed", f"{system}; {libraries}."),
        unused_card() or _device(),
        _precision(),
        Finding("Engine", find_engine("auto")[1]),
        _upscaler(),
        *_weights(),
        _disk(),
    ]


def unused_card() -> Finding | None:
    """Return why the machine's NVIDIA card will not be used, if it has one. With none, torch is not even imported."""
    if not (card := find_card()) or find_device().kind == "cuda":
        return None
    import torch

    def because(cause: str) -> Finding:
        return Finding("Device", f"The CPU is used, and not the {card.name}, because {cause}.")

    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return because("CUDA_VISIBLE_DEVICES hides it")
    if card.is_too_old:
        return because("no build of torch supports so old a card")
    if card.driver < card.needed_driver:
        cause = f"its driver is version {card.driver}. Install {card.needed_driver} or later from NVIDIA first"
    elif not torch.version.cuda:
        cause = "this build of torch is for the CPU only"
    elif torch.cuda.is_available():
        cause = f"this build of torch has no code for its compute capability of {card.capability}"
    else:
        cause = f"this build of torch, for CUDA {torch.version.cuda}, does not start on driver {card.driver}"
    return replace(because(cause), commands=_reinstalling_torch(card), is_fault=True)


def _reinstalling_torch(card: Card | None) -> tuple[str, ...]:
    build = [f"--torch-backend={card.torch_build}"] if card else []
    again = ["--reinstall-package=torch", "--reinstall-package=torchvision"]
    command = python_command("-m", "uv", "pip", "install", *build, *again, "torch", "torchvision")
    return (command,) if find_spec("uv") else (python_command("-m", "pip", "install", "uv"), command)


def _device() -> Finding:
    device = find_device()
    if device.kind == "cpu":
        memory = f"{os.cpu_count()} threads, {device.memory / GB:.0f} GB"
        return Finding("Device", f"The {device.name} ({memory}), because torch finds no graphics card.")
    kind = f"{device.memory / GB:.0f} GB, {device.kind.upper()}"
    lite = "and for Lite" if device.kind == "cuda" else "and the CPU for Lite"
    return Finding("Device", f"{device.name} ({kind}) for large engines and upscalers, {lite}.")


def _precision() -> Finding:
    device = find_device()
    name = "this CPU" if device.kind == "cpu" else device.name
    text = {
        "bfloat16": f"bfloat16, because {name} computes in it.",
        "float16": f"{compute_dtype('float16')} for SparkVSR and DOVE, because {name} has no bfloat16 and they "
        "overflow in float16. float16 for the other large engines.",
        "float32": f"float32, because {name} is no faster in 16 bits.",
    }[device.dtype]
    lite = "float32" if device.kind == "cuda" else cpu_dtype()
    return Finding("Precision", text if device.kind == "cpu" else f"{text} Lite runs in {lite}.")


def _upscaler() -> Finding:
    if has_only_bundled():
        return Finding("Upscaler", OFFER, (sparkui_command("models", "get", OFFERED.name),))
    return Finding("Upscaler", f"Using {find_upscaler('auto').title}, the best that is installed.")


def _weights() -> list[Finding]:
    """Return what is installed, and then each model whose weights are there but incomplete or damaged."""
    models = [model for model in list_models().values() if not model.weights.bundled]
    ready = ", ".join(model.title for model in models if is_installed(model))
    findings = [Finding("Weights", f"{ready}, beside the bundled ones." if ready else "Only the bundled ones.")]
    for model in models:
        if installed_weights(model).exists() and (fault := weights_fault(model)):
            remedy = "" if model.weights.download else f" {model.weights.remedy}"
            commands = (sparkui_command("models", "get", model.name),) if model.weights.download else ()
            findings.append(Finding("Weights", f"{model.title} is not ready: {fault}{remedy}", commands, is_fault=True))
    return findings


def _disk() -> Finding:
    free = free_space(home())
    text = f"{decimal(free)} is free in {home()}."
    if free >= LEAST_DISK:
        return Finding("Disk", text)
    text += " Renders need more. Clear the rendered work, or set SPARKUI_HOME to a folder on a larger disk."
    return Finding("Disk", text, (sparkui_command("cache", "--clear"),), is_fault=True)
