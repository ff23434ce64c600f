"""Write restored frames as a video, with the source's timing and sound, or as numbered PNG files."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from heapq import merge
from math import lcm
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from engines.pixels import Picture, Size
from sparkui.media.color import to_frame
from sparkui.media.pictures import encode, to_levels
from sparkui.media.sound import Packet, add_sound
from sparkui.media.source import Source
from sparkui.media.video import open_container


@dataclass(frozen=True)
class Codec:
    encoder: str
    pixel_format: str
    deep_pixel_format: str | None  # None if it is always written with 8 bits
    options: Mapping[str, str]
    size_multiple: int = 1


@dataclass(frozen=True)
class Container:
    codecs: tuple[str, ...]  # the first is the default
    sound: frozenset[str]  # what it holds and players play, and so is copied
    options: Mapping[str, str]


CODECS = {
    "h264": Codec("libx264", "yuv420p", None, {"crf": "16"}, size_multiple=2),
    "ffv1": Codec("ffv1", "bgr0", "gbrp16le", {"level": "3", "g": "1"}),
}
_PLAYS_IN_MP4 = frozenset({"aac", "mp3", "ac3", "eac3"})
_PCM = {f"pcm_{kind}" for kind in ("u8", "s16le", "s16be", "s24le", "s24be", "s32le", "s32be", "f32le", "f64le")}
CONTAINERS = {
    ".mp4": Container(("h264",), _PLAYS_IN_MP4, {"movflags": "+faststart"}),
    ".mkv": Container(
        ("ffv1", "h264"), _PLAYS_IN_MP4 | _PCM | {"alac", "dts", "flac", "mp2", "opus", "truehd", "vorbis"}, {}
    ),
}


def frame_name(index: int) -> str:
    return f"{index:06}.png"


def write_frames(folder: Path, pictures: Iterable[Picture], deep: bool) -> None:
    folder.mkdir()
    for index, picture in enumerate(pictures):
        (folder / frame_name(index)).write_bytes(encode(to_levels(picture, deep)))


def write_video(file: Path, pictures: Iterable[Picture], size: Size, source: Source, codec: Codec) -> None:
    """Write one picture for each frame of `source`, in the container that `file`'s suffix names."""
    container = CONTAINERS[file.suffix.lower()]
    with ExitStack() as stack:
        output = stack.enter_context(av.open(str(file.absolute()), "w", container_options=dict(container.options)))
        origin = source.times[0]
        stream = _add_video(output, size, source, codec)
        sound: Iterable[Packet] = ()
        if source.has_sound:
            sound = add_sound(stack.enter_context(open_container(source.path)), output, container.sound, origin)
        # Merged by time, so that the muxer never has to hold one track back for the other.
        for packet in merge(_encode(stream, pictures, source, codec), sound, key=_seconds):
            output.mux(packet)


def _add_video(output: OutputContainer, size: Size, source: Source, codec: Codec) -> av.VideoStream:
    stream = output.add_stream(codec.encoder, source.rate, dict(codec.options))
    assert isinstance(stream, av.VideoStream)
    stream.width, stream.height = (side + -side % codec.size_multiple for side in size)
    stream.pix_fmt = (source.deep and codec.deep_pixel_format) or codec.pixel_format
    context = stream.codec_context
    # A clock on which every one of the source's timestamps is exact.
    context.time_base = Fraction(1, lcm(*{time.denominator for time in source.times}, source.rate.numerator))
    context.thread_type = "AUTO"
    context.color_primaries, context.color_trc = source.color.primaries, source.color.transfer
    converted = to_frame(np.zeros((2, 2, 3), np.float32), stream.pix_fmt, source.deep, source.color)
    context.colorspace, context.color_range = converted.colorspace, converted.color_range
    return stream


def _encode(stream: av.VideoStream, pictures: Iterable[Picture], source: Source, codec: Codec) -> Iterator[Packet]:
    tick = stream.codec_context.time_base
    assert tick
    assert stream.pix_fmt
    for picture, time in zip(pictures, source.times, strict=True):
        extra = [(0, -side % codec.size_multiple) for side in picture.shape[:2]]
        frame = to_frame(np.pad(picture, [*extra, (0, 0)], mode="edge"), stream.pix_fmt, source.deep, source.color)
        frame.pts, frame.time_base = int((time - source.times[0]) / tick), tick
        frame.duration = int(1 / source.rate / tick)
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _seconds(packet: Packet) -> Fraction:
    return (packet.dts or 0) * (packet.time_base or Fraction(0))
