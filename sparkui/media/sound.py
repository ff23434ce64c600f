"""Carry the source's sound into an export, or into a copy that a browser plays."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import av
from av.container import InputContainer, OutputContainer

from sparkui.media.source import Source
from sparkui.media.video import open_container

Packet: TypeAlias = "av.Packet[Any]"


def add_sound(
    source: InputContainer, output: OutputContainer, copied: frozenset[str], origin: Fraction
) -> Iterator[Packet]:
    """Give `output` a track for each of the source's, and return their packets in order, timed from `origin`.

    Tracks whose codec is in `copied` are kept byte for byte. The others become AAC.
    """
    tracks = {track.index: track for track in source.streams.audio}
    copies, conversions = {}, {}
    for track in tracks.values():
        if track.codec_context.codec.canonical_name in copied:
            copies[track.index] = added = output.add_stream_from_template(track)
        else:
            conversions[track.index] = added = _add_aac(output, track)
        added.metadata.update({name: text for name, text in track.metadata.items() if name in ("language", "title")})

    def packets() -> Iterator[Packet]:
        for packet in source.demux(*tracks.values()):
            index = packet.stream.index
            if packet.pts is not None and packet.time_base:
                packet.pts = packet.dts = packet.pts - round(origin / packet.time_base)
            if index in conversions:
                for samples in tracks[index].decode(packet):
                    yield from conversions[index].encode(samples)
            elif packet.size:
                packet.stream = copies[index]
                yield packet
        for encoder in conversions.values():
            yield from encoder.encode(None)

    return packets()


def write_listening_copy(file: Path, source: Source) -> None:
    """The first track as stereo Opus in WebM, starting at the first frame. It ends where the sound is damaged."""
    with open_container(source.path) as container, av.open(str(file.absolute()), "w", "webm") as output:
        encoder = output.add_stream("libopus", rate=48000, layout="stereo", options={"compression_level": "3"})
        output.start_encoding()
        with suppress(av.FFmpegError):
            for samples in _from_origin(container, source.times[0]):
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


def _add_aac(output: OutputContainer, track: av.AudioStream) -> av.AudioStream:
    # Old containers name no speakers, and the encoder insists on knowing them.
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}.get(track.channels, f"{track.channels}c")
    encoder = output.add_stream("aac", rate=48000, layout=layout)
    encoder.bit_rate = 128_000 * track.channels
    return encoder
