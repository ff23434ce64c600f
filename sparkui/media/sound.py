"""A copy of the source's sound that a browser plays."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer

from sparkui.media.containers import open_container
from sparkui.media.source import Companion


def write_listening_copy(file: Path, sound: Companion) -> None:
    """The first track as stereo Opus in WebM, starting at the first frame. It ends where the sound is damaged."""
    with open_container(sound.path) as container, av.open(str(file.absolute()), "w", "webm") as output:
        encoder = output.add_stream("libopus", rate=48000, layout="stereo", options={"compression_level": "3"})
        output.start_encoding()
        with suppress(av.FFmpegError):
            for samples in _from_origin(container, sound.origin):
                output.mux(encoder.encode(samples))
        output.mux(encoder.encode(None))


def _from_origin(container: InputContainer, origin: Fraction) -> Iterator[av.AudioFrame]:
    """Trimmed or padded at the start, and with its gaps filled, so that a sample's place gives its time."""
    track, graph = container.streams.audio[0], av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(template=track),
        graph.add("asetpts", f"PTS-({float(origin)})/TB"),
        graph.add("aresample", "48000:async=1:first_pts=0"),
        graph.add("aformat", "channel_layouts=stereo"),
        graph.add("abuffersink"),
    ).configure()
    for samples in chain(container.decode(track), [None]):
        graph.push(samples)
        with suppress(av.BlockingIOError, av.EOFError):
            while isinstance(converted := graph.pull(), av.AudioFrame):
                yield converted
