"""Carry the source's sound, subtitles and chapters into an export."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import av
from av.container import InputContainer, OutputContainer
from av.subtitles.stream import SubtitleStream

from sparkui.media.containers import open_container
from sparkui.media.formats import Container
from sparkui.media.source import Companion

Packet: TypeAlias = "av.Packet[Any]"
Carry = Callable[[Packet], Iterable[Packet]]


def track_changes(companion: Companion | None, container: Container) -> list[str]:
    """What will not be copied as it is, for saying before a render."""
    if not companion:
        return []
    with open_container(companion.path) as source:
        fates = {(track.type, _codec(track), _encoder(track, container)) for track in _tracks(source)}
    return [
        f"The {codec} {'sound' if kind == 'audio' else 'subtitles'} will be converted to {encoder}."
        if encoder
        else f"The {codec} {'sound' if kind == 'audio' else 'subtitles'} will be left out. An .mkv holds the most."
        for kind, codec, encoder in sorted(fates, key=str)
        if encoder != codec
    ]


def add_tracks(
    source: InputContainer, output: OutputContainer, container: Container, companion: Companion
) -> Iterator[Packet]:
    """Give `output` the source's tracks and chapters, and return the packets in order, timed from the origin."""
    origin, seconds = companion.origin, companion.seconds
    tracks = [track for track in _tracks(source) if _encoder(track, container)]
    carriers = {track.index: _add_track(output, track, container) for track in tracks}
    chapters = source.chapters()
    for chapter in chapters:
        tick = chapter["time_base"] or 1
        shift = round(origin / tick)
        chapter["start"], chapter["end"] = max(chapter["start"] - shift, 0), max(chapter["end"] - shift, 0)
        if seconds:
            chapter["end"] = min(chapter["end"], round(seconds / tick))
    output.set_chapters([chapter for chapter in chapters if not seconds or chapter["start"] < chapter["end"]])

    def packets() -> Iterator[Packet]:
        latest: dict[int, int] = {}
        # The picture too is read only as far as the file can be.
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in source.demux(*tracks) if tracks else ():
                index = packet.stream.index
                if packet.pts is not None and packet.time_base:
                    shifted = packet.pts - round(origin / packet.time_base)
                    if shifted < latest.get(index, shifted):  # damage, on which a muxer would stop
                        continue
                    packet.pts = packet.dts = latest[index] = shifted
                    if seconds and not _trim(packet, shifted, round(seconds / packet.time_base)):
                        continue
                yield from carriers[index](packet)

    return packets()


def _trim(packet: Packet, start: int, limit: int) -> bool:
    """Whether any of it lies between 0 and `limit`. A subtitle is cut to fit, and sound is kept in whole packets."""
    end = start + (packet.duration or 1)
    if packet.stream.type == "subtitle":
        packet.pts = packet.dts = max(start, 0)
        packet.duration = packet.duration and min(end, limit) - max(start, 0)
    return end > 0 and start < limit


def _tracks(source: InputContainer) -> list[Any]:
    return [*source.streams.audio, *source.streams.subtitles]


def _codec(track: Any) -> str:
    return track.codec_context.codec.canonical_name if track.codec_context else "unknown"


def _encoder(track: Any, container: Container) -> str | None:
    """Its own codec if it is copied, and None if it cannot be held at all."""
    if _codec(track) in container.copied:
        return _codec(track)
    if not track.codec_context:
        return None
    if track.type == "audio":
        return container.sound_encoder
    return container.text_encoder if track.codec_context.codec.text_sub else None


def _add_track(output: OutputContainer, track: Any, container: Container) -> Carry:
    encoder = _encoder(track, container)
    assert encoder
    add = _add_copy if encoder == _codec(track) else _add_sound if track.type == "audio" else _add_text
    added, carry = add(output, track, encoder)
    added.metadata.update({name: text for name, text in track.metadata.items() if name in ("language", "title")})
    added.disposition = track.disposition
    return carry


def _add_copy(output: OutputContainer, track: Any, _: str) -> tuple[Any, Carry]:
    added = output.add_stream_from_template(track, opaque=True)  # or an encoder is sought by the decoder's name

    def carry(packet: Packet) -> Iterator[Packet]:
        if packet.size and packet.pts is not None:
            packet.stream = added
            yield packet

    return added, carry


def _add_sound(output: OutputContainer, track: av.AudioStream, encoder: str) -> tuple[Any, Carry]:
    # Old containers name no speakers, and encoders insist on knowing them.
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}.get(track.channels, f"{track.channels}c")
    added: Any = output.add_stream(encoder, rate=48000 if encoder == "aac" else track.rate, layout=layout)
    if encoder == "aac":
        added.bit_rate = 128_000 * track.channels

    def carry(packet: Packet) -> Iterator[Packet]:
        with suppress(av.InvalidDataError):
            for samples in track.decode(packet):
                yield from added.encode(samples)
        if not packet.size:
            yield from added.encode(None)

    return added, carry


def _add_text(output: OutputContainer, track: SubtitleStream, encoder: str) -> tuple[Any, Carry]:
    added: Any = output.add_stream(encoder)
    decoder: Any = track.codec_context
    decoder.open()
    added.codec_context.subtitle_header = decoder.subtitle_header
    added.time_base = added.codec_context.time_base = track.time_base

    def carry(packet: Packet) -> Iterator[Packet]:
        with suppress(av.InvalidDataError):
            if packet.size and (words := decoder.decode2(packet)):
                converted = added.codec_context.encode_subtitle(words)
                converted.pts, converted.dts, converted.duration = packet.pts, packet.pts, packet.duration
                converted.time_base, converted.stream = packet.time_base, added
                yield converted

    return added, carry
