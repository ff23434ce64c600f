"""Carry the source's sound, subtitles and chapters into an export."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import av
from av.container import InputContainer, OutputContainer
from av.subtitles.stream import SubtitleStream

from engines.errors import UserError
from sparkui.common.notices import Notice, warning
from sparkui.media.containers import open_container
from sparkui.media.formats import Container
from sparkui.media.sound import Packet, SoundResampler, SoundSurvey, decoded, survey_sound, timed_packets
from sparkui.media.source import SoundSource

Carry = Callable[[Packet], Iterable[Packet]]
Surveys = dict[int, SoundSurvey]

SHORT_SOUND = 2  # seconds by which the sound may end before the picture without a remark


def track_changes(sound_source: SoundSource, container: Container, surveys: Surveys) -> list[str]:
    """Describe what will not be copied as it is. Without `surveys`, which take a while, only codecs are checked."""
    with open_container(sound_source.file.path) as source:
        changes = {_change(track, container, surveys.get(track.index)) for track in _tracks(source)}
    return sorted(filter(None, changes))


def check_tracks(sound_source: SoundSource, container: Container, seconds: float) -> list[Notice]:
    """Write all tracks to nowhere, so that what cannot be written fails before a render. Return remarks on them."""
    try:
        with open_container(sound_source.file.path) as source, av.open(_Nowhere(), "w", container.muxer) as output:
            for packet in add_tracks(source, output, container, sound_source):
                output.mux(packet)
    except (av.FFmpegError, ValueError) as error:
        raise UserError(
            f"The sound or subtitles of {sound_source.file.path.name} cannot be written in this format "
            f"({getattr(error, 'strerror', error)}). Choose another: an .mkv holds the most."
        ) from error
    surveys = survey_sound(sound_source)
    end = max((survey.end for survey in surveys.values()), default=seconds)
    short = warning(f"the sound ends after {max(end, 0):.1f} of the film's {seconds:.1f} seconds.")
    changes = [Notice(change) for change in track_changes(sound_source, container, surveys)]
    return changes + [short] * (end < seconds - SHORT_SOUND or end <= 0)


def add_tracks(
    source: InputContainer, output: OutputContainer, container: Container, sound_source: SoundSource
) -> Iterator[Packet]:
    """Give `output` the source's tracks and chapters, and return the packets in order, timed from the origin."""
    origin, seconds, surveys = sound_source.origin, sound_source.seconds, survey_sound(sound_source)
    tracks = [track for track in _tracks(source) if _encoder(track, container, surveys.get(track.index))]
    carriers = {track.index: _add_track(output, track, container, surveys.get(track.index)) for track in tracks}
    chapters = source.chapters()
    for chapter in chapters:
        tick = chapter["time_base"] or 1
        shift = round(origin / tick)
        chapter["start"], chapter["end"] = max(chapter["start"] - shift, 0), max(chapter["end"] - shift, 0)
        if seconds:
            chapter["end"] = min(chapter["end"], round(seconds / tick))
    output.set_chapters([chapter for chapter in chapters if not seconds or chapter["start"] < chapter["end"]])
    packets = timed_packets(source, tracks, sound_source)
    return (carried for packet in packets for carried in carriers[packet.stream.index](packet))


class _Nowhere(io.BytesIO):
    """A seekable file that discards what is written."""

    def write(self, content: Any) -> int:
        self.seek(len(content), io.SEEK_CUR)
        return len(content)


def _change(track: Any, container: Container, survey: SoundSurvey | None) -> str:
    what = f"The {_codec(track)} {'sound' if track.type == 'audio' else 'subtitles'}"
    if not (encoder := _encoder(track, container, survey)):
        return f"{what} will be left out. An .mkv holds the most."
    if fault := _fault(survey, container):
        return f"{what} {fault}, so it will be mended and written as {encoder}."
    return f"{what} will be converted to {encoder}." if encoder != _codec(track) else ""


def _fault(survey: SoundSurvey | None, container: Container) -> str:
    """Return why a sound track cannot be copied even if its codec can."""
    if survey and survey.changes_format:
        return "changes its sample rate or channels"
    return "has gaps or overlaps" if survey and survey.has_gaps and not container.holds_gaps else ""


def _tracks(source: InputContainer) -> list[Any]:
    return [*source.streams.audio, *source.streams.subtitles]


def _codec(track: Any) -> str:
    return track.codec_context.codec.canonical_name if track.codec_context else "unknown"


def _encoder(track: Any, container: Container, survey: SoundSurvey | None) -> str | None:
    """Return the codec that the track is written in, or None if the container cannot hold it."""
    if _codec(track) in container.copied and not _fault(survey, container):
        return _codec(track)
    if not track.codec_context:
        return None
    if track.type == "audio":
        return container.sound_encoder
    return container.text_encoder if track.codec_context.codec.text_sub else None


def _add_track(output: OutputContainer, track: Any, container: Container, survey: SoundSurvey | None) -> Carry:
    encoder = _encoder(track, container, survey)
    assert encoder
    if encoder == _codec(track) and not _fault(survey, container):
        added, carry = _add_copy(output, track)
    elif survey:
        added, carry = _add_sound(output, track, encoder, survey)
    else:
        added, carry = _add_text(output, track, encoder)
    added.metadata.update({name: text for name, text in track.metadata.items() if name in ("language", "title")})
    added.disposition = track.disposition
    return carry


def _add_copy(output: OutputContainer, track: Any) -> tuple[Any, Carry]:
    added = output.add_stream_from_template(track, opaque=True)  # or an encoder is sought by the decoder's name

    def carry(packet: Packet) -> Iterator[Packet]:
        if packet.size and packet.pts is not None:
            packet.stream = added
            yield packet

    return added, carry


def _add_sound(output: OutputContainer, track: av.AudioStream, encoder: str, survey: SoundSurvey) -> tuple[Any, Carry]:
    channels, rate = survey.channels or track.channels, 48000 if encoder == "aac" else survey.rate or track.rate
    # Old containers name no speakers, and encoders insist on knowing them.
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}.get(channels, f"{channels}c")
    added: Any = output.add_stream(encoder, rate=rate, layout=layout)
    if encoder == "aac":
        added.bit_rate = 128_000 * channels
    resampler = SoundResampler(rate, layout)

    def carry(packet: Packet) -> Iterator[Packet]:
        frames = [steady for frame in decoded(packet) for steady in resampler.push(frame)]
        for frame in frames if packet.size else [*frames, *resampler.flush(), None]:
            yield from added.encode(frame)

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
