"""The offer of a real upscaler to someone who has only the bundled one."""

from pathlib import Path

from engines.registry import UPSCALERS
from engines.upscalers.files import REAL_ESRGAN
from sparkui.common.files import home, write_atomically
from sparkui.models.upscalers import find_upscaler, list_upscalers
from sparkui.project.settings import Settings

OFFERED = REAL_ESRGAN
OFFER = (
    f"The bundled upscaler cleans and sharpens, but adds no detail. {OFFERED.title} draws in crisp edges and texture, "
    f"and is slower. It is a download of {OFFERED.weights.size} from its makers, "
    f"under the {OFFERED.weights.licence} licence."
)


def has_only_bundled() -> bool:
    return find_upscaler("auto").name == "bundled" and list_upscalers().keys() == UPSCALERS.keys()


def is_offered(settings: Settings) -> bool:
    """Return whether to make the offer. It is not made to one who has named or installed an upscaler, or declined."""
    return settings.upscaler == "auto" and not _declined_file().exists() and has_only_bundled()


def remember_declined() -> None:
    write_atomically(_declined_file(), b"")


def _declined_file() -> Path:
    return home() / f"declined-{OFFERED.name}"
