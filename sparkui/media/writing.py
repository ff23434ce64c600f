"""Write restored frames as a video, with the source's timing and tracks, or as numbered pictures."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from heapq import merge
from itertools import chain
from math import lcm
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from engines.errors import UserError
from engines.imaging.pixels import Picture, Size
from sparkui.media.color import to_frame
from sparkui.media.containers import open_container, open_stream
from sparkui.media.formats import CONTAINERS, Codec
from sparkui.media.hdr import SDR, tone_map
from sparkui.media.pictures import Levels, encode, from_levels, to_levels
from sparkui.media.sound import Packet
from sparkui.media.source import ColorTags, Source
from sparkui.media.tracks import add_tracks

FINEST_CLOCK = 2**20  # ticks a second; on a finer one, a long film overflows QuickTime's


def frame_name(index: int, suffix: str = ".png") -> str:
    return f"{index:06}{suffix}"


def write_frames(folder: Path, pictures: Iterable[Picture | Levels], deep: bool, suffix: str = ".png") -> None:
    folder.mkdir(exist_ok=True)
    for index, picture in enumerate(pictures):
        content = _as_dpx(picture, deep) if suffix == ".dpx" else encode(to_levels(picture, deep), suffix)
        (folder / frame_name(index, suffix)).write_bytes(content)


def is_tone_mapped(source: Source, codec: Codec) -> bool:
    return source.color.is_hdr and not (source.deep and codec.deep_pixel_format)


def write_video(file: Path, pictures: Iterable[Picture | Levels], size: Size, source: Source, codec: Codec) -> None:
    """Write one picture for each frame of `source`, in the container that `file`'s suffix names, and check it."""
    tags = source.color.in_full()
    if is_tone_mapped(source, codec):
        pictures, tags = (tone_map(from_levels(picture), source.color) for picture in pictures), SDR

    def add(output: OutputContainer) -> Iterator[Packet]:
        return _encode(_add_video(output, size, source, codec, tags), pictures, source, codec, tags)

    _mux(file, source, codec, add)


def join_video(file: Path, parts: Iterator[Path], source: Source, codec: Codec) -> None:
    """Join what `write_video` made of runs of the source's frames, with no new encoding, and add the other tracks."""

    def add(output: OutputContainer) -> Iterator[Packet]:
        with open_stream(first := next(parts)) as (_, stored):
            stream = output.add_stream_from_template(stored, opaque=True)
        stream.time_base, stream.codec_context.framerate = _tick(source), source.rate
        _tag_for_apple(stream, codec)
        return _retimed(chain([first], parts), stream, source)

    _mux(file, source, codec, add)


def _mux(file: Path, source: Source, codec: Codec, add_video: Callable[[OutputContainer], Iterator[Packet]]) -> None:
    container = CONTAINERS[file.suffix.lower()]
    with ExitStack() as stack:
        output = stack.enter_context(av.open(str(file.absolute()), "w", container_options=dict(container.options)))
        video = _with_decoding_times(add_video(output), source, codec)
        if source.timecode:
            output.streams.video[0].metadata["timecode"] = str(source.timecode)
        others: Iterable[Packet] = ()
        if sound_source := source.sound_source:
            opened = stack.enter_context(open_container(sound_source.file.path))
            others = add_tracks(opened, output, container, sound_source)
        # Merged by time, so that the muxer never has to hold one track back for another.
        for packet in merge(video, others, key=_seconds):
            output.mux(packet)
    _verify(file, source)


def _retimed(parts: Iterable[Path], stream: av.VideoStream, source: Source) -> Iterator[Packet]:
    """Yield the parts' packets with the source's times, so that no container's rounding builds up across parts."""
    tick, first = _tick(source), 0
    for part in parts:
        with open_stream(part) as (container, stored):
            order = sorted(packet.pts or 0 for packet in container.demux(stored) if packet.size)
        with open_stream(part) as (container, stored):
            for packet in (packet for packet in container.demux(stored) if packet.size):
                packet.pts = round((source.times[first + bisect_left(order, packet.pts or 0)] - source.times[0]) / tick)
                packet.stream, packet.time_base, packet.duration = stream, tick, round(1 / source.rate / tick)
                yield packet
        first += len(order)


