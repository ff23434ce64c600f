"""Clean a frame with its neighbors before it goes to an upscaler, which would turn its dirt and grain into detail."""

from engines.imaging.pixels import Picture, keep_gray
from engines.imaging.reduction import Reduction
from engines.lite import clean_frame
from sparkui.film.film import Film
from sparkui.media.repairs.dust import remove_dust
from sparkui.media.repairs.neighbors import neighbor_frames

REACH = 2  # different pictures on each side
DUST_STRENGTH = 0.5
CLEANING = 0.6  # with no grain left at all, an upscaler makes skin and cloth look like plastic


def cleaned_frame(film: Film, frame: int, reduction: Reduction) -> Picture:
    """Return the frame reduced and cleaned."""
    nearby = film.survey.around(frame)
    numbers = nearby.frames[max(nearby.index - REACH, 0) : nearby.index + REACH + 1]
    numbers[index := min(nearby.index, REACH)] = frame  # which may be a later showing of its picture
    span = range(numbers[0], numbers[-1] + 1)
    pictures = {
        at: reduction.reduce(picture) for at, picture in zip(span, film.source.read(span), strict=True) if at in numbers
    }
    others = {offset: pictures[at] for offset, at in neighbor_frames(nearby).items()}
    pictures[frame] = dustless = remove_dust(pictures[frame], others, DUST_STRENGTH)
    return keep_gray(dustless + CLEANING * (clean_frame([*pictures.values()], index) - dustless), dustless)
