"""Read the tracks beside the picture on the film's own clock, and make their sound continuous."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias, cast

import av
from av.container import InputContainer
from av.stream import Discard

from sparkui.media.containers import open_container
from sparkui.media.source import SoundSource

Packet: TypeAlias = "av.Packet[Any]"

LEAST_GAP = 0.03  # seconds; stamps that are further than this from the count of samples mean a gap or an overlap


@dataclass
class SoundSurvey:
    """What decoding a whole track has shown."""

    rate: int = 0  # the highest
    channels: int = 0  # the most
    changes_format: bool = False
    has_gaps: bool = False
    end: float = 0  # in seconds from the first frame


def timed_packets(source: InputContainer, tracks: Sequence[Any], sound_source: SoundSource) -> Iterator[Packet]:
    """Yield the packets of `tracks` in order, timed from the first frame, as far as the file can be read."""
    if not tracks:
        return
    for stream in source.streams.video:
        stream.discard = Discard.all
    latest, expected, position = dict[int, int](), dict[int, Fraction](), 0
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in source.demux(*tracks):
            index, position, tick = packet.stream.index, packet.pos or position, packet.time_base
            if packet.pts is not None and tick:
                if (time := sound_source.clock.place(position, packet.pts * tick, expected.get(index))) is None:
                    continue
                if packet.stream.type == "audio":
                    expected[index] = time + (packet.duration or 0) * tick
                shifted = round((time - sound_source.origin) / tick)
                if shifted < latest.get(index, shifted):  # damage, on which a muxer would stop
                    continue
                if sound_source.seconds and not _trim(packet, shifted, round(sound_source.seconds / tick)):
                    continue
                latest[index] = shifted
                packet.pts = packet.dts = (
                    max(shifted, 0) if sound_source.seconds and packet.stream.type == "subtitle" else shifted
                )
            yield packet
    sound_source.file.check()


def decoded(packet: Packet) -> list[av.AudioFrame]:
    """Return a packet's audio frames, or none if it is damaged, which leaves a gap."""
    try:
        return cast(list[av.AudioFrame], packet.decode())
    except av.FFmpegError:
        return []


@lru_cache(maxsize=4)
def survey_sound(sound_source: SoundSource) -> dict[int, SoundSurvey]:
    """Decode all sound tracks, and return the survey of each by its index."""
    with open_container(sound_source.file.path) as source:
        tracks = [track for track in source.streams.audio if track.codec_context]
        surveys, counted = {track.index: SoundSurvey() for track in tracks}, dict[int, float]()
        for packet in timed_packets(source, tracks, sound_source):
            survey = surveys[index := packet.stream.index]
            for frame in decoded(packet):
                channels = frame.layout.nb_channels
                survey.changes_format |= bool(survey.rate) and (frame.rate, channels) != (survey.rate, survey.channels)
                survey.rate, survey.channels = max(survey.rate, frame.rate), max(survey.channels, channels)
                time = counted.get(index, 0) if frame.time is None else frame.time
                survey.has_gaps |= abs(time - counted.setdefault(index, time)) > LEAST_GAP
                counted[index] += frame.samples / frame.rate
                survey.end = time + frame.samples / frame.rate
    return surveys


class SoundResampler:
    """Gives sound one rate and layout, with silence in its gaps, so that a sample's place gives its time."""

    def __init__(self, rate: int, layout: str, start: int | None = None) -> None:
        """With a `start`, in samples, the sound is padded or trimmed to begin there."""
        self._rate, self._layout, self._next = rate, layout, start
        self._graph: av.filter.Graph | None = None
        self._format: object = None

    def push(self, frame: av.AudioFrame) -> Iterator[av.AudioFrame]:
        if (given := (frame.rate, frame.layout.name, frame.format.name)) != self._format:
            yield from self.flush()  # a graph takes only one format
            self._graph, self._format = self._new_graph(frame), given
        yield from self._through(frame)

    def flush(self) -> Iterator[av.AudioFrame]:
        yield from self._through(None)
        self._graph = self._format = None

    def _through(self, frame: av.AudioFrame | None) -> Iterator[av.AudioFrame]:
        if not self._graph:
            return
        self._graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while isinstance(steady := self._graph.pull(), av.AudioFrame):
                steady.pts = (steady.pts or 0) if self._next is None else self._next
                steady.time_base, self._next = Fraction(1, self._rate), steady.pts + steady.samples
                yield steady

    def _new_graph(self, frame: av.AudioFrame) -> av.filter.Graph:
        graph, tick = av.filter.Graph(), frame.time_base or Fraction(1, frame.rate)
        # FFmpeg counts first_pts in samples of the input.
        start = "" if self._next is None else f":first_pts={round(self._next * frame.rate / self._rate)}"
        graph.link_nodes(
            graph.add_abuffer(
                sample_rate=frame.rate, format=frame.format.name, layout=frame.layout.name, time_base=tick
            ),
            graph.add("aresample", f"{self._rate}:async=1:min_hard_comp={LEAST_GAP}{start}"),
            graph.add("aformat", f"channel_layouts={self._layout}"),
            graph.add("abuffersink"),
        ).configure()
        return graph


def write_listening_copy(file: Path, sound: SoundSource) -> None:
    """Write the first sound track for the browser, as stereo Opus in WebM, as far as it can be read."""
    with open_container(sound.file.path) as source, av.open(str(file.absolute()), "w", "webm") as output:
        encoder = output.add_stream("libopus", rate=48000, layout="stereo", options={"compression_level": "3"})
        output.start_encoding()

        def write(frames: Iterable[av.AudioFrame]) -> None:
            for frame in frames:
                output.mux(encoder.encode(frame))

        resampler = SoundResampler(48000, "stereo", start=0)
        with suppress(av.FFmpegError):
            for packet in timed_packets(source, source.streams.audio[:1], sound):
                write(steady for frame in decoded(packet) for steady in resampler.push(frame))
            write(resampler.flush())
        output.mux(encoder.encode(None))


def _trim(packet: Packet, start: int, limit: int) -> bool:
    """Return whether the packet lies between 0 and `limit`. A subtitle is cut to fit, and sound is kept whole."""
    end = start + (packet.duration or 1)
    is_within = end > 0 and start < limit
    if is_within and packet.stream.type == "subtitle":
        packet.duration = packet.duration and min(end, limit) - max(start, 0)
    return is_within
