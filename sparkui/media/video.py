"""A video file as a source, with frame-exact access through an index of its timestamps."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain, dropwhile, islice, pairwise, takewhile
from pathlib import Path
from zlib import crc32

import av
from av.container import InputContainer
from av.stream import Disposition

from engines.errors import UserError
from engines.pixels import Picture, Size
from sparkui.files import fingerprint
from sparkui.media.color import is_deep, to_picture
from sparkui.media.prepare import Preparation
from sparkui.media.source import ColorTags, Source

FRAMES_TO_VERIFY = 16
SEEKS_TO_TRY = 3


@dataclass(frozen=True)
class _Index:
    """Frames in the order shown."""

    stamps: list[int | None]  # in the stream's time base
    iframes: list[int]
    entries: dict[int, int]  # the stamp of each packet that decoding can start from, with its checksum

    @property
    def is_timed(self) -> bool:
        """False for bare streams, and for containers such as AVI that may store no time for reordered frames."""
        stamps = [stamp for stamp in self.stamps if stamp is not None]
        return len(stamps) == len(self.stamps) and all(earlier < later for earlier, later in pairwise(stamps))


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    # FFmpeg gets an open file and no protocols, so that a name is never taken for an address or a playlist followed.
    with (
        path.open("rb") as file,
        av.open(file, "r", container_options={"protocol_whitelist": "none"}, metadata_errors="replace") as container,
    ):
        yield container


def open_video(path: Path) -> Source:
    if path.stat().st_size == 0:
        raise UserError(f"{path} is empty. Copy or export the film again.")
    try:
        with _open_stream(path) as (container, stream):
            opening = _decode(stream, container.demux(stream))
            first = next(opening)
            opening_stamps = [first.pts, *(frame.pts for frame in islice(opening, FRAMES_TO_VERIFY))]
            rate, time_base = stream.guessed_rate or Fraction(25), stream.time_base or Fraction(1)
            pixel_shape, has_sound = stream.sample_aspect_ratio or Fraction(1), bool(container.streams.audio)
        index = _index_packets(path)
        if index.stamps[: len(opening_stamps)] != opening_stamps or not index.is_timed:
            index = _index_frames(path, index.entries)
    except (av.FFmpegError, StopIteration) as error:
        raise UserError(f"{path} is not a video, or is damaged or cut short. Copy or export the film again.") from error
    if index.is_timed:
        times = tuple((stamp or 0) * time_base for stamp in index.stamps)
    else:
        times = tuple(number / rate for number in range(len(index.stamps)))
    return Source(
        path=path,
        fingerprint=fingerprint([path]),
        times=times,
        rate=rate,
        deep=is_deep(first),
        preparation=Preparation.to_display(Size(first.width, first.height), pixel_shape, first.rotation),
        decode=partial(_decode_by_time if index.is_timed else _decode_by_count, path, index),
        iframes=tuple(index.iframes),
        color=ColorTags(first.color_primaries, first.color_trc),
        has_sound=has_sound,
    )


@contextmanager
def _open_stream(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    with open_container(path) as container:
        streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
        if not streams:
            raise UserError(f"{path} holds no moving picture. Choose a video file.")
        yield container, streams[0]


def _index_packets(path: Path) -> _Index:
    """Fast, and right wherever each packet is one frame with its time."""
    frames, entries = [], {}
    with _open_stream(path) as (container, stream):
        for packet in container.demux(stream):
            if packet.size and not packet.is_discard:
                frames.append((packet.pts, packet.is_keyframe))
                if packet.is_keyframe and packet.pts is not None:
                    entries[packet.pts] = crc32(packet)
    return _as_index(sorted(frames, key=lambda frame: frame[0] or 0), entries)


def _index_frames(path: Path, entries: dict[int, int]) -> _Index:
    with _open_stream(path) as (container, stream):
        return _as_index([(frame.pts, frame.key_frame) for frame in _decode(stream, container.demux(stream))], entries)


def _as_index(frames: list[tuple[int | None, bool]], entries: dict[int, int]) -> _Index:
    iframes = [number for number, (_, intra) in enumerate(frames) if intra]
    return _Index([stamp for stamp, _ in frames], iframes, entries)


def _decode_by_time(path: Path, index: _Index, start: int) -> Iterator[Picture]:
    """Seek to an I-frame and decode onward, checking every frame against the index."""
    wanted = start
    # Transport and program streams seek only roughly, so earlier I-frames are tried, and at last the beginning.
    entries = [index.stamps[number] for number in index.iframes[: bisect_right(index.iframes, start)] if number]
    for entry in [*reversed(entries[-SEEKS_TO_TRY:]), None]:
        with _open_stream(path) as (container, stream), _naming_damage(path):
            for frame in _frames_from(container, stream, index, entry, index.stamps[wanted] or 0):
                if frame.pts != index.stamps[wanted]:
                    break
                yield to_picture(frame)
                wanted += 1
                if wanted == len(index.stamps):
                    return
    raise UserError(f"{path} is damaged at frame {wanted}. Copy or export the film again.")


def _frames_from(
    container: InputContainer, stream: av.VideoStream, index: _Index, entry: int | None, target: int
) -> Iterator[av.VideoFrame]:
    """Frames from the one stamped `target`, or none if seeking to `entry` does not land before it."""
    packets = container.demux(stream)
    if entry is not None:
        container.seek(entry, stream=stream)
        # Just after a seek, a program stream may stamp packets with their neighbors' times.
        timely = takewhile(lambda packet: (packet.pts or 0) <= target, (p for p in packets if p.is_keyframe))
        first = next((packet for packet in timely if index.entries.get(packet.pts or 0) == crc32(packet)), None)
        if first is None:
            return
        packets = chain([first], packets)
    yield from dropwhile(lambda frame: (frame.pts or 0) < target, _decode(stream, packets))


def _decode(stream: av.VideoStream, packets: Iterable["av.Packet[av.VideoStream]"]) -> Iterator[av.VideoFrame]:
    for packet in packets:
        if packet.size:  # Theora marks a repeated frame with an empty packet, which a decoder takes for the end
            yield from stream.decode(packet)
    yield from stream.decode(None)


def _decode_by_count(path: Path, _index: _Index, start: int) -> Iterator[Picture]:
    with _open_stream(path) as (container, stream), _naming_damage(path):
        yield from map(to_picture, islice(_decode(stream, container.demux(stream)), start, None))


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise UserError(f"{path} is damaged or cut short. Copy or export the film again.") from error
