"""The offer of a real upscaler to someone who has only the bundled one."""

from pathlib import Path

from engines.registry import UPSCALERS
from engines.upscalers.files import REAL_ESRGAN
from sparkui.files import home, write_atomically
from sparkui.project.takes import Settings
from sparkui.render.models.upscalers import list_upscalers, resolve_upscaler

OFFERED = REAL_ESRGAN
OFFER = (
    f"The bundled upscaler cleans and sharpens, but adds no detail. {OFFERED.title} draws in crisp edges and texture, "
    f"and is slower. It is a download of {OFFERED.weights.size} from its makers, "
    f"under the {OFFERED.weights.licence} licence."
)


def has_only_bundled() -> bool:
    return resolve_upscaler("auto").name == "bundled" and list_upscalers().keys() == UPSCALERS.keys()


def is_offered(settings: Settings) -> bool:
    """Not to someone who has named an upscaler, has another, or has declined."""
    return settings.upscaler == "auto" and not _declined_file().exists() and has_only_bundled()


def decline_offer() -> None:
    write_atomically(_declined_file(), b"")


def _declined_file() -> Path:
    return home() / f"declined-{OFFERED.name}"
