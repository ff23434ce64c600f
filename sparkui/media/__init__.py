"""Reading, preparing and writing film."""

from fractions import Fraction
from pathlib import Path

from engines.errors import UserError
from sparkui.media.folder import open_pictures
from sparkui.media.pictures import is_picture
from sparkui.media.source import Source
from sparkui.media.video import open_video


def open_source(path: Path, fps: Fraction | None = None) -> Source:
    """Open a video, a picture, or a folder of numbered pictures to be played at `fps`."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the name and the folder.")
    if path.is_dir() or is_picture(path):
        return open_pictures(path, fps)
    if fps is not None:
        raise UserError(f"{path} has its own timing. Leave out --fps, which is for folders of pictures.")
    return open_video(path)
