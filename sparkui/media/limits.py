"""Sizes beyond which a file is refused before memory is spent on it. All lie above an 8K scan and a four-hour film."""

from engines.errors import UserError
from engines.imaging.pixels import Size

LONGEST_SIDE = 16384
MOST_PIXELS = 150_000_000
MOST_FRAMES = 2_000_000
LARGEST_UPLOAD = "500gb"


def check_size(what: object, size: Size, remedy: str = "Reduce it first") -> None:
    if max(size) > LONGEST_SIDE or size.width * size.height > MOST_PIXELS:
        limit = f"{LONGEST_SIDE} on a side and {MOST_PIXELS // 10**6} megapixels"
        raise UserError(f"{what} is {size}, and the limit is {limit}. {remedy}.")


def check_length(what: object, frames: int) -> None:
    if frames > MOST_FRAMES:
        raise UserError(f"{what} has over {MOST_FRAMES:,} frames, which is the limit. Divide it into reels.")
