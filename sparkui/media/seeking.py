"""Frame-exact access to a video file, through an index of its timestamps."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, groupby, islice, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple, TypeAlias
from zlib import crc32

import av
from av.container import InputContainer

from engines.errors import UserError
from sparkui.media.clock import Clock, Stamped, find_clock
from sparkui.media.containers import open_stream
from sparkui.media.limits import check_length

FRAMES_TO_VERIFY = 16
SEEKS_TO_TRY = 3
LEAPS_ALLOWED = 0x200  # AVFMT_TS_DISCONT, among a format's flags
RANKS = 1024  # a key is a stamp times this, plus its rank among the packets that repeat that stamp

Packet: TypeAlias = "av.Packet[av.VideoStream]"
Frames = Callable[[int], Iterator[av.VideoFrame]]
"""From the given frame to the last."""


class Decoded(NamedTuple):
    frame: av.VideoFrame  # its `pts` is its key
    pixel_shape: Fraction | None  # as the codec gives it, which PyAV's frames do not carry


class Entry(NamedTuple):
    """A packet that decoding can start from."""

    checksum: int
    position: int


@dataclass(frozen=True)
class Index:
    """Frames in the order shown. Each has a key: its stamp on a steady clock, made unique."""

    time_base: Fraction
    clock: Clock = field(default_factory=Clock)
    ranks: dict[tuple[int, int | None], int] = field(default_factory=dict)  # by steady stamp and position, unless 0
    keys: list[int | None] = field(default_factory=list)
    iframes: list[int] = field(default_factory=list)
    entries: dict[int, Entry] = field(default_factory=dict)  # by key
    is_cut_short: bool = False  # the file ends inside a packet

    @cached_property
    def is_timed(self) -> bool:
        """Whether timestamps identify frames. They do not in bare streams, or in an AVI with reordered frames."""
        keys = [key for key in self.keys if key is not None]
        is_rising = len(keys) == len(self.keys) and all(earlier < later for earlier, later in pairwise(keys))
        return is_rising and 2 * len({key // RANKS for key in keys}) >= len(keys)

    @cached_property
    def numbers(self) -> dict[int | None, int]:
        return {key: number for number, key in enumerate(self.keys)}

    def times(self, rate: Fraction) -> list[Fraction]:
        """Return each frame's time. Frames that share a stamp are spread toward the next, at most a frame apart."""
        groups = [(stamp, len(list(keys))) for stamp, keys in groupby((key or 0) // RANKS for key in self.keys)]
        times = []
        for (stamp, count), following in zip(groups, [*groups[1:], None], strict=True):
            times.append(time := stamp * self.time_base)
            if count > 1:
                step = min((following[0] - stamp) * self.time_base / count, 1 / rate) if following else 1 / rate
                times += [time + rank * step for rank in range(1, count)]
        return times

    def key(self, pts: int, position: int | None, last_position: int) -> int:
        stamp = self.clock.steady_stamp(last_position, pts, self.time_base)
        return stamp * RANKS + self.ranks.get((stamp, position), 0)


class _Listed(NamedTuple):
    pts: int | None
    dts: int | None
    position: int | None
    last_position: int  # its own, or that of the last packet that had one
    checksum: int | None  # of an I-frame


def make_index(path: Path, rate: Fraction) -> Index:
    """Index a video from its packets, or by decoding it if its first frames do not match their packets."""
    index = _from_packets(path, rate)
    failed: set[int | None] = set()  # damage is no fault of the index, unless nothing before it can stand in
    with open_stream(path) as (container, stream):
        decoded = _decode(stream, _packets(container, stream, index), failed)
        opening = [each.frame.pts for each in islice(decoded, FRAMES_TO_VERIFY)]
    expected = [*index.keys[:1], *(key for key in index.keys[1:] if key not in failed)]
    if expected[: len(opening)] == opening and index.is_timed:
        return index
    return _with_frames(index, [(each.frame.pts, each.frame.key_frame) for each in frames_by_count(path, index, 0)])


def frames_by_count(path: Path, index: Index, start: int) -> Iterator[Decoded]:
    with open_stream(path) as (container, stream):
        yield from islice(_decode(stream, _packets(container, stream, index)), start, None)


def frames_by_time(path: Path, index: Index, on_damage: Callable[[int], None], start: int) -> Iterator[Decoded]:
    """Seek to an I-frame and decode onward. The frame before stands in for one that will not decode."""
    wanted = start
    # Transport and program streams seek only roughly, so earlier I-frames are tried, and at last the beginning.
    entries = [index.keys[number] for number in index.iframes[: bisect_right(index.iframes, start)] if number]
    for entry in [*reversed(entries[-SEEKS_TO_TRY:]), None]:
        last = None
        with open_stream(path) as (container, stream):
            for decoded in chain(_frames_from(container, stream, index, entry, index.keys[start] or 0), [None]):
                number = len(index.keys) if decoded is None else index.numbers.get(decoded.frame.pts, -1)
                if number > wanted and last is None:
                    break
                for lost in range(wanted, number):
                    assert last
                    on_damage(lost)
                    yield last
                if decoded is None:
                    return
                if number >= wanted:
                    if decoded.frame.is_corrupt:
                        on_damage(number)
                    yield decoded
                last, wanted = decoded, max(wanted, number + 1)
                if wanted == len(index.keys):
                    return
    raise UserError(f"{path} is damaged at frame {wanted}. Copy or export the film again.")


def _from_packets(path: Path, rate: Fraction) -> Index:
    listed, position, is_cut_short = list[_Listed](), 0, False
    with open_stream(path) as (container, stream):
        time_base = stream.time_base or Fraction(1)
        may_leap = bool(container.format.flags & LEAPS_ALLOWED)
        for packet in _demuxed(container, stream):
            if packet.size and not packet.is_discard:
                position, is_cut_short = packet.pos or position, packet.is_corrupt
                checksum = crc32(packet) if packet.is_keyframe else None
                listed.append(_Listed(packet.pts, packet.dts, packet.pos, position, checksum))
                check_length(path, len(listed))
    stamped = [Stamped(at, dts, pts) for pts, dts, _, at, _ in listed if pts is not None and dts is not None]
    index = Index(time_base, find_clock(stamped, time_base, rate, may_leap), is_cut_short=is_cut_short)
    frames, seen = list[tuple[int | None, bool]](), Counter[int]()
    for pts, _, own_position, position, checksum in listed:
        key = None
        if pts is not None:
            stamp = index.key(pts, own_position, position) // RANKS
            if rank := min(seen[stamp], RANKS - 1):
                index.ranks[stamp, own_position] = rank
            seen[stamp] += 1
            key = stamp * RANKS + rank
            if checksum is not None:
                index.entries[key] = Entry(checksum, position)
        frames.append((key, checksum is not None))
    return _with_frames(index, sorted(frames, key=lambda frame: frame[0] or 0))


def _with_frames(index: Index, frames: list[tuple[int | None, bool]]) -> Index:
    iframes = [number for number, (_, intra) in enumerate(frames) if intra]
    return replace(index, keys=[key for key, _ in frames], iframes=iframes)


def _frames_from(
    container: InputContainer, stream: av.VideoStream, index: Index, entry: int | None, target: int
) -> Iterator[Decoded]:
    """Yield frames from the I-frame `entry`, or none if seeking there does not land at or before `target`."""
    packets = _packets(container, stream, index)
    if entry is not None:
        try:
            if index.clock.recordings and entry in index.entries:  # its stamps are not in order
                container.seek(index.entries[entry].position, unsupported_byte_offset=True)
            else:
                container.seek(entry // RANKS, stream=stream)
        except av.FFmpegError:
            return

        def is_entry(packet: Packet) -> bool:
            """Compare checksums too: just after a seek, a program stream may give a packet its neighbor's time."""
            return packet.pts in index.entries and index.entries[packet.pts].checksum == crc32(packet)

        timely = takewhile(lambda packet: (packet.pts or 0) <= target, (p for p in packets if p.is_keyframe))
        if (first := next(filter(is_entry, timely), None)) is None:
            return
        packets = chain([first], packets)
    yield from _decode(stream, packets)


def _demuxed(container: InputContainer, stream: av.VideoStream) -> Iterator[Packet]:
    """Yield the stream's packets, as far as the file can be read."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from container.demux(stream)


def _packets(container: InputContainer, stream: av.VideoStream, index: Index) -> Iterator[Packet]:
    """Yield packets with their keys in place of their stamps. Decoders hand that on to the frames."""
    position = 0
    for packet in _demuxed(container, stream):
        position = packet.pos or position
        if packet.pts is not None:
            packet.pts = index.key(packet.pts, packet.pos, position)
        yield packet


def _decode(
    stream: av.VideoStream, packets: Iterable[Packet], failed: set[int | None] | None = None
) -> Iterator[Decoded]:
    context, shapes = stream.codec_context, dict[int | None, Fraction | None]()
    # Theora marks a repeated frame with an empty packet, which a decoder would take for the end.
    for packet in chain((packet for packet in packets if packet.size), [None]):
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            if failed is not None and packet is not None:
                failed.add(packet.pts)
            continue
        if packet is not None:  # its frame may come out some packets later, when the decoder has moved on
            shapes[packet.pts] = context.sample_aspect_ratio
        yield from (Decoded(frame, shapes.pop(frame.pts, context.sample_aspect_ratio)) for frame in frames)
