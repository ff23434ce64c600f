"""SparkUI restores old films from a few finished keyframes."""

import os

from engines.errors import UserError
from sparkui.api import restore, score, score_fully
from sparkui.api.training import train
from sparkui.common.progress import Progress

__all__ = ["Progress", "UserError", "restore", "score", "score_fully", "train"]

# Torch's threads would spin while they wait, and take the cores from decoding, encoding and the page.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# On Linux, huge pages spare torch a fault for every 4 kB of each large tensor.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
