"""Carry the source's sound into an export."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, TypeAlias

import av
from av.container import InputContainer, OutputContainer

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


def _add_aac(output: OutputContainer, track: av.AudioStream) -> av.AudioStream:
    # Old containers name no speakers, and the encoder insists on knowing them.
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}.get(track.channels, f"{track.channels}c")
    encoder = output.add_stream("aac", rate=48000, layout=layout)
    encoder.bit_rate = 128_000 * track.channels
    return encoder
