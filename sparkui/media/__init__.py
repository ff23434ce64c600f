"""Reading, preparing and writing film."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from engines.errors import UserError
from sparkui.media.folder import open_pictures
from sparkui.media.pictures import is_picture
from sparkui.media.source import Source
from sparkui.media.transform import Fields
from sparkui.media.video import open_video

# By which a video is known among a folder's files. One that is named is opened whatever its suffix.
VIDEOS = {
    ".avi",
    ".dv",
    ".m2ts",
    ".m4v",
    ".mkv",
    ".mov",
    ".mp4",
    ".mpeg",
    ".mpg",
    ".mts",
    ".mxf",
    ".ts",
    ".vob",
    ".wmv",
}
VIDEOS |= {".3gp", ".flv", ".m2v", ".mod", ".ogv", ".webm"}
LONGEST_OFFSET = 24 * 3600


def open_source(
    path: Path,
    fps: Fraction | None = None,
    fields: Fields | None = None,
    sound: Path | None = None,
    sound_offset: Fraction = Fraction(0),
    anchor_fps: Fraction | None = None,
) -> Source:
    """Open a video, a picture, or a folder of numbered pictures. With no `fields`, they are found."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the name and the folder.")
    if is_pictures(path):
        if fields not in (None, "progressive"):
            raise UserError(f"{path} is read as whole pictures. Leave out --fields, which is for video.")
        return open_pictures(path, fps, sound, sound_offset, anchor_fps)
    if fps or sound:
        option = "--fps" if fps else "--audio"
        raise UserError(f"{path} has its own timing and sound. Leave out {option}, which is for folders of pictures.")
    return open_video(path, fields)


def is_pictures(path: Path) -> bool:
    return path.is_dir() or is_picture(path)


def frame_rate(given: Fraction | float | str) -> Fraction:
    with suppress(ValueError, ZeroDivisionError):
        if 0 < (rate := Fraction(str(given)).limit_denominator(1001)) <= 1000:
            # 23.976 and 29.97 are short for television's rates, which are a thousandth below whole numbers.
            pulled_down = Fraction(1000 * round(rate), 1001)
            return (
                pulled_down
                if "/" not in str(given) and abs(rate - pulled_down) < 0.005 < abs(rate - round(rate))
                else rate
            )
    raise UserError(f"{given} is not a frame rate. Give one such as 18, 23.976 or 24000/1001.")


def offset_seconds(given: Fraction | float | str) -> Fraction:
    with suppress(ValueError, ZeroDivisionError):
        if abs(seconds := Fraction(str(given))) <= LONGEST_OFFSET:
            return seconds
    raise UserError(f"The sound's offset cannot be {given}. Give it in seconds, up to a day either way.")
