"""Messages for the user. A message's level decides how it is shown, and its wording never does."""

import logging
from dataclasses import dataclass

log = logging.getLogger("sparkui")


@dataclass(frozen=True)
class Notice:
    text: str = ""
    level: int = logging.INFO


def warning(text: str) -> Notice:
    """Return `text` as a warning, or an empty notice if there is no text."""
    return Notice(f"Warning: {text}", logging.WARNING) if text else Notice()


def combine(*parts: Notice | str) -> Notice:
    """Join the parts into one notice, at the highest of their levels."""
    notices = [Notice(part) if isinstance(part, str) else part for part in parts]
    return Notice(" ".join(each.text for each in notices if each.text), max(each.level for each in notices))


def log_notice(notice: Notice) -> None:
    if notice.text:
        log.log(notice.level, notice.text)