def _with_decoding_times(packets: Iterable[Packet], source: Source, codec: Codec) -> Iterator[Packet]:
    """Set the decoding times. An encoder's own would restart in each part, and x265's are wrong in a tiny film."""
    early = (source.times[0] - frames / source.rate for frames in range(codec.reordering, 0, -1))
    for packet, time in zip(packets, chain(early, source.times), strict=False):
        packet.dts = round((time - source.times[0]) / (packet.time_base or 1))
        yield packet


def _tick(source: Source) -> Fraction:
    """Return a time base in which all of the source's timestamps are exact, if there is one."""
    exact = lcm(*{(time - source.times[0]).denominator for time in source.times}, source.rate.numerator)
    return Fraction(1, exact if exact <= FINEST_CLOCK else 240_000)


def _tag_for_apple(stream: av.VideoStream, codec: Codec) -> None:
    if codec.apple_tag and stream.container.format.name != "matroska":
        stream.codec_context.codec_tag = codec.apple_tag


def _add_video(output: OutputContainer, size: Size, source: Source, codec: Codec, tags: ColorTags) -> av.VideoStream:
    stream = output.add_stream(codec.encoder, source.rate, dict(codec.options))
    assert isinstance(stream, av.VideoStream)
    stream.width, stream.height = codec.padded(size)
    stream.pix_fmt = (source.deep and codec.deep_pixel_format) or codec.pixel_format
    context = stream.codec_context
    context.time_base, context.thread_type = _tick(source), "AUTO"
    _tag_for_apple(stream, codec)
    context.color_primaries, context.color_trc = tags.primaries, tags.transfer
    converted = to_frame(np.zeros((2, 2, 3), np.float32), stream.pix_fmt, tags)
    context.colorspace, context.color_range = converted.colorspace, converted.color_range
    return stream


def _encode(
    stream: av.VideoStream, pictures: Iterable[Picture | Levels], source: Source, codec: Codec, tags: ColorTags
) -> Iterator[Packet]:
    tick = stream.codec_context.time_base
    assert tick
    assert stream.pix_fmt
    for picture, time in zip(pictures, source.times, strict=True):
        extra = [(0, stream.height - picture.shape[0]), (0, stream.width - picture.shape[1])]
        padded = np.pad(picture, [*extra, (0, 0)], mode="edge") if np.any(extra) else picture
        frame = to_frame(padded, stream.pix_fmt, tags)
        frame.pts, frame.time_base = round((time - source.times[0]) / tick), tick
        frame.duration = round(1 / source.rate / tick)
        frame.color_primaries, frame.color_trc = tags.primaries, tags.transfer  # ProRes takes them from each frame
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _verify(file: Path, source: Source) -> None:
    with open_stream(file) as (container, stream):
        times = [(packet.pts or 0) * (stream.time_base or 0) for packet in container.demux(stream) if packet.size]
    span, wanted = max(times, default=0) - min(times, default=0), source.times[-1] - source.times[0]
    if len(times) != len(source) or abs(span - wanted) > 1 / source.rate:
        raise UserError(
            f"The export came out as {len(times):,} frames in {float(span):.2f} s, for {len(source):,} in "
            f"{float(wanted):.2f} s, and was discarded. Choose another format; the render is kept."
        )


def _as_dpx(picture: Picture, deep: bool) -> bytes:
    """Encode a DPX with 10 bits, as is usual, or 16 from a deep source."""
    encoder = av.CodecContext.create("dpx", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.width, encoder.height = Size.of(picture)
    encoder.pix_fmt, encoder.time_base = "rgb48le" if deep else "gbrp10le", Fraction(1)
    return b"".join(map(bytes, encoder.encode(to_frame(picture, encoder.pix_fmt, ColorTags()))))


def _seconds(packet: Packet) -> Fraction:
    return (packet.dts or 0) * (packet.time_base or Fraction(0))
