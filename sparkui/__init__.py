"""SparkUI restores old films from a few finished keyframes."""

from engines.errors import UserError
from sparkui.api import restore, score, score_fully
from sparkui.common.progress import Progress

__all__ = ["Progress", "UserError", "restore", "score", "score_fully"]
