"""Frame-exact access to a video file, through an index of its timestamps."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise, takewhile
from pathlib import Path
from zlib import crc32

import av
from av.container import InputContainer

from engines.errors import UserError
from sparkui.media.containers import open_stream
from sparkui.media.limits import check_length

FRAMES_TO_VERIFY = 16
SEEKS_TO_TRY = 3

Frames = Callable[[int], Iterator[av.VideoFrame]]
"""From the given frame to the last."""


@dataclass(frozen=True)
class Index:
    """Frames in the order shown."""

    stamps: list[int | None]  # in the stream's time base
    iframes: list[int]
    entries: dict[int, int]  # the stamp of each packet that decoding can start from, with its checksum

    @cached_property
    def is_timed(self) -> bool:
        """False for bare streams, and for containers such as AVI that may store no time for reordered frames."""
        stamps = [stamp for stamp in self.stamps if stamp is not None]
        return len(stamps) == len(self.stamps) and all(earlier < later for earlier, later in pairwise(stamps))

    @cached_property
    def numbers(self) -> dict[int | None, int]:
        return {stamp: number for number, stamp in enumerate(self.stamps)}


def make_index(path: Path) -> Index:
    """From the packets, which is fast, unless the first frames show that a packet is not one frame with its time."""
    frames, entries = [], {}
    with open_stream(path) as (container, stream):
        for packet in _packets(container, stream):
            if packet.size and not packet.is_discard:
                frames.append((packet.pts, packet.is_keyframe))
                check_length(path, len(frames))
                if packet.is_keyframe and packet.pts is not None:
                    entries[packet.pts] = crc32(packet)
    index = _as_index(sorted(frames, key=lambda frame: frame[0] or 0), entries)
    failed: set[int | None] = set()  # damage is no fault of the index, unless nothing before it can stand in
    with open_stream(path) as (container, stream):
        opening = [
            frame.pts for frame in islice(_decode(stream, _packets(container, stream), failed), FRAMES_TO_VERIFY)
        ]
    expected = [*index.stamps[:1], *(stamp for stamp in index.stamps[1:] if stamp not in failed)]
    if expected[: len(opening)] == opening and index.is_timed:
        return index
    return _as_index([(frame.pts, frame.key_frame) for frame in frames_by_count(path, 0)], entries)


def frames_by_count(path: Path, start: int) -> Iterator[av.VideoFrame]:
    with open_stream(path) as (container, stream):
        yield from islice(_decode(stream, _packets(container, stream)), start, None)


def frames_by_time(path: Path, index: Index, on_damage: Callable[[int], None], start: int) -> Iterator[av.VideoFrame]:
    """Seek to an I-frame and decode onward. The frame before stands in for one that will not decode."""
    wanted = start
    # Transport and program streams seek only roughly, so earlier I-frames are tried, and at last the beginning.
    entries = [index.stamps[number] for number in index.iframes[: bisect_right(index.iframes, start)] if number]
    for entry in [*reversed(entries[-SEEKS_TO_TRY:]), None]:
        last = None
        with open_stream(path) as (container, stream):
            for frame in chain(_frames_from(container, stream, index, entry, index.stamps[start] or 0), [None]):
                number = len(index.stamps) if frame is None else index.numbers.get(frame.pts, -1)
                if number > wanted and last is None:
                    break
                for lost in range(wanted, number):
                    assert last
                    on_damage(lost)
                    yield last
                if frame is None:
                    return
                if number >= wanted:
                    if frame.is_corrupt:
                        on_damage(number)
                    yield frame
                last, wanted = frame, max(wanted, number + 1)
                if wanted == len(index.stamps):
                    return
    raise UserError(f"{path} is damaged at frame {wanted}. Copy or export the film again.")


def _as_index(frames: list[tuple[int | None, bool]], entries: dict[int, int]) -> Index:
    iframes = [number for number, (_, intra) in enumerate(frames) if intra]
    return Index([stamp for stamp, _ in frames], iframes, entries)


def _frames_from(
    container: InputContainer, stream: av.VideoStream, index: Index, entry: int | None, target: int
) -> Iterator[av.VideoFrame]:
    """None if seeking to `entry` does not land at or before `target`."""
    packets = _packets(container, stream)
    if entry is not None:
        try:
            container.seek(entry, stream=stream)
        except av.FFmpegError:
            return
        # Just after a seek, a program stream may stamp packets with their neighbors' times.
        timely = takewhile(lambda packet: (packet.pts or 0) <= target, (p for p in packets if p.is_keyframe))
        first = next((packet for packet in timely if index.entries.get(packet.pts or 0) == crc32(packet)), None)
        if first is None:
            return
        packets = chain([first], packets)
    yield from _decode(stream, packets)


def _packets(container: InputContainer, stream: av.VideoStream) -> Iterator["av.Packet[av.VideoStream]"]:
    """As far as the file can be read."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from container.demux(stream)


def _decode(
    stream: av.VideoStream, packets: Iterable["av.Packet[av.VideoStream]"], failed: set[int | None] | None = None
) -> Iterator[av.VideoFrame]:
    # Theora marks a repeated frame with an empty packet, which a decoder would take for the end.
    for packet in chain((packet for packet in packets if packet.size), [None]):
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            if failed is not None and packet is not None:
                failed.add(packet.pts)
