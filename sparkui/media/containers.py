"""Open a user's file with FFmpeg, safely."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from engines.errors import UserError


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    # FFmpeg gets an open file and no protocols, so that a name is never taken for an address or a playlist followed.
    with (
        path.open("rb") as file,
        av.open(file, "r", container_options={"protocol_whitelist": "none"}, metadata_errors="replace") as container,
    ):
        yield container


@contextmanager
def open_stream(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Yield the container and its first video stream that is not cover art."""
    with open_container(path) as container:
        streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
        if not streams:
            raise UserError(f"{path} holds no moving picture. Choose a video file.")
        yield container, streams[0]
